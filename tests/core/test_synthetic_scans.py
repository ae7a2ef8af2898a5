import numpy as np
import pytest

from oculoop.arrays import UNLABELLED
from oculoop.synthetic.scans import make_scan
from oculoop.synthetic.scribbles import simulate_scribbles


def test_a_seed_gives_one_scan_and_one_geometry_at_every_size():
    small, large = make_scan(3), make_scan(3, (256, 768))
    assert np.array_equal(small.pixels, make_scan(3).pixels)
    assert large.pixels.shape == large.mask.shape == (256, 768)
    assert small.aod500_mm == large.aod500_mm
    assert np.multiply(small.spurs_xy, small.spacing_um) == pytest.approx(
        np.multiply(large.spurs_xy, large.spacing_um)
    )


def test_angles_run_from_closed_to_open_and_a_patient_keeps_theirs():
    strangers = [make_scan(seed, (16, 32)).aod500_mm[0] for seed in range(40)]
    repeats = [make_scan(seed, (16, 32), patient=0).aod500_mm[0] for seed in range(10)]
    assert min(strangers) == 0 and max(strangers) > 0.5
    assert np.std(repeats) < np.std(strangers) / 3


def test_a_hard_scan_has_less_contrast():
    def contrast(scan):
        return scan.pixels[scan.mask > 0].mean() / scan.pixels[scan.mask == 0].mean()

    assert contrast(make_scan(1, hard=True)) < contrast(make_scan(1)) / 2


@pytest.mark.parametrize("seed", range(5))
def test_simulated_strokes_are_sparse_and_right_and_name_every_class(seed):
    mask = make_scan(seed).mask
    scribbles = simulate_scribbles(mask, seed)
    drawn = scribbles != UNLABELLED
    assert set(scribbles[drawn]) == {0, 1, 2}
    assert np.array_equal(scribbles[drawn], mask[drawn])
    assert drawn.mean() < 0.1
