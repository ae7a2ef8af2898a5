import csv
import json

import numpy as np
import pytest

from oculoop.errors import OculoopError
from oculoop.formats.images import encode_png
from oculoop.formats.manifests import Details
from oculoop.operations import measuring
from oculoop.operations.annotating import redo, set_mask, undo
from oculoop.operations.device_profiles import pixel_scale, set_device_profile
from oculoop.operations.images import get_image
from oculoop.operations.importing import import_images
from oculoop.operations.landmarks import import_landmarks, load_landmarks, place_landmarks
from oculoop.operations.measurement_export import export_measurements
from oculoop.operations.measuring import measure_scan, trace_scan
from oculoop.operations.projects import change_class
from oculoop.segmentation.biometry.landmarks import Landmark
from oculoop.segmentation.prediction import Prediction
from oculoop.synthetic.scans import make_scan
from tests.core.test_biometry import wedge

SCANS = [make_scan(seed, (200, 400), patient=0) for seed in range(3)]


def add_scan(project, path, scan, details):
    path.write_bytes(encode_png(scan.pixels))
    return import_images(project, "scan", [path], edits={path: details}).added[0]


@pytest.fixture
def ids(project, tmp_path):
    """Three scans of one eye with no scale. The last has no mask."""
    details = Details(patient="P", eye="OD")
    ids = [add_scan(project, tmp_path / f"{n}.png", scan, details) for n, scan in enumerate(SCANS)]
    for image_id, scan in zip(ids[:2], SCANS, strict=False):
        set_mask(project, image_id, scan.mask, "drawn", "tester")
    return ids


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.parametrize("side", ["left", "right"])
def test_measure_gives_the_textbook_wedge(oculoop_cli, tmp_path, side):
    mask, (x, y) = wedge(30, 25, (12, 6), mirrored=side == "right")
    (path := tmp_path / "mask.png").write_bytes(encode_png(mask))
    got = json.loads(oculoop_cli("measure", path, "--spur", f"{x},{y}", "--spacing-um", "12,6", "--json").out)
    exact = {"aod500_mm": 0.2887, "aod750_mm": 0.4330, "tisa500_mm2": 0.0722, "tisa750_mm2": 0.1624}
    assert {key: got[side][key] for key in exact} == pytest.approx(exact, rel=0.02)
    assert got[side]["tia500_deg"] == pytest.approx(30, abs=1)
    other = got["right" if side == "left" else "left"]
    assert other["aod500_mm"] is None and other["reasons"]["aod500_mm"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--spur", "12"], "two numbers"),
        (["--spur", "nan,3"], "two numbers"),
        (["--spur", "900,3"], "outside the scan"),
        (["--spur", "1,1"] * 3, "one or two"),
        (["--spur", "1,1", "--spacing-um", "0.01,0.01"], "micrometres"),
    ],
)
def test_measure_names_a_mistake(oculoop_cli, tmp_path, options, words):
    (path := tmp_path / "mask.png").write_bytes(encode_png(SCANS[0].mask))
    assert words in oculoop_cli("measure", path, *options, status=1).err


def test_landmarks_are_undone_and_redone_and_checked(project, ids):
    place_landmarks(project, ids[0], {"left": (50, 120), "right": None}, "tester")
    place_landmarks(project, ids[0], {"left": (55.5, 121)}, "tester")
    with pytest.raises(OculoopError, match="to the left of"):
        place_landmarks(project, ids[0], {"right": (20, 120)}, "tester")
    undo(project, ids[0], "tester")
    hidden = Landmark(None, "not visible")
    assert load_landmarks(project, ids[0]) == {"left": Landmark((50, 120)), "right": hidden}
    redo(project, ids[0], "tester")
    assert load_landmarks(project, ids[0])["left"] == Landmark((55.5, 121))


def test_a_confirmed_spur_moves_the_next_proposal_until_it_is_undone(project, ids):
    def proposal(image_id):
        return np.array(measure_scan(project, image_id).landmarks["left"].xy)

    before, shift = proposal(ids[1]), (4, -4)
    place_landmarks(project, ids[0], {"left": tuple(proposal(ids[0]) + shift)}, "tester")
    assert proposal(ids[1]) - before == pytest.approx(shift, abs=1.5)
    undo(project, ids[0], "tester")
    assert proposal(ids[1]) == pytest.approx(before)


def test_a_profile_serves_one_image_size_and_yields_to_a_scans_own_scale(project, ids, tmp_path, oculoop_cli):
    own = add_scan(project, tmp_path / "own.png", make_scan(8, (200, 400)), Details(spacing_xy_um=(7, 9)))
    other = add_scan(project, tmp_path / "other.png", make_scan(9), Details())
    command = "spacing", project.folder, "--spacing-um", "40,30"
    assert "256,128, 400,200" in oculoop_cli(*command, status=1).err
    oculoop_cli(*command, "--size", "400,200")
    spacings = [pixel_scale(project, get_image(project, i)).spacing_um for i in (ids[0], own, other)]
    assert spacings == [(40, 30), (7, 9), None]


def test_the_age_sheet_is_imported_once_and_bad_rows_are_listed(project, ids, tmp_path, oculoop_cli):
    (sheet := tmp_path / "age.csv").write_text(
        "ASOCT_Name;Left_Label;X1;Y1;Right_Label;X2;Y2\n"
        "0.jpg;0;50,5;120;0;-1;-1\n1.png;0;50;900;0;340;120\n2.png;0;fifty;1;0;340;120\nlost.jpg;0;1;1;0;2;2\n"
    )
    problems = oculoop_cli("import", "landmarks", project.folder, sheet).err.splitlines()
    for problem, words in zip(problems, ("outside the scan", "two numbers", "No scan"), strict=True):
        assert words in problem
    expected = {"left": Landmark((50.5, 120), "imported"), "right": Landmark(None, "not visible")}
    assert [load_landmarks(project, i) for i in ids] == [expected, {}, {}]
    place_landmarks(project, ids[0], {"left": (52, 119)}, "tester")
    assert import_landmarks(project, sheet, "tester").unchanged == 1
    assert load_landmarks(project, ids[0])["left"].xy == (52, 119)
    with pytest.raises(OculoopError, match="your own files"):
        export_measurements(project, sheet)


def test_export_gives_values_sources_and_reasons_per_angle_and_per_eye(project, ids, tmp_path, oculoop_cli):
    set_device_profile(project, SCANS[0].spacing_um, refraction="corrected")
    place_landmarks(project, ids[0], {"left": SCANS[0].spurs_xy[0], "right": None}, "tester")
    oculoop_cli("export", "measurements", project.folder, "--out", tmp_path / "out.csv")
    confirmed, hidden, proposed, also_proposed, unmasked, _ = rows_of(tmp_path / "out.csv")
    assert float(confirmed["aod500_mm"]) == pytest.approx(SCANS[0].aod500_mm[0], abs=0.04)
    sources = [confirmed[f"{what}_source"] for what in ("mask", "spur", "other_spur", "lens", "scale")]
    assert sources == ["drawn", "confirmed", "not visible", "proposed", "device profile"]
    assert hidden["aod500_mm"] == "" and "The right spur is not visible." in hidden["blank_reasons"]
    assert proposed["spur_source"] == "proposed" and "no mask" in unmasked["blank_reasons"]
    (eye,) = rows_of(tmp_path / "out-eyes.csv")
    mean = np.mean([float(row["aod500_mm"]) for row in (confirmed, proposed, also_proposed)])
    assert (float(eye["aod500_mm"]), eye["aod500_mm_n"]) == (pytest.approx(mean, abs=1e-4), "3")


def test_export_without_a_scale_has_no_millimetres(project, ids, tmp_path):
    row = rows_of(export_measurements(project, tmp_path / "folder").angles_path)[0]
    assert not any(value for column, value in row.items() if "_mm" in column)
    assert float(row["acw_px"]) > 250 and "no scale" in row["blank_reasons"]


def test_intervals_are_for_masks_that_nobody_has_checked(project, ids):
    prediction = Prediction(None, None, np.stack([scan.mask[::2, ::2] for scan in SCANS]))
    counts = [len(trace_scan(project, i, SCANS[0].mask, prediction).samples) for i in (ids[0], ids[2])]
    assert counts == [0, 3]


def test_classes_are_found_by_name(project):
    change_class(project, 1, "lens")
    with pytest.raises(OculoopError, match="cornea and iris"):
        measuring.angle_classes(project)
    change_class(project, 2, "Cornea and sclera")
    change_class(project, 1, "Iris")
    assert measuring.angle_classes(project) == (2, 1)
