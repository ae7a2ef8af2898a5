"""Pretrained weights on a PC with no network."""

from dataclasses import replace

import pytest
import safetensors.torch
import timm
import torch
from huggingface_hub import constants

from oculoop.errors import OculoopError, WeightsUnavailable
from oculoop.learning import weights
from oculoop.operations.models import current_model, list_models, read_weights
from oculoop.operations.segmenter import train_segmenter
from oculoop.operations.weights import install_weights
from tests.scan_studies import BRIEF, add_phantom

ENCODER = BRIEF.architecture.encoder
PRETRAINED = replace(BRIEF, pretrained=True, frozen=True)


@pytest.fixture(autouse=True)
def nothing_downloaded(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(weights.platformdirs, "user_data_path", lambda *_, **__: tmp_path / "data")


def test_without_weights_training_says_how_to_get_them_and_goes_without_only_if_asked(project, oculoop_cli):
    add_phantom(project, 0, "imported")
    with pytest.raises(WeightsUnavailable):
        train_segmenter(project, preset=PRETRAINED)
    said = " ".join(oculoop_cli("train", "segmenter", project.folder, status=1).err.split())
    assert "oculoop weights --save FOLDER" in said and "--no-pretrained" in said and "Traceback" not in said
    assert not list_models(project)
    card = train_segmenter(project, preset=PRETRAINED, pretrained=False).card
    assert any("without pretrained weights" in note for note in card.notes)


def test_weights_carried_in_a_folder_are_what_training_starts_from(project, tmp_path, oculoop_cli):
    carried = timm.create_model(ENCODER).state_dict()
    safetensors.torch.save_file(carried, tmp_path / f"{ENCODER}.safetensors")
    assert weights.find(ENCODER) is None
    assert str(weights.installed_path(ENCODER)) in oculoop_cli("weights", tmp_path).out
    add_phantom(project, 0, "imported")
    train_segmenter(project, preset=PRETRAINED, device="cpu")
    trained = safetensors.torch.load(read_weights(project, current_model(project, "segmenter")))
    # The first layer is frozen, and takes grey where the original took three colours.
    stem = carried["conv_stem.weight"].sum(1, keepdim=True)
    torch.testing.assert_close(trained["encoder.model.conv_stem.weight"], stem)


def test_a_folder_without_sound_weights_installs_nothing(tmp_path):
    with pytest.raises(OculoopError, match="holds none of"):
        install_weights(tmp_path)
    (tmp_path / f"{ENCODER}.safetensors").write_bytes(safetensors.torch.save({"w": torch.ones(99)})[:-8])
    with pytest.raises(OculoopError, match="not copied whole"):
        install_weights(tmp_path)
    assert weights.find(ENCODER) is None


@pytest.mark.parametrize(
    "content", [b"cut short", safetensors.torch.save({"w": torch.ones(1)})], ids=["cut", "other"]
)
def test_weights_that_do_not_load_are_an_error_for_the_user(project, content):
    add_phantom(project, 0, "imported")
    weights.installed_path(ENCODER).parent.mkdir(parents=True)
    weights.installed_path(ENCODER).write_bytes(content)
    with pytest.raises(OculoopError, match="get it again"):
        train_segmenter(project, preset=PRETRAINED)
    assert not list_models(project)
