"""Training and applying the screener in a project, with tiny networks and phantom photographs."""

import csv
import json
import shutil
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from oculoop.errors import OculoopError
from oculoop.grading.disc import find_disc
from oculoop.learning import loop
from oculoop.learning.device import CPU
from oculoop.learning.multistream.referral import Rule
from oculoop.learning.multistream.screener import Screener, load_screener
from oculoop.learning.multistream.views import view_of
from oculoop.operations.images import list_images
from oculoop.operations.models import current_model, list_models, read_weights, use_model
from oculoop.operations.photo_predictions import cached_heat_map, photo_predictions
from oculoop.operations.projects import create_project, open_project
from oculoop.operations.screener import (
    PRESETS,
    heat_map,
    predict_grades,
    refresh_photo_predictions,
    train_screener,
)
from oculoop.operations.voting import cast_vote
from oculoop.progress import Cancelled, Stopped
from oculoop.synthetic.photos import make_photo
from tests.graded_photos import GRADERS, add_graded_photos, write_photos

PHOTOS = 48
TINY = replace(PRESETS["tiny"], least_steps=30)
STREAMS = ["SC-Net", "US-Net", "HC-Net"]
SHRUNK = {"pretrained": False, "epochs": 1, "least_steps": 1, "batch_size": 64}
WHOLE = {
    "thorough": replace(PRESETS["thorough"], backbone="test_vit", side_px=32, **SHRUNK),
    "paper": replace(PRESETS["paper"], backbone="resnet10t", side_px=40, **SHRUNK),
}


@pytest.fixture(scope="module", autouse=True)
def each_disc_is_found_once():
    """Finding it takes longer than a tiny network's whole work, and has tests of its own."""
    found = {}

    def remembered(pixels):
        if (key := pixels.tobytes()) not in found:
            found[key] = find_disc(pixels)
        return found[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("oculoop.learning.multistream.views.find_disc", remembered)
        yield


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A folder with the photographs, and a project in which a screener has been trained on them."""
    folder = tmp_path_factory.mktemp("screener")
    vcdrs = write_photos(folder / "photos", range(PHOTOS))
    manifest = folder / "manifest.csv"
    splits = ["train"] * 36 + ["validation"] * 6 + ["test"] * 6
    manifest.write_text("image,split\n" + "".join(f"{n},{s}\n" for n, s in zip(vcdrs, splits, strict=True)))
    with create_project(folder / "project") as project:
        add_graded_photos(project, folder / "photos", vcdrs, GRADERS, manifest=manifest)
        train_screener(project, preset=TINY, device="cpu")
    return folder


@pytest.fixture
def study(source, tmp_path):
    with open_project(shutil.copytree(source / "project", tmp_path / "study")) as project:
        yield project


@pytest.fixture
def encoded(monkeypatch):
    """Collects each view that goes through the backbone."""
    views, encode = [], Screener.encode
    monkeypatch.setattr(Screener, "encode", lambda self, batch: views.extend(batch) or encode(self, batch))
    return views


def weights_of(project, **options):
    return read_weights(project, train_screener(project, preset=TINY, device="cpu", **options).card)


def raising(signal, stage):
    def progress(update):
        if update.stage == stage:
            raise signal

    return progress


def test_the_card_has_the_streams_the_rule_and_the_scores(study):
    card = current_model(study, "screener")
    assert card.settings["streams"] == STREAMS
    assert (card.data["photographs"], card.data["annotations"]) == (36, 180)
    assert "threshold" in " ".join(card.notes)
    assert card.scores.keys() == {"validation", "test", "out-of-fold"}
    assert card.scores["out-of-fold"].keys() == {"all", "hard"}
    assert card.scores["out-of-fold"]["all"]["metrics"]["AUC"]["value"] > 0.8


def test_held_out_votes_do_not_reach_the_model_and_a_retrain_encodes_nothing(study, encoded):
    first = current_model(study, "screener")
    for photo in list_images(study, "photo"):
        for grader in GRADERS if photo.split != "train" else ():
            cast_vote(study, photo.id, 3, grader)
    assert weights_of(study) == read_weights(study, first)
    assert current_model(study, "screener").settings == first.settings
    assert weights_of(study, seed=1) != read_weights(study, first)
    assert not encoded


def test_a_damaged_cache_is_made_again(study, encoded):
    kept = sorted(study.cache.glob("photo-features/*/*"))
    whole = kept[0].read_bytes()
    hollow = whole[:1000] + bytes(500) + whole[1500:]
    for path, damaged in zip(kept, (b"", whole[:300], bytes(len(whole)), hollow), strict=False):
        path.write_bytes(damaged)
    kept[-1].unlink()
    assert weights_of(study) == read_weights(study, list_models(study)[0])
    assert len(encoded) == 5


def test_a_lost_photograph_is_left_out_with_a_note(study, tmp_path):
    shutil.rmtree(study.cache / "photo-features")
    next(path for path in (tmp_path / "study" / "images").rglob("*") if path.is_file()).unlink()
    notes = train_screener(study, preset=TINY).card.notes
    assert any(note.startswith(f"1 of {PHOTOS} graded photographs could not be read") for note in notes)


def test_the_time_limit_covers_encoding_and_the_next_training_goes_on(study, encoded, monkeypatch):
    shutil.rmtree(study.cache / "photo-features")
    looks = count()  # On this clock a photograph takes a second, and a glance at the clock a millisecond.
    monkeypatch.setattr(loop, "time", SimpleNamespace(perf_counter=lambda: len(encoded) + next(looks) / 1000))
    card = train_screener(study, preset=TINY, seconds=30, device="cpu").card
    assert 20 < len(encoded) < 30
    assert card.settings["streams"] == STREAMS
    assert f"{PHOTOS - len(encoded)} of {PHOTOS} graded photographs were left out for lack" in str(card.notes)
    assert train_screener(study, preset=TINY, device="cpu").card.data["photographs"] == 36
    assert len(encoded) == PHOTOS


def test_a_slow_earlier_model_does_not_use_up_the_time(study, encoded, monkeypatch):
    other = replace(TINY, side_px=64)
    use_model(study, train_screener(study, preset=other, device="cpu").card.id, "tester")
    shutil.rmtree(study.cache / "photo-features" / Screener(other, 3, Rule(1), CPU).encoding)
    monkeypatch.setattr(loop, "time", SimpleNamespace(perf_counter=lambda: len(encoded)))
    encoded.clear()
    card = train_screener(study, preset=TINY, seconds=5, device="cpu").card
    assert len(encoded) < 5
    assert card.settings["streams"] == STREAMS
    assert "There was no time to compare it with the earlier model." in card.notes


@pytest.mark.parametrize(
    ("stage", "streams"),
    [("Learning where graders disagree", STREAMS[:1]), ("Learning the hard cases", STREAMS)],
)
def test_stop_keeps_the_streams_so_far(study, stage, streams):
    card = train_screener(study, preset=TINY, progress=raising(Stopped, stage)).card
    assert card.settings["streams"] == streams
    assert len(list_models(study)) == 2


@pytest.mark.parametrize(
    ("signal", "stage"),
    [(Stopped, "Looking at new photographs"), (Cancelled, "Learning the hard cases"), (Cancelled, "Saving")],
)
def test_cancel_or_a_stop_before_any_learning_keeps_no_model(study, signal, stage):
    next(study.cache.glob("photo-features/*/*")).unlink()
    with pytest.raises(Cancelled):
        train_screener(study, preset=TINY, progress=raising(signal, stage))
    assert len(list_models(study)) == len(list(study.models.iterdir())) == 1


def test_files_and_the_projects_own_photographs_get_the_same_predictions(study, source):
    assert [refresh_photo_predictions(study) for _ in range(2)] == [PHOTOS, 0]
    stored, photos = photo_predictions(study), list_images(study, "photo")[:4]
    screened = predict_grades(study, [source / "photos" / photo.name for photo in photos]).predictions
    for photo in photos:
        assert screened[photo.name].probabilities == pytest.approx(stored[photo.id].probabilities, abs=1e-3)


def test_the_heat_map_lies_around_the_disc_and_is_kept_for_its_model_alone(study):
    photo = next(photo for photo in list_images(study, "photo") if photo.name == "eye003.png")
    heat, disc = heat_map(study, photo.id), make_photo(3, 160).disc
    y, x = np.nonzero(heat > 0.2)
    assert (heat.shape, heat.min(), heat.max()) == ((256, 256), 0, 1)
    assert np.hypot(x / 1.6 - disc.x, y / 1.6 - disc.y).max() < 3 * disc.radius_px
    assert np.array_equal(cached_heat_map(study, photo.id), heat)
    train_screener(study, preset=TINY)
    assert cached_heat_map(study, photo.id) is None


@pytest.mark.parametrize("preset", WHOLE)
def test_whole_networks_train_load_and_explain_themselves(study, preset, monkeypatch):
    monkeypatch.setattr("oculoop.operations.screener._compare", lambda *_: (None, None, 0))
    card = train_screener(study, preset=WHOLE[preset], device="cpu").card
    assert card.settings["streams"] == STREAMS
    photo = list_images(study, "photo")[0]
    refresh_photo_predictions(study, [photo.id])
    said = photo_predictions(study)[photo.id]
    assert sum(said.probabilities) == pytest.approx(1)
    assert 0 <= said.predicted_entropy <= 1
    assert heat_map(study, photo.id).max() == 1
    rule = load_screener(card.settings, 3, read_weights(study, card), CPU).rule
    assert (rule == Rule(1, cut=0.25, beta=2)) == (preset == "paper")


def test_a_card_cannot_name_another_network_to_download(study):
    card = current_model(study, "screener")
    with pytest.raises(OculoopError, match="cannot load that screener"):
        load_screener(card.settings | {"backbone": "local-dir:x"}, 3, read_weights(study, card), CPU)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
@pytest.mark.parametrize("settings", [TINY, *WHOLE.values()], ids=["quick", *WHOLE])
def test_a_screener_trained_on_a_card_says_the_same_on_the_processor(study, settings):
    shutil.rmtree(study.cache / "photo-features")
    card = train_screener(study, preset=settings, device="cuda").card
    assert "graphics card" in card.device
    assert card.settings["streams"] == STREAMS
    views, said = [view_of(make_photo(seed, 160).pixels, settings) for seed in range(4)], []
    for device in "cuda", "cpu":
        screener = load_screener(card.settings, 3, read_weights(study, card), torch.device(device))
        said.append(torch.from_numpy(screener.apply_to(screener.encode(views))[0].hard_logits).softmax(1))
        assert screener.heat_map(views[0]).max() == 1
    assert torch.allclose(*said, atol=0.1)


def test_the_commands_keep_their_contract(source, tmp_path, oculoop_cli):
    study, out = shutil.copytree(source / "project", tmp_path / "study"), tmp_path / "grades.csv"
    printed = oculoop_cli("train", "screener", study, "--preset", "tiny", "--seed", 1, "--seconds", 600).out
    assert "HC-Net" in printed
    assert "Sensitivity" in printed

    (broken := tmp_path / "broken.png").write_bytes(b"no picture")
    photos = sorted((source / "photos").iterdir())[:6]
    assert "broken.png" in oculoop_cli("predict", "grades", study, *photos, broken, "--out", out).err
    header, *rows = csv.reader(out.read_text(encoding="utf-8-sig").splitlines())
    assert header == ["image", "grade", "p_referable", "referable", "predicted_entropy", "stream"]
    assert [row[0] for row in rows] == [photo.name for photo in photos]
    for _, grade, p_referable, _, entropy, stream in rows:
        assert grade in ("unlikely", "suspect", "certain")
        assert 0 <= float(p_referable) <= 1
        assert 0 <= float(entropy) <= 1
        assert stream in ("simple", "hard")
    assert {row[3] for row in rows} == {"true", "false"}

    write_photos(tmp_path / "new", range(100, 103))
    oculoop_cli("import", "photos", study, tmp_path / "new")
    queue = json.loads(oculoop_cli("queue", "photos", study, "--top", 2, "--json").out)
    assert [list(entry) for entry in queue] == [["image", "score", "reason"]] * 2


def test_mistakes_get_a_remedy(source, project, tmp_path, oculoop_cli):
    empty, study, out = tmp_path / "project", source / "project", tmp_path / "grades.csv"
    for arguments, remedy in [
        (("train", "screener", empty), "Grade more photographs"),
        (("train", "screener", study, "--preset", "fast"), "Choose quick"),
        (("train", "screener", study, "--preset", "tiny", "--seconds", 0), "time above zero"),
        (("predict", "grades", empty, source / "photos", "--out", out), "no screener yet"),
        (("predict", "grades", study, source / "manifest.csv", "--out", out), "No photograph could be read"),
    ]:
        assert remedy in oculoop_cli(*arguments, status=1).err
    assert not out.exists()
