import json

import numpy as np
import pytest

from oculoop.errors import OculoopError
from oculoop.operations import models
from oculoop.operations.annotating import add_stroke, set_mask
from oculoop.operations.learning_curve import correction_trend, learning_curve
from oculoop.operations.projects import create_project
from tests.studies import add_model, add_noise_images, block_mask, dot


def test_a_worse_model_is_kept_but_not_used_and_roll_back_skips_it(project):
    first = add_model(project)
    worse = add_model(project, 0.80, incumbent=0.85)
    assert "no labelled validation patients" in first.card.notes[-1]
    assert not worse.in_use and "0.800, against 0.850" in worse.message
    assert models.current_model(project, "segmenter") == first.card
    better = add_model(project, 0.90, incumbent=0.85)
    assert models.list_models(project) == [first.card, worse.card, better.card]
    assert models.current_model(project, "segmenter") == better.card
    assert models.roll_back(project, "segmenter", "tester") == first.card
    with pytest.raises(OculoopError, match="no earlier segmenter"):
        models.roll_back(project, "segmenter", "tester")


def test_a_loss_within_chance_is_not_worse(project):
    outcome = add_model(project, 0.84, incumbent=0.85, tolerance=0.02)
    assert outcome.in_use and "within chance" in outcome.message
    assert not add_model(project, 0.57, incumbent=0.71, tolerance=0.2).in_use


def test_a_damaged_model_cannot_be_put_in_use(project):
    old, new = add_model(project, 0.8).card, add_model(project, 0.9).card
    models.weights_path(project, old).write_bytes(b"weights 0.7")
    with pytest.raises(OculoopError, match="damaged"):
        models.roll_back(project, "segmenter", "tester")
    assert models.current_model(project, "segmenter") == new


def test_a_model_travels_as_one_file_to_a_project_with_the_same_classes(project, tmp_path, oculoop_cli):
    card, file = add_model(project, 0.9).card, tmp_path / "one.oculoop-model"
    oculoop_cli("export", "model", project.folder, "--out", file)
    with create_project(tmp_path / "same") as same, create_project(tmp_path / "other", ["lens"]) as other:
        for _ in range(2):
            oculoop_cli("import", "model", same.folder, file)
        (listed,) = json.loads(oculoop_cli("models", same.folder, "--json").out)
        assert (listed["id"], listed["in_use"], listed["imported"]) == (card.id, True, True)
        assert models.read_weights(same, card) == b"weights 0.9"
        assert (
            "this project has background, lens"
            in oculoop_cli("import", "model", other.folder, file, status=1).err
        )
        assert models.list_models(other) == []


def test_the_learning_curve_counts_work_but_not_breaks(project):
    (scan,) = add_noise_images(project, "scan", ["a_1"])
    add_stroke(project, scan, dot(1, 1, 1), "tester", seconds=30)
    add_model(project, 0.80, annotations=5)
    assert "too early" in learning_curve(project, "segmenter").verdict
    add_stroke(project, scan, dot(1, 2, 1), "tester", seconds=4000)
    add_model(project, 0.90, annotations=10)
    curve = learning_curve(project, "segmenter")
    assert [(p.annotations, p.minutes, p.score) for p in curve.points] == [(5, 0.5, 0.8), (10, 2.5, 0.9)]
    assert "+0.100. Keep going" in curve.verdict
    add_model(project, 0.901, annotations=20)
    assert "levelled off" in learning_curve(project, "segmenter").verdict


def test_corrections_are_measured_from_the_accepted_prediction(project):
    corrected, untouched, unaided = add_noise_images(project, "scan", ["a_1", "a_2", "a_3"])
    for rows in (6, 7, 8):
        set_mask(project, corrected, block_mask(rows), "accepted", "tester")
    set_mask(project, untouched, block_mask(6), "accepted", "tester")
    set_mask(project, unaided, block_mask(6), "drawn", "tester")
    assert np.allclose(
        [(c.gestures, c.changed_share) for c in correction_trend(project)], [(2, 0.25), (0, 0)]
    )
