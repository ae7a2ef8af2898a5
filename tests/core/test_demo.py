from functools import partial

import pytest

from oculoop.errors import OculoopError
from oculoop.formats.images import read_image
from oculoop.operations import demo, screener, segmenter
from oculoop.operations.projects import open_project
from oculoop.operations.status import project_status
from tests.tiny_segmenter import TINY


def test_with_no_screen_the_demo_runs_both_loops_and_can_be_opened_again(tmp_path, monkeypatch, oculoop_cli):
    for name, small in {
        "SCAN_SHAPE": (96, 192),
        "PHOTO_SIDE_PX": 128,
        "PHOTO_PATIENTS": 16,
        "HEADLESS_SECONDS": 1,
    }.items():
        monkeypatch.setattr(demo, name, small)
    monkeypatch.setattr(segmenter, "train_segmenter", partial(segmenter.train_segmenter, preset=TINY))
    monkeypatch.setattr(screener, "train_screener", partial(screener.train_screener, preset="tiny"))
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    oculoop_cli("demo", folder := tmp_path / "demo")
    assert read_image(folder / "pictures" / "next-1.png").any()
    assert "graders are simulated" in (folder / "pictures" / "report.html").read_text(encoding="utf-8")
    with open_project(folder) as project, demo.create_demo(folder) as again:
        status = project_status(project)
        assert status == project_status(again)
    assert (status.scans, status.scribbled, status.masked, status.graders) == (30, 5, 4, 5)
    assert status.segmenter and status.screener


def test_the_demo_never_mixes_into_a_real_project(project):
    with pytest.raises(OculoopError, match="real project"):
        demo.create_demo(project.folder)
