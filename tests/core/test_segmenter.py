"""Training the segmenter in a project and applying it, with a tiny network."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from oculoop.errors import OculoopError
from oculoop.formats.images import encode_png, read_image
from oculoop.formats.masks import read_labels
from oculoop.learning.uamm.network import Network
from oculoop.learning.uamm.settings import PRESETS
from oculoop.operations import segmenter
from oculoop.operations.annotating import list_scans, set_mask
from oculoop.operations.models import current_model, list_models, weights_path
from oculoop.operations.projects import create_project, open_project
from oculoop.operations.segmenter import predict_scan, refresh_scan_predictions, train_segmenter
from oculoop.progress import Cancelled, Stopped
from oculoop.segmentation.metrics import dice
from tests.scan_studies import BRIEF, add_phantom, dice_on_unseen, phantom
from tests.tiny_segmenter import TINY

LEARNT = 0.5
"""A Dice that an untrained network, which scores below 0.2, cannot reach."""


@pytest.fixture(scope="module")
def trained_folder(tmp_path_factory):
    with create_project(tmp_path_factory.mktemp("trained") / "project") as project:
        for seed, labels in enumerate(("imported", "scribbles", "scribbles", "scribbles")):
            add_phantom(project, seed, labels)
        add_phantom(project, 5, "drawn", "validation")
        train_segmenter(project, preset=TINY, device="cpu")
    return project.folder


@pytest.fixture
def trained(trained_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(segmenter, "_loaded", {})
    with open_project(shutil.copytree(trained_folder, tmp_path / "trained")) as project:
        yield project


def pressing(button):
    def progress(update):
        if "Training loss" in update.metrics:
            raise button

    return progress


def test_it_learns_from_a_mask_and_scribbles_and_keeps_a_card(trained):
    card = current_model(trained, "segmenter")
    assert dice_on_unseen(trained) > LEARNT and card.validation_score > LEARNT
    assert (card.data["masks"], card.data["scribbled scans"], card.data["validation scans"]) == (1, 3, 1)
    assert card.curves.keys() == {"Training loss", "Validation Dice"}


@pytest.mark.parametrize("labels", ["imported", "scribbles"])
def test_it_learns_from_one_kind_of_label_alone(project, labels):
    for seed in range(3):
        add_phantom(project, seed, labels)
    outcome = train_segmenter(project, preset=TINY, device="cpu")
    assert outcome.in_use and "could not be checked" in outcome.message
    assert dice_on_unseen(project) > LEARNT


def test_a_worse_model_is_not_put_in_use_but_one_that_goes_on_learning_keeps_its_skill(trained):
    first = current_model(trained, "segmenter")
    worse = train_segmenter(trained, preset=BRIEF, warm_start=False)
    assert not worse.in_use and f"against {first.validation_score:.3f} before" in worse.message
    assert current_model(trained, "segmenter") == first
    warm = train_segmenter(trained, preset=BRIEF).card
    assert warm.settings["started_from"] == first.id and warm.validation_score > LEARNT


def test_stop_keeps_the_best_model_so_far_and_cancel_keeps_nothing(trained):
    first = current_model(trained, "segmenter")
    with pytest.raises(Cancelled):
        train_segmenter(trained, preset=TINY, progress=pressing(Cancelled))
    assert list_models(trained) == [first] and len(list(trained.models.iterdir())) == 1
    ruinous = replace(TINY, learning_rate=50)
    card = train_segmenter(trained, preset=ruinous, device="cpu", progress=pressing(Stopped)).card
    assert card.settings["steps"] == 1 and "Training was stopped early." in card.notes
    assert card.validation_score >= first.validation_score - 1e-3


def test_held_out_patients_change_nothing_that_is_learnt_and_accepted_masks_are_not_scored(project):
    add_phantom(project, 0, "imported")
    add_phantom(project, 1, "scribbles")

    def train():
        return train_segmenter(project, preset=BRIEF, device="cpu", warm_start=False).card

    alone = train()
    add_phantom(project, 2, "imported", "test")
    add_phantom(project, 3, "scribbles", "test")
    add_phantom(project, 4, "accepted", "validation")
    assert (card := train()).validation_score is None and card.weights_hash == alone.weights_hash
    set_mask(project, add_phantom(project, 5, "scribbles", "validation"), phantom(5).mask, "accepted", "ann")
    assert (card := train()).metric == "Dice on scribbled pixels" and card.weights_hash == alone.weights_hash


def test_missing_labels_are_named(project):
    add_phantom(project, 1, "imported", "test")
    scan = add_phantom(project, 0)
    with pytest.raises(OculoopError, match=r"nothing to learn.*cornea or iris"):
        train_segmenter(project, preset=BRIEF)
    set_mask(project, scan, phantom(0).mask * 0, "drawn", "ann")
    with pytest.raises(OculoopError, match="nothing to learn"):
        train_segmenter(project, preset=BRIEF)
    set_mask(project, scan, phantom(0).mask % 2, "drawn", "ann")
    updates = []
    card = train_segmenter(project, preset=BRIEF, progress=updates.append).card
    (warning,) = (note for note in card.notes if "marked" in note)
    assert "any iris marked" in warning and warning in [update.notice for update in updates]


def test_training_goes_on_with_smaller_batches_when_memory_runs_out(trained, monkeypatch):
    features, updates = Network.features, []

    def cramped(network, images):
        if len(images) > 2:
            raise torch.OutOfMemoryError
        return features(network, images)

    monkeypatch.setattr(Network, "features", cramped)
    card = train_segmenter(
        trained, preset=replace(BRIEF, batch_size=4), device="cpu", progress=updates.append
    ).card
    assert card.settings["batch_size"] == 2
    assert any("ran out of memory" in (update.notice or "") for update in updates)


def test_a_damaged_model_is_an_error_that_retraining_mends(trained):
    scan, path = list_scans(trained)[0].image.id, weights_path(trained, current_model(trained, "segmenter"))
    path.write_bytes(path.read_bytes()[:-1])
    for apply in (lambda: predict_scan(trained, scan), lambda: refresh_scan_predictions(trained)):
        with pytest.raises(OculoopError, match=r"damaged\. Retrain"):
            apply()
    outcome = train_segmenter(trained, preset=BRIEF)
    assert outcome.in_use and outcome.card.settings["started_from"] is None
    assert len(predict_scan(trained, scan).probabilities) == 3


def test_damaged_cache_files_are_made_again(trained):
    refresh_scan_predictions(trained)
    scores = segmenter.scan_uncertainties(trained)
    assert scores.keys() == {row.image.id for row in list_scans(trained)}
    before = {scan: predict_scan(trained, scan).probabilities for scan in scores}
    for number, path in enumerate(sorted(trained.cache.rglob("*.npz"))):
        whole = path.read_bytes()
        path.write_bytes((b"", whole[:200], whole[:150] + bytes(40) + whole[190:])[number % 3])
    for scan, probabilities in before.items():
        np.testing.assert_array_equal(predict_scan(trained, scan).probabilities, probabilities)
    assert train_segmenter(trained, preset=BRIEF).card.data["annotations"] == 4


def test_the_command_line_trains_and_leaves_no_name_in_a_card_or_log(trained, monkeypatch, oculoop_cli):
    monkeypatch.setitem(PRESETS, "quick", TINY)
    printed = oculoop_cli(
        "train", "segmenter", trained.folder, "--seconds", 0.3, "--seed", 7, "--device", "cpu"
    )
    card = list_models(trained)[-1]
    assert printed.out.startswith(f"Trained model {card.id}") and "Training on the processor" in printed.err
    assert (card.preset, card.seed, card.settings["seconds"]) == ("quick", 7, 0.3)
    assert "Choose quick" in oculoop_cli("train", "segmenter", trained.folder, "--preset", "x", status=1).err
    passed_on = [*trained.models.glob("*/*"), *trained.logs.glob("*")]
    assert passed_on and not any(b"quillfeather" in path.read_bytes().lower() for path in passed_on)


def test_the_command_line_predicts_each_file_under_a_name_of_its_own(trained, project, tmp_path, oculoop_cli):
    scans, out = tmp_path / "scans", tmp_path / "out"
    for folder, seed in (("left", 90), ("right", 91)):
        (scans / folder).mkdir(parents=True)
        (scans / folder / "eye.png").write_bytes(encode_png(phantom(seed).pixels))
    (scans / "torn.png").write_bytes(b"no picture")
    assert (
        "no segmenter yet"
        in oculoop_cli("predict", "masks", project.folder, scans, "--out", out, status=1).err
    )
    assert "torn.png" in oculoop_cli("predict", "masks", trained.folder, scans, "--out", out).err
    for name, seed, other in (("left_eye.png", 90, 91), ("right_eye.png", 91, 90)):
        mask, doubt = read_labels(out / name), read_image(out / "uncertainty" / name)
        assert dice(mask, phantom(seed).mask) > max(LEARNT, dice(mask, phantom(other).mask))
        wrong = mask != phantom(seed).mask
        assert doubt[wrong].mean() > 1.25 * doubt[~wrong].mean()
    oculoop_cli("predict", "masks", trained.folder, scans / "left", "--out", scans / "left", status=1)
    np.testing.assert_array_equal(read_image(scans / "left" / "eye.png"), phantom(90).pixels)
