"""The size of a scan's pixels: from its own file or manifest, else from its device's profile.

A profile belongs to one image size, so that it never lends its millimetres to another device's scans.
"""

from dataclasses import asdict, dataclass

from oculoop.errors import OculoopError
from oculoop.formats.names import listed
from oculoop.segmentation.biometry.outlines import Point, check_spacing
from oculoop.store import images, settings
from oculoop.store.images import Image
from oculoop.store.project import Project

REFRACTIONS = ("unknown", "corrected", "uncorrected")
PROFILE = "device profile"


@dataclass(frozen=True)
class PixelScale:
    spacing_um: Point | None
    """Across, then in depth."""
    source: str | None
    refraction: str


def pixel_scale(project: Project, image: Image) -> PixelScale:
    if image.spacing_x_um and image.spacing_y_um:
        return PixelScale((image.spacing_x_um, image.spacing_y_um), image.spacing_source, image.refraction)
    with project.read() as db:
        profile = settings.get(db, _key((image.width, image.height)))
    if profile is None:
        return PixelScale(None, None, image.refraction)
    return PixelScale(tuple(profile["spacing_um"]), profile["source"], profile["refraction"])


def set_device_profile(
    project: Project, spacing_um: Point, *, size: tuple[int, int] | None = None, refraction: str = "unknown"
) -> int:
    """Give a scale to all scans of `size` (width, height) that lack their own. Returns how many do now.

    The size can be left out while all such scans have the same one.
    """
    check_spacing(spacing_um)
    if refraction not in REFRACTIONS:
        raise OculoopError(f"Refraction is one of {', '.join(REFRACTIONS)}, not '{refraction}'.")
    with project.write() as db:
        scans = images.of_kind(db, "scan")
        sizes = [(scan.width, scan.height) for scan in scans if not (scan.spacing_x_um and scan.spacing_y_um)]
        if size is None:
            if len(options := sorted(set(sizes))) != 1:
                found = listed([f"{width},{height}" for width, height in options], most=10) or "none"
                raise OculoopError(f"Say which image size the device writes. Sizes without a scale: {found}.")
            size = options[0]
        settings.put(db, _key(size), asdict(PixelScale(spacing_um, PROFILE, refraction)))
    return sizes.count(size)


def _key(size: tuple[int, int]) -> str:
    return f"device_profile_{size[0]}x{size[1]}"
