"""Masks as DICOM Segmentations, one for each frame, since radial B-scans share no orientation."""

import copy
import io
from collections.abc import Mapping
from importlib.metadata import version

import highdicom as hd
from pydicom import Dataset
from pydicom.sr.coding import Code
from pydicom.uid import generate_uid

from oculoop.arrays import Labels, Pixels

_TISSUE = Code("85756007", "SCT", "Tissue")
_CODES = {"cornea": Code("28726007", "SCT", "Cornea"), "iris": Code("41296002", "SCT", "Iris")}
_ALGORITHM_TYPES = {"drawn": "MANUAL", "imported": "MANUAL", "model": "AUTOMATIC"}
_AI = Code("123110", "DCM", "Artificial Intelligence")
_SIDES = {"OD": "R", "OS": "L"}
_UTF_8 = "ISO_IR 192"
_SEGMENTATION_SERIES = 900
# highdicom copies these from the source, and anonymisers often remove them.
_COPIED = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex"),
    *("AccessionNumber", "StudyID", "StudyDate", "StudyTime"),
)


def secondary_capture(
    pixels: Pixels, patient: str, eye: str | None, spacing_xy_um: tuple[float, float] | None, seed: str
) -> Dataset:
    """A DICOM copy of a scan that was not DICOM, for its Segmentation to refer to. `seed` fixes its UIDs."""
    study, series, instance = (
        generate_uid(entropy_srcs=[seed, part]) for part in ("study", "series", "image")
    )
    return hd.sc.SCImage(
        pixels,
        "RGB" if pixels.ndim == 3 else "MONOCHROME2",
        8 * pixels.itemsize,
        "PATIENT",
        study_instance_uid=study,
        series_instance_uid=series,
        series_number=1,
        sop_instance_uid=instance,
        instance_number=1,
        manufacturer="Oculoop",
        patient_id=patient,
        laterality=_SIDES.get(eye or ""),
        pixel_spacing=spacing_xy_um and _spacing_mm(spacing_xy_um),
        patient_orientation=("L", "P"),
    )


def segmentation(
    source: Dataset,
    frame: int,
    mask: Labels,
    class_names: Mapping[int, str],
    origin: str,
    eye: str | None,
    spacing_xy_um: tuple[float, float] | None,
    export_id: str,
) -> Dataset:
    """Segment numbers are class ids. Within one `export_id`, each source series gives one series."""
    release = version("oculoop")
    how = _ALGORITHM_TYPES.get(origin, "SEMIAUTOMATIC")
    algorithm = None if how == "MANUAL" else hd.AlgorithmIdentificationSequence("Oculoop", _AI, release)
    segments = [
        hd.seg.SegmentDescription(
            class_id,
            name[:64].replace("\\", "/"),
            _TISSUE,
            _CODES.get(name.casefold(), _TISSUE),
            how,
            algorithm,
        )
        for class_id, name in class_names.items()
    ]
    alone = _one_frame(source, frame, spacing_xy_um)
    result = hd.seg.Segmentation(
        [alone],
        mask,
        "BINARY",
        segments,
        series_instance_uid=generate_uid(entropy_srcs=[export_id, alone.SeriesInstanceUID]),
        series_number=_SEGMENTATION_SERIES,
        sop_instance_uid=generate_uid(),
        instance_number=frame + 1,
        manufacturer="Oculoop",
        manufacturer_model_name="Oculoop",
        software_versions=release,
        device_serial_number="none",
        content_label="OCULOOP",
        omit_empty_frames=False,
        specific_character_set=_UTF_8,
    )
    result.SpecificCharacterSet = _UTF_8
    if eye:
        result.ImageLaterality = _SIDES[eye]
    if int(source.get("NumberOfFrames") or 1) > 1:
        for groups in result.PerFrameFunctionalGroupsSequence:
            groups.DerivationImageSequence[0].SourceImageSequence[0].ReferencedFrameNumber = frame + 1
    return result


def encode_dicom(dataset: Dataset) -> bytes:
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def _spacing_mm(spacing_xy_um: tuple[float, float]) -> tuple[float, float]:
    """DICOM gives the distance between rows first."""
    return round(spacing_xy_um[1] / 1000, 9), round(spacing_xy_um[0] / 1000, 9)


def _one_frame(source: Dataset, frame: int, spacing_xy_um: tuple[float, float] | None) -> Dataset:
    """The source's header as if it had only this frame, placed in the patient only if fully described."""
    groups = Dataset()
    own = (source.get("PerFrameFunctionalGroupsSequence") or [])[frame : frame + 1]
    for item in (*(source.get("SharedFunctionalGroupsSequence") or []), *own):
        groups.update(item)

    def find(group: str, keyword: str) -> object:
        return (groups.get(group) or [source])[0].get(keyword)

    position = find("PlanePositionSequence", "ImagePositionPatient")
    orientation = find("PlaneOrientationSequence", "ImageOrientationPatient")
    thickness_mm = find("PixelMeasuresSequence", "SliceThickness")
    replaced = (
        "FunctionalGroupsSequence",
        "PositionPatient",
        "OrientationPatient",
        "PixelSpacing",
        "PixelData",
    )
    alone = Dataset()
    for element in source:
        if not element.tag.is_private and not element.keyword.endswith(replaced):
            alone.add(copy.deepcopy(element))
    alone.decode()
    for keyword in _COPIED:
        alone.setdefault(keyword, None)
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID"):
        setattr(
            alone, keyword, alone.get(keyword) or generate_uid(entropy_srcs=[keyword, alone.SOPInstanceUID])
        )
    shared, per_frame = Dataset(), Dataset()
    if spacing_xy_um:
        spacing_mm = _spacing_mm(spacing_xy_um)
        # A Segmentation in the patient's space must state a thickness: a B-scan's is about its beam's width.
        alone.PixelSpacing, alone.SliceThickness = list(spacing_mm), thickness_mm or spacing_mm[1]
        shared.PixelMeasuresSequence = hd.PixelMeasuresSequence(spacing_mm, alone.SliceThickness)
        if position and orientation:
            alone.ImagePositionPatient, alone.ImageOrientationPatient = position, orientation
            per_frame.PlanePositionSequence = hd.PlanePositionSequence("PATIENT", alone.ImagePositionPatient)
            shared.PlaneOrientationSequence = hd.PlaneOrientationSequence(
                "PATIENT", alone.ImageOrientationPatient
            )
    alone.NumberOfFrames = 1
    alone.SharedFunctionalGroupsSequence, alone.PerFrameFunctionalGroupsSequence = [shared], [per_frame]
    return alone
