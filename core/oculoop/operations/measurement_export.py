"""Measurements as two tables: one row per angle, and one per eye."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from oculoop.errors import OculoopError
from oculoop.formats.tables import write_table
from oculoop.operations.destinations import check_destination
from oculoop.operations.device_profiles import pixel_scale
from oculoop.operations.images import export_names, list_images
from oculoop.operations.landmarks import load_landmarks
from oculoop.operations.measuring import MeasuredScan, angle_classes, landmark_examples, measure_scan
from oculoop.progress import Progress, silent, track
from oculoop.segmentation.biometry.landmarks import Landmark, Name
from oculoop.segmentation.biometry.measures import (
    ANGLE_QUANTITIES,
    EYE_QUANTITIES,
    Measure,
    Quantity,
    unmeasured,
)
from oculoop.segmentation.biometry.outlines import SIDES, Side
from oculoop.store.images import Image
from oculoop.store.project import Project

Row = dict[str, object]


@dataclass(frozen=True)
class MeasurementExport:
    angles_path: Path
    eyes_path: Path
    angles: int
    measured: int
    """Angles with an AOD500."""
    proposed: int
    """Of those, the ones measured from a spur that nobody has confirmed."""

    @property
    def summary(self) -> str:
        return (
            f"Wrote {self.angles_path} and {self.eyes_path.name}. {self.measured} of {self.angles} angles "
            f"have an AOD500, {self.proposed} of them from a proposed spur. Each blank has its reason."
        )


@dataclass(frozen=True)
class _Scan:
    image: Image
    name: str
    result: MeasuredScan


def export_measurements(
    project: Project, out: Path | str, *, pseudonymise: bool = False, progress: Progress = silent
) -> MeasurementExport:
    """Write the angles to `out` (CSV or XLSX) and the eyes beside it. A folder gets measurements.csv."""
    out = Path(out)
    out = out / "measurements.csv" if out.is_dir() or not out.suffix else out
    eyes_path = out.with_stem(f"{out.stem}-eyes")
    check_destination(project, out, eyes_path)
    angle_classes(project)
    if not (found := list_images(project, "scan")):
        raise OculoopError("The project has no scans to measure. Import some first.")
    names, examples = export_names(project, "scan", pseudonymise=pseudonymise), landmark_examples(project)
    scans, eyes = [], defaultdict(list)
    for image in track(found, "Measuring", progress):
        try:
            result = measure_scan(project, image.id, examples)
        except OculoopError as error:
            landmarks, scale = load_landmarks(project, image.id), pixel_scale(project, image)
            result = MeasuredScan(unmeasured(str(error)), landmarks, scale, None)
        scans.append(_Scan(image, names[image.id], result))
        # With no laterality, a patient's scans may show two different eyes.
        eyes[image.patient_id, image.eye or image.id].append(scans[-1])
    angles = [_angle_row(scan, side) for scan in scans for side in SIDES]
    for path, rows in ((out, angles), (eyes_path, list(map(_eye_row, eyes.values())))):
        columns = list(dict.fromkeys(column for row in rows for column in row))
        write_table(path, columns, ([row.get(column) for column in columns] for row in rows))
    measured = [row["spur_source"] for row in angles if row["aod500_mm"] is not None]
    return MeasurementExport(out, eyes_path, len(angles), len(measured), measured.count("proposed"))


def _angle_row(scan: _Scan, side: Side) -> Row:
    image, result = scan.image, scan.result
    measures = result.measurements.parts[side] | result.measurements.parts["eye"]
    row: Row = {"image": scan.name, "patient": image.patient_id, "eye": image.eye, "side": side}
    row |= {key: _rounded(measure.value) for key, measure in measures.items()}
    row["mask_source"] = result.mask_source
    names: dict[str, Name] = {"spur": side, "other_spur": SIDES[side == "left"], "lens": "lens"}
    for column, name in names.items():
        landmark = result.landmarks.get(name)
        x, y = map(_rounded, landmark.xy if landmark and landmark.xy else (None, None))
        row |= {f"{column}_source": _source(landmark), f"{column}_x_px": x, f"{column}_y_px": y}
    row["spacing_x_um"], row["spacing_y_um"] = result.scale.spacing_um or (None, None)
    row |= {"scale_source": result.scale.source, "refraction": result.scale.refraction}
    row |= {"flags": " ".join(result.measurements.flags), "blank_reasons": _reasons(measures)}
    for key, measure in measures.items():
        row[f"{key}_low"], row[f"{key}_high"] = map(_rounded, measure.interval or (None, None))
    return row


def _eye_row(scans: list[_Scan]) -> Row:
    """Means over the eye's scans, and over both angles of each."""
    image, results = scans[0].image, [scan.result for scan in scans]
    angles = [result.measurements.parts[side] for result in results for side in SIDES]
    chambers = [result.measurements.parts["eye"] for result in results]
    means, counts = {}, {}
    for quantities, parts in ((ANGLE_QUANTITIES, angles), (EYE_QUANTITIES, chambers)):
        for key in map(Quantity.key, quantities):
            values = [value for part in parts if (value := part[key].value) is not None]
            reasons = _joined((part[key].reason for part in parts), " ")
            means[key] = Measure(fmean(values)) if values else Measure(None, reasons)
            counts[f"{key}_n"] = len(values)
    return {
        "patient": image.patient_id,
        "eye": image.eye,
        "images": _joined(scan.name for scan in scans),
        **{key: _rounded(mean.value) for key, mean in means.items()},
        "mask_source": _joined(result.mask_source for result in results),
        "spur_source": _joined(_source(result.landmarks.get(side)) for result in results for side in SIDES),
        "lens_source": _joined(_source(result.landmarks.get("lens")) for result in results),
        "scale_source": _joined(result.scale.source for result in results),
        "refraction": _joined(result.scale.refraction for result in results),
        "flags": _joined((flag for result in results for flag in result.measurements.flags), " "),
        "blank_reasons": _reasons(means),
        **counts,
    }


def _reasons(measures: Mapping[str, Measure]) -> str:
    keys = defaultdict(list)
    for key, measure in measures.items():
        if measure.reason:
            keys[measure.reason].append(key)
    return " ".join(f"{', '.join(blank)}: {reason}" for reason, blank in keys.items())


def _source(landmark: Landmark | None) -> str | None:
    return landmark.state if landmark else None


def _joined(texts: Iterable[str | None], separator: str = "; ") -> str:
    return separator.join(dict.fromkeys(filter(None, texts)))


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)
