"""DICOM images: their frames, and the patient, eye and pixel spacing in their headers."""

import math
import os
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.encaps import get_frame
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import iter_pixels

from oculoop.arrays import Pixels
from oculoop.errors import OculoopError
from oculoop.formats import lossless_jpeg
from oculoop.formats.header import Header, check_size

# A validation warning quotes the value that it objects to, which may be a patient's name.
pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE

# Left to choose, pydicom tries GDCM first, which can abort the process on a damaged stream.
_DECODERS = {
    uid.JPEGBaseline8Bit: "pillow",
    uid.JPEGExtended12Bit: "pillow",
    uid.JPEG2000: "pillow",
    uid.JPEG2000Lossless: "pillow",
    uid.JPEGLSLossless: "pyjpegls",
    uid.JPEGLSNearLossless: "pyjpegls",
    uid.RLELossless: "pydicom",
}
_ELEMENT_HEAD_BYTES = 12


def read_dataset(file: BinaryIO) -> Dataset:
    """The header of a DICOM image that is within the limits."""
    file.seek(0)
    dataset = pydicom.dcmread(file, stop_before_pixels=True, defer_size="16 MB")
    sop_class = uid.UID(dataset.get("SOPClassUID") or dataset.file_meta.MediaStorageSOPClassUID)
    if not dataset.get("Rows") or sop_class == uid.SegmentationStorage:
        raise OculoopError(
            f"It is a DICOM object of the kind '{sop_class.name}', not a scan or photograph. "
            "Export images from the device instead."
        )
    check_size(dataset.Columns, dataset.Rows, _frame_count(dataset))
    return dataset


def read_header(file: BinaryIO) -> Header:
    dataset = read_dataset(file)
    frames = range(_frame_count(dataset))
    patient = str(dataset.get("PatientID") or "").strip() or str(dataset.get("PatientName") or "").strip("^ ")
    side = (
        dataset.get("ImageLaterality")
        or _of_frame(dataset, 0, "FrameAnatomySequence", "FrameLaterality")
        or dataset.get("Laterality")
    )
    spacings = tuple(_spacing_xy_um(dataset, frame) for frame in frames)
    return Header(len(frames), patient or None, {"R": "OD", "L": "OS"}.get(str(side)), spacings)


def read_frames(file: BinaryIO, frames: range) -> Iterator[Pixels]:
    dataset = read_dataset(file)
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax in (uid.JPEGLossless, uid.JPEGLosslessSV1):
        _check_streams(file, dataset, frames)
    file.seek(0)
    # A deflated file cannot be read a frame at a time.
    source = pydicom.dcmread(file) if syntax.is_deflated else file
    try:
        # pydicom turns YBR into RGB here.
        for values in iter_pixels(source, indices=frames, decoding_plugin=_DECODERS.get(syntax, "")):
            yield _as_shown(values, dataset)
    except (RuntimeError, NotImplementedError) as error:
        raise OculoopError(
            f"Its pixels ({syntax.name}) cannot be decoded: the file is damaged, or the device scrambled "
            "them. Export it again uncompressed."
        ) from error


def _check_streams(file: BinaryIO, dataset: Dataset, frames: range) -> None:
    """The file must stand at its Pixel Data element, where `read_dataset` leaves it."""
    file.seek(_ELEMENT_HEAD_BYTES, os.SEEK_CUR)
    shape = dataset.Rows, dataset.Columns, dataset.SamplesPerPixel
    for frame in frames:
        stream = get_frame(file, frame, number_of_frames=_frame_count(dataset))
        if not lossless_jpeg.is_sound(stream, shape, dataset.BitsAllocated):
            raise OculoopError("Its compressed pixels are damaged. Copy or export it again.")


def _as_shown(values: NDArray[Any], dataset: Dataset) -> Pixels:
    """Unsigned values in which larger is brighter."""
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        return np.ascontiguousarray(apply_color_lut(values, dataset)[..., :3])
    bits = dataset.BitsStored
    if bits > 16:
        raise OculoopError(f"It has {bits} bits per pixel. Export it with 8 or 16.")
    if values.dtype.kind == "i":
        values = values.astype(np.int32) + 2 ** (bits - 1)
    if dataset.PhotometricInterpretation == "MONOCHROME1":
        values = 2**bits - 1 - values
    return values.astype(np.uint8, "C") if bits <= 8 else values.astype(np.uint16, "C")


def _frame_count(dataset: Dataset) -> int:
    return max(int(dataset.get("NumberOfFrames") or 1), 1)


def _of_frame(dataset: Dataset, frame: int, group: str, keyword: str) -> Any:
    """A value from the frame's own functional groups, else from the shared ones."""
    own = (dataset.get("PerFrameFunctionalGroupsSequence") or [])[frame : frame + 1]
    for groups in (*own, *(dataset.get("SharedFunctionalGroupsSequence") or [])):
        for item in groups.get(group) or []:
            if value := item.get(keyword):
                return value
    return None


def _spacing_xy_um(dataset: Dataset, frame: int) -> tuple[float, float] | None:
    spacing_mm = _of_frame(dataset, frame, "PixelMeasuresSequence", "PixelSpacing")
    try:
        between_rows, between_columns = map(float, spacing_mm or dataset.get("PixelSpacing"))
    except (TypeError, ValueError):
        return None
    if not (0 < between_rows < math.inf and 0 < between_columns < math.inf):
        return None
    return round(between_columns * 1000, 6), round(between_rows * 1000, 6)
