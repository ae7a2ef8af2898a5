import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculoop.segmentation.biometry.landmarks import Landmark
from oculoop.segmentation.biometry.measures import measure
from oculoop.segmentation.biometry.outlines import Grid, trace
from oculoop.segmentation.biometry.proposals import examples_from, propose
from oculoop.synthetic.scans import make_scan


def wedge(degrees, tilt=0, spacing_um=(10, 10), mirrored=False, apex_mm=0.0, spur_mm=0.6 + 1.9j):
    """A straight wall, and an iris 0.4 mm thick that leaves it `apex_mm` in front of the spur."""
    sx, sy = np.divide(spacing_um, 1000)
    y, x = np.ogrid[: round(4.6 / sy), : round(4 / sx)]
    wall = (x * sx + 1j * y * sy - spur_mm) * np.exp(1j * np.radians(tilt))
    iris = (wall - apex_mm) * np.exp(-1j * np.radians(degrees))
    mask = np.zeros(wall.shape, np.uint8)
    mask[(iris.imag >= 0) & (iris.imag < 0.4) & (iris.real < 2.4)] = 2
    mask[(wall.imag >= 0) & (wall.imag < 0.3) & (wall.real > -0.2) & (wall.real < apex_mm)] = 2
    mask[(wall.imag < 0) & (wall.imag > -0.6)] = 1
    spur = spur_mm.real / sx, spur_mm.imag / sy
    if mirrored:
        return mask[:, ::-1], (mask.shape[1] - 1 - spur[0], spur[1])
    return mask, spur


def angle_of(mask, spur, spacing_um=(10, 10), side="left"):
    outlines = trace(mask, Grid.of(mask.shape, spacing_um))
    assert outlines.side_of(spur) == side
    return measure(outlines, {side: Landmark(spur)}).parts[side]


def true_landmarks(scan):
    return dict(zip(("left", "right", "lens"), map(Landmark, (*scan.spurs_xy, scan.lens_xy)), strict=True))


def outlines_of(scan):
    return trace(scan.mask, Grid.of(scan.mask.shape, scan.spacing_um))


@pytest.mark.parametrize("degrees", [5, 10, 20, 30, 40, 50])
@pytest.mark.parametrize("spacing_um", [(10, 10), (16, 8), (7, 12)])
def test_wedges_give_the_exact_values(degrees, spacing_um):
    pixel_mm, tan = max(spacing_um) / 1000, np.tan(np.radians(degrees))
    for tilt, side in zip((0, -7, 12, 25, 43), itertools.cycle(("left", "right"))):
        got = angle_of(
            *wedge(degrees, tilt, spacing_um, side == "right", 0, 0.603 + 1.904j), spacing_um, side
        )
        for d in (0.25, 0.5, 0.75):
            assert got[f"aod{d * 1000:.0f}_mm"].value == pytest.approx(d * tan, abs=pixel_mm)
        for name, d in itertools.product(("tisa", "ara"), (0.5, 0.75)):
            exact = pytest.approx(d**2 * tan / 2, rel=0.03, abs=pixel_mm * d)
            assert got[f"{name}{d * 1000:.0f}_mm2"].value == exact
        assert got["tia500_deg"].value == pytest.approx(degrees, abs=1)
        assert got["it750_mm"].value == pytest.approx(0.4, abs=pixel_mm)


def test_a_recess_behind_the_spur_counts_in_ara_and_tia_but_not_in_tisa():
    got, tan = angle_of(*wedge(30, 20, apex_mm=-0.3)), np.tan(np.pi / 6)
    assert got["tisa500_mm2"].value == pytest.approx((0.8**2 - 0.3**2) * tan / 2, rel=0.02)
    assert got["ara500_mm2"].value == pytest.approx(0.8**2 * tan / 2, rel=0.02)
    assert got["tia500_deg"].value == pytest.approx(30, abs=0.5)


@pytest.mark.parametrize("tilt", [0, 17, 45])
def test_contact_is_a_true_zero(tilt):
    got = angle_of(*wedge(30, tilt, apex_mm=0.6))
    assert [got[key].value for key in ("aod500_mm", "tisa500_mm2", "ara500_mm2", "tia500_deg")] == [0] * 4
    assert got["aod750_mm"].value == pytest.approx(0.15 * np.tan(np.pi / 6), abs=0.01)


@pytest.mark.parametrize(
    ("erased", "columns", "reason"),
    [
        (2, slice(None), "no iris"),
        (1, slice(None), "no cornea"),
        (2, slice(0, 170), "does not reach"),
        (2, slice(100, 135), "iris"),
        (1, slice(80, 100), "wall"),
        (1, slice(95, 115), "wall"),
    ],
)
def test_a_broken_mask_gives_blanks_with_reasons(erased, columns, reason):
    mask, spur = wedge(30, 30)
    mask[:, columns][mask[:, columns] == erased] = 0
    got = angle_of(mask, spur)
    for key in ("aod500_mm", "tisa500_mm2", "tia500_deg"):
        assert got[key].value is None and reason in got[key].reason


@pytest.mark.parametrize("side", ["left", "right"])
def test_an_iris_that_reaches_back_past_the_end_of_the_wall_is_measured(side):
    y, x = np.ogrid[:300, :500]
    mask = np.zeros((300, 500), np.uint8)
    mask[200:240, :380] = 2
    wall = (x - 220 + 1j * (y - 199.5)) * np.exp(1j * np.radians(20))
    mask[(wall.imag < 0) & (wall.imag > -60) & (wall.real > 0)] = 1
    got = angle_of(mask, (220, 199.5)) if side == "left" else angle_of(mask[:, ::-1], (279, 199.5), side=side)
    assert got["aod500_mm"].value == pytest.approx(0.5 * np.tan(np.radians(20)), abs=0.01)


def test_two_irises_joined_give_both_angles_and_no_pupil():
    mask, (x, y) = wedge(30, 30)
    mask[:, :5] = 0
    mask = np.hstack([mask[:, :250], mask[:, 249::-1]])
    spurs = {"left": Landmark((x, y)), "right": Landmark((499 - x, y))}
    parts = measure(trace(mask, Grid.of(mask.shape, (10, 10))), spurs).parts
    assert [parts[side]["aod500_mm"].value for side in spurs] == pytest.approx([0.2887] * 2, abs=0.01)
    assert "no pupil" in parts["eye"]["pupil_diameter_mm"].reason


def test_holes_and_specks_change_nothing():
    mask, spur = wedge(30, 30)
    clean = {key: result.value for key, result in angle_of(mask, spur).items()}
    mask[200:210, 100:120] = mask[140:146, 90:96] = 0
    mask[178:182, 110:114], mask[165:168, 130:133] = 2, 1
    assert {key: result.value for key, result in angle_of(mask, spur).items()} == clean


def test_a_spur_off_the_wall_is_not_measured_from():
    mask, (x, y) = wedge(30, 30)
    assert "does not lie on the inner wall" in angle_of(mask, (x, y - 60))["aod500_mm"].reason


@given(st.integers(0, 10**6), st.integers(1, 12), st.sampled_from([None, (40, 40), (500, 3)]))
def test_any_mask_gives_finite_numbers_or_reasons(seed, block, spacing_um):
    rng = np.random.default_rng(seed)
    mask = np.kron(rng.integers(0, 3, rng.integers(1, 14, 2)), np.ones((block, block))).astype(np.uint8)
    outlines = trace(mask, Grid.of(mask.shape, spacing_um))
    for measures in measure(outlines, propose(outlines), [outlines] * 2).parts.values():
        assert all(m.reason if m.value is None else np.isfinite(m.value) for m in measures.values())


@pytest.mark.parametrize("tilt", [0, 6])
def test_chamber_and_iris_of_an_eye_built_from_circles(tilt):
    y, x = np.ogrid[:700, :1000]
    turn = np.exp(1j * np.radians(tilt))
    z = (x * 0.016 + 1j * y * 0.01 - (8 + 4.5j)) / turn
    u = np.abs(z.real) + 1j * z.imag
    bow = np.abs(u - (3.9 + 8j))  # The back of the iris is an arc of radius 7.6.
    mask = np.zeros(z.shape, np.uint8)
    mask[(bow > 7.6) & (bow < 8.05) & (u.real > 2) & (u.real < 5.8)] = 2
    mask[(np.abs(z - 4j) > 7) & (np.abs(z - 4j) < 7.55)] = 1
    points = {"left": -np.sqrt(33), "right": np.sqrt(33), "lens": -0.4j}
    scan = {name: point * turn + 8 + 4.5j for name, point in points.items()}
    landmarks = {name: Landmark((p.real / 0.016, p.imag / 0.01)) for name, p in scan.items()}
    result = measure(trace(mask, Grid.of(mask.shape, (16, 10))), landmarks)
    expected = {"acw_mm": 11.489, "acd_mm": 2.6, "lens_vault_mm": 0.4, "pupil_diameter_mm": 4, "cct_mm": 0.55}
    assert {key: m.value for key, m in result.parts["eye"].items()} == pytest.approx(expected, abs=0.017)
    assert result.flags == []
    for side in ("left", "right"):
        got = result.parts[side]
        assert got["it2000_mm"].value == pytest.approx(0.45, abs=0.01)
        assert got["iris_curvature_mm"].value == pytest.approx(7.6 - np.sqrt(7.6**2 - 1.9**2), abs=0.025)
        assert got["iris_area_mm2"].value == pytest.approx(7.825 * 0.45 * (0.2453 + 0.238), rel=0.02)


def test_curved_scans_give_their_true_opening():
    for seed in range(6):
        scan = make_scan(seed, (400, 1000))
        parts = measure(outlines_of(scan), true_landmarks(scan)).parts
        got = [parts[side]["aod500_mm"].value for side in ("left", "right")]
        assert got == pytest.approx(scan.aod500_mm, abs=0.02)


def test_without_a_scale_there_are_pixels_and_no_millimetres():
    scan = make_scan(0, (200, 400))
    parts = measure(trace(scan.mask, Grid.of((200, 400), None)), true_landmarks(scan)).parts
    known = {key for part in parts.values() for key, m in part.items() if m.value is not None}
    assert len(known) == 7 and all(key.endswith(("_px", "_px2")) for key in known)
    assert parts["eye"]["acw_px"].value == pytest.approx(np.hypot(*np.subtract(*scan.spurs_xy)))
    assert parts["left"]["tia500_deg"].reason == "The scan has no scale."


@pytest.mark.parametrize(("spacing_um", "words"), [((60, 40), "scale across"), ((40, 56), "refraction")])
def test_implausible_anatomy_points_at_the_scale(spacing_um, words):
    scan = make_scan(0, (200, 400))
    (flag,) = measure(trace(scan.mask, Grid.of((200, 400), spacing_um)), true_landmarks(scan)).flags
    assert words in flag


def test_passes_that_disagree_widen_the_interval_and_flag_the_angle():
    mask, spur = wedge(30, 20)
    grid = Grid.of(mask.shape, (10, 10))

    def with_passes(*angles):
        coarse = [trace(wedge(degrees, 20)[0][1::4, 1::4], grid) for degrees in angles]
        result = measure(trace(mask, grid), {"left": Landmark(spur)}, coarse)
        return result.parts["left"]["aod500_mm"], result.flags

    (sure, no_flags), (unsure, flags) = with_passes(29, 30, 31), with_passes(20, 30, 40)
    spread = 1.96 * np.std(0.5 * np.tan(np.radians([20, 30, 40])), ddof=1)
    assert unsure.interval == pytest.approx((unsure.value - spread, unsure.value + spread), abs=0.03)
    assert np.ptp(sure.interval) < 0.08
    assert no_flags == [] and flags == ["The model is unsure of the left angle."]


def test_proposals_learn_from_confirmed_landmarks():
    scans = [make_scan(seed, (200, 400)) for seed in range(16)]
    examples = [e for scan in scans[:8] for e in examples_from(outlines_of(scan), true_landmarks(scan))]

    def error_um(examples, names):
        return np.mean(
            [
                40 * np.hypot(*np.subtract(propose(outlines_of(scan), examples)[name].xy, truth.xy))
                for scan in scans[8:]
                for name, truth in true_landmarks(scan).items()
                if name in names
            ]
        )

    spurs = ("left", "right")
    assert error_um(examples, spurs) < min(100, error_um([], spurs)) and error_um([], spurs) < 300
    assert error_um(examples, ["lens"]) < 100
