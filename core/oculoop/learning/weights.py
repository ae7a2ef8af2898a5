"""Pretrained timm weights: found on this machine, or downloaded once. This module does not load torch."""

import io
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

import huggingface_hub as hub
import platformdirs
import safetensors
from tqdm import tqdm

from oculoop.errors import OculoopError, WeightsUnavailable
from oculoop.progress import Cancelled, Progress, Stopped, Update

USED_BY = {
    "mobilenetv3_large_100.ra_in1k": "segmenter",
    "resnet50.a1_in1k": "segmenter, paper preset",
    "vit_small_patch14_dinov2.lvd142m": "screener",
}
"""Every set of weights that a preset starts from, by timm name."""

_LAST_TENSOR = {
    "mobilenetv3_large_100.ra_in1k": "blocks.6.0.conv.weight",
    "resnet50.a1_in1k": "layer4.2.conv3.weight",
    "vit_small_patch14_dinov2.lvd142m": "blocks.11.ls2.gamma",
}
_HUB_FILE = "model.safetensors"
_CONNECT_SECONDS = 5


def installed_path(name: str) -> Path:
    """Where weights that came from a user's folder are kept."""
    return platformdirs.user_data_path("oculoop", appauthor=False) / "weights" / f"{name}.safetensors"


def find(name: str) -> Path | None:
    """The weights file, if it is on this machine. Makes no network call."""
    if installed_path(name).is_file():
        return installed_path(name)
    cached = hub.try_to_load_from_cache(f"timm/{name}", _HUB_FILE)
    return Path(cached) if isinstance(cached, str) else None


def checked(name: str, path: Path) -> Path:
    """timm would take another network's file without a word, and leave the weights random."""
    with suppress(safetensors.SafetensorError), safetensors.safe_open(path, "numpy") as file:
        if name not in _LAST_TENSOR or _LAST_TENSOR[name] in set(file.keys()):
            return path
    raise OculoopError(
        f"{path} is damaged, was not copied whole, or is not {name}. Delete it, and get it again."
    )


def fetch(name: str, progress: Progress) -> Path:
    """The weights file, downloaded if need be."""
    if path := find(name):
        return checked(name, path)

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float = 1) -> None:
            self.n += n
            progress(Update("Downloading pretrained weights", self.n, self.total))

    progress(Update("Downloading pretrained weights"))
    try:
        # The download retries for minutes behind a firewall that drops packets. This asks just once.
        hub.get_hf_file_metadata(
            hub.hf_hub_url(f"timm/{name}", _HUB_FILE), token=False, timeout=_CONNECT_SECONDS
        )
        return Path(hub.hf_hub_download(f"timm/{name}", _HUB_FILE, token=False, tqdm_class=Bar))
    except (Cancelled, Stopped):
        raise
    except Exception as error:  # The hub lets the errors of its HTTP client through.
        raise WeightsUnavailable(
            f"The pretrained weights {name} are not on this PC and could not be downloaded from "
            "huggingface.co. On a PC with internet, run `oculoop weights --save FOLDER`; bring the folder "
            "here and run `oculoop weights FOLDER`. Or train without them (--no-pretrained), which needs "
            "more annotations and more time for the same accuracy."
        ) from error


def timm_options(file: Path | None) -> dict[str, Any]:
    """Keywords with which `timm.create_model` starts from the file or, given None, from random weights."""
    logging.getLogger("timm").setLevel(logging.ERROR)  # It would warn that the classifier goes unused.
    return (
        {"pretrained": True, "pretrained_cfg_overlay": {"file": str(file)}} if file else {"pretrained": False}
    )
