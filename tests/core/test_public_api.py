import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import oculoop
from oculoop.formats.images import encode_png

HEAVY = {"torch", "timm", "PySide6", "matplotlib", "sklearn", "pydicom"}


def modules_after(code, *arguments):
    script = f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}"
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    )
    return set(done.stdout.split())


def test_the_whole_api_loads_without_torch_or_qt():
    loaded = modules_after("import oculoop; [getattr(oculoop, name) for name in oculoop.__all__]")
    assert "oculoop.operations.segmenter" in loaded and not loaded & HEAVY


def test_help_and_status_load_only_what_they_need(project):
    command = "from oculoop_app.cli.main import main; main()"
    assert not modules_after(command, "--help") & (HEAVY | {"numpy", "sqlalchemy"})
    assert not modules_after(command, "status", project.folder) & (HEAVY | {"cv2", "alembic"})


@pytest.mark.parametrize(
    ("classes", "cause"),
    [(["iris", "Iris "], "name of its own"), (["background"], "class 0"), ([], "between 1")],
)
def test_bad_classes_make_no_project(tmp_path, classes, cause):
    with pytest.raises(oculoop.OculoopError, match=cause):
        oculoop.create_project(tmp_path / "new", classes)
    assert not (tmp_path / "new").exists()


def test_new_leaves_a_folder_with_files_alone(project, oculoop_cli):
    assert "already a project" in oculoop_cli("new", project.folder, status=1).err
    assert "not an empty folder" in oculoop_cli("new", project.folder.parent, status=1).err


def test_any_name_can_be_printed_into_a_pipe(tmp_path):
    command = [
        sys.executable,
        "-c",
        "from oculoop_app.cli.main import main; main()",
        "new",
        tmp_path / "角膜",
    ]
    done = subprocess.run(
        command, capture_output=True, check=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert done.stdout.decode().strip().endswith("角膜")


def test_a_path_may_be_text_and_need_not_be_in_a_list(project, tmp_path):
    (tmp_path / "a.png").write_bytes(encode_png(np.eye(8, dtype=np.uint8)))
    assert len(oculoop.import_images(project, "scan", str(tmp_path / "a.png")).added) == 1
    assert oculoop.export_audit(project, str(tmp_path / "audit.csv")) == 1
    plan = oculoop.plan_packets(project, "scan", ["A"])
    packet = oculoop.issue_packets(project, plan, str(tmp_path / "round"), "lead")["A"]
    with oculoop.open_packet(str(packet), str(tmp_path / "work")) as work:
        oculoop.mark_done(work, oculoop.list_images(work, "scan")[0].id, "A")
        oculoop.return_packet(work, str(tmp_path / "back"))
    assert oculoop.merge_returns(project, str(tmp_path / "back")).added == {"back": 1}


def test_the_manual_lists_every_function():
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"`(\w+)`", manual.partition("| For |")[2]))
    assert listed == {name for name in oculoop.__all__ if name.islower()}
