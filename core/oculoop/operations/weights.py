"""Getting pretrained weights onto a PC: by download, or in a folder carried from another PC."""

from dataclasses import dataclass
from pathlib import Path

from oculoop.errors import OculoopError
from oculoop.progress import Progress, silent
from oculoop.store import files


@dataclass(frozen=True)
class PretrainedWeights:
    name: str
    used_by: str
    path: Path | None
    """None if they are not on this PC."""


def list_weights() -> list[PretrainedWeights]:
    from oculoop.learning import weights

    return [PretrainedWeights(name, use, weights.find(name)) for name, use in weights.USED_BY.items()]


def save_weights(folder: Path | str, progress: Progress = silent) -> list[Path]:
    """Put all weights in a folder that `install_weights` can read, downloading those that are missing."""
    from oculoop.learning import weights

    targets = {name: Path(folder, f"{name}.safetensors") for name in weights.USED_BY}
    for name, target in targets.items():
        files.write_file(target, weights.fetch(name, progress).read_bytes())
    return list(targets.values())


def install_weights(folder: Path | str) -> list[str]:
    """Copy in the weights found in a folder, as NAME.safetensors or NAME/model.safetensors, and name them."""
    from oculoop.learning import weights

    places = (
        (name, Path(folder, f"{name}{end}"))
        for name in weights.USED_BY
        for end in (".safetensors", "/model.safetensors")
    )
    found = {name: weights.checked(name, path) for name, path in places if path.is_file()}
    if not found:
        wanted = ", ".join(f"{name}.safetensors" for name in weights.USED_BY)
        raise OculoopError(
            f"{folder} holds none of {wanted}. Run `oculoop weights --save FOLDER` on a PC with internet."
        )
    for name, path in found.items():
        files.write_file(weights.installed_path(name), path.read_bytes())
    return list(found)
