import cv2
import numpy as np
import pytest

from oculoop.arrays import UNLABELLED
from oculoop.formats.images import encode_png, to_grey
from oculoop.formats.masks import read_labels
from oculoop.segmentation.metrics import class_dice, dice
from oculoop.segmentation.prediction import Prediction
from oculoop.segmentation.preview import Previewer
from oculoop.segmentation.refine import full_mask
from oculoop.segmentation.resampling import blurred, dilated, resized_labels
from oculoop.segmentation.strokes import Stroke, paint, rasterise
from oculoop.synthetic.scans import make_scan
from oculoop.synthetic.scribbles import simulate_scribbles
from tests.benchmarks.annotator import corrected, dashed, without_background
from tests.core.test_mask_geometry import probabilities_of

SHAPE = 320, 640
SCAN = make_scan(2, SHAPE)
GREY, SCRIBBLES = to_grey(SCAN.pixels), simulate_scribbles(SCAN.mask, 0)
BLANK = rasterise([], SHAPE)


def with_model(answer):
    return Previewer(GREY, Prediction(probabilities_of(answer, (160, 320)), None, None))


@pytest.mark.parametrize(
    ("scribbles", "least"),
    [
        (SCRIBBLES, 0.87),
        (without_background(SCRIBBLES), 0.87),
        (dashed(SCRIBBLES, np.random.default_rng(0)), 0.84),
    ],
    ids=["whole", "no background", "dashed"],
)
def test_strokes_fill_their_tissues(scribbles, least):
    assert min(class_dice(Previewer(GREY).mask(scribbles), SCAN.mask).values()) > least


@pytest.mark.parametrize("class_id", [1, 2])
def test_a_lone_class_stays_in_its_tissue_and_keeps_its_number(class_id):
    mask = Previewer(GREY).mask(np.where(class_id == SCRIBBLES, 7, BLANK))
    assert np.unique(mask).tolist() == [0, 7]
    assert dice(mask == 7, SCAN.mask == class_id) > 0.78


def test_erased_strokes_stop_counting_and_background_alone_gives_an_empty_mask():
    previewer = Previewer(GREY)
    assert previewer.mask(SCRIBBLES).any()
    assert not previewer.mask(BLANK).any() and not previewer.mask(np.where(SCRIBBLES == 0, 0, BLANK)).any()


def test_exposure_and_an_upside_down_export_do_not_matter():
    mask = Previewer(GREY).mask(SCRIBBLES)
    assert dice(Previewer(0.05 * GREY + 0.3).mask(SCRIBBLES), mask) > 0.995
    assert dice(Previewer(GREY[::-1].copy()).mask(SCRIBBLES[::-1].copy())[::-1], mask) > 0.97


def test_one_background_stroke_takes_an_eyelid_out_of_the_cornea():
    columns = np.arange(20, 130)
    tops = np.argmax(SCAN.mask[:, columns] == 1, axis=0)
    grey, lid = GREY.copy(), np.zeros(SHAPE, bool)
    lid[tops - np.arange(1, 41)[:, None], columns] = True
    grey[lid] = GREY[tops + 4, columns].mean()
    previewer, scribbles = Previewer(grey), without_background(SCRIBBLES)
    assert previewer.mask(scribbles)[lid].mean() > 0.5
    paint(scribbles, Stroke(0, tuple(zip(columns[15:-15], tops[15:-15] - 14, strict=True)), 1))
    mask = previewer.mask(scribbles)
    assert mask[lid].mean() < 0.15 and dice(mask, SCAN.mask) > 0.88


@pytest.mark.parametrize("seed", [102, 105])
def test_the_background_does_not_eat_into_dim_stroma_beside_the_angle(seed):
    scan = make_scan(seed, (500, 1000))
    mask = Previewer(to_grey(scan.pixels)).mask(simulate_scribbles(scan.mask, seed - 100))
    (left, _), (right, _) = scan.spurs_xy
    inside = ~dilated(scan.mask != 1, 3)
    between = np.s_[:, round(left) : round(right)]
    assert np.count_nonzero(inside[between] & (mask[between] == 0)) < 30


def test_a_dark_ring_round_a_bright_pool_is_filled_where_light_does_not_fade():
    y, x = np.ogrid[:200, :200]
    radius = np.hypot(x - 90, y - 110)
    truth = ((radius < 40) * 1 + (radius < 28)).astype(np.uint8)
    grey = (
        np.array([0.55, 0.25, 0.9])[truth] + np.random.default_rng(0).normal(0, 0.04, truth.shape)
    ).astype("f4")
    scribbles = rasterise([Stroke(2, ((80, 110), (100, 110)), 1)], truth.shape)
    cv2.circle(scribbles, (90, 110), 34, 1)
    cv2.circle(scribbles, (90, 110), 60, 0)
    assert dice(Previewer(grey).mask(scribbles), truth) > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (700, 2), (40, 50)])
def test_a_flat_scan_of_any_size_gives_a_mask(shape):
    scribbles = rasterise([Stroke(1, ((0, 0),), 0.5)], shape)
    mask = Previewer(np.zeros(shape, np.float32)).mask(scribbles)
    assert mask.shape == shape and mask[0, 0] == 1 and mask.max() == 1


@pytest.mark.parametrize("previewer", [lambda: Previewer(GREY), lambda: with_model(SCAN.mask)])
def test_a_stroke_wins_where_it_lies_however_wrong(previewer):
    scribbles = rasterise([Stroke(k, ((0, 80 * k), (639, 319)), 0.5) for k in range(4)], SHAPE)
    drawn = scribbles != UNLABELLED
    assert np.array_equal(previewer().mask(scribbles)[drawn], scribbles[drawn])


def test_a_model_that_is_a_little_too_generous_is_drawn_back_to_the_surfaces():
    soft = np.stack([blurred(plane, 1.5) for plane in probabilities_of(SCAN.mask, (160, 320))])
    soft[0] *= 0.3
    soft /= soft.sum(0)
    as_given = resized_labels(soft.argmax(0).astype(np.uint8), SHAPE)
    assert dice(full_mask(GREY, soft), SCAN.mask) > dice(as_given, SCAN.mask) + 0.02


def test_a_stroke_that_agrees_with_the_model_changes_nothing():
    previewer, scribbles = with_model(SCAN.mask), BLANK.copy()
    scribbles[:, 150:200] = SCRIBBLES[:, 150:200]
    assert dice(previewer.mask(BLANK), SCAN.mask) > 0.96
    assert np.array_equal(previewer.mask(scribbles), previewer.mask(BLANK))


@pytest.mark.parametrize("error", ["missed iris", "iris called cornea", "lens called iris", "thick iris"])
def test_one_stroke_repairs_the_error_that_it_touches_and_leaves_the_rest(error):
    answer, left_iris = SCAN.mask.copy(), (SCAN.mask == 2) & (np.arange(SHAPE[1]) < 320)
    if error == "lens called iris":
        answer[250:280, 300:345] = 2
    elif error == "thick iris":
        answer[np.roll(left_iris, 12, axis=0) & (answer == 0)] = 2
    else:
        answer[left_iris] = error == "iris called cornea"
    previewer, wrong = with_model(answer), answer != SCAN.mask
    before = previewer.mask(BLANK)
    after = previewer.mask(corrected(BLANK, before, SCAN.mask))
    assert np.mean(after[wrong] == SCAN.mask[wrong]) > 0.8
    assert dice(after, SCAN.mask) > dice(before, SCAN.mask)
    assert np.array_equal(after[:, 400:], before[:, 400:])


def test_full_scribbles_overrule_a_poor_model_and_gain_from_a_good_one():
    alone = dice(Previewer(GREY).mask(SCRIBBLES), SCAN.mask)
    poor = np.where(dilated(SCAN.mask == 2, 4) & (SCAN.mask == 0), 2, np.roll(SCAN.mask, 4, axis=0))
    assert dice(with_model(poor).mask(SCRIBBLES), SCAN.mask) > alone - 0.01
    assert dice(with_model(SCAN.mask).mask(SCRIBBLES), SCAN.mask) > alone + 0.01


@pytest.fixture
def files(tmp_path):
    for name, pixels in {"scan": SCAN.pixels, "drawn": SCRIBBLES, "blank": BLANK, "small": BLANK[:9]}.items():
        (tmp_path / f"{name}.png").write_bytes(encode_png(pixels))
    return tmp_path


def test_the_command_writes_the_preview(oculoop_cli, files):
    oculoop_cli("preview", files / "scan.png", files / "drawn.png", "--out", files / "øje 眼" / "mask.png")
    assert np.array_equal(read_labels(files / "øje 眼" / "mask.png"), Previewer(GREY).mask(SCRIBBLES))


@pytest.mark.parametrize(
    ("scribbles", "out", "words"),
    [
        ("blank.png", "mask.png", "no strokes"),
        ("small.png", "mask.png", "320"),
        ("lost.png", "mask.png", "lost.png"),
        ("drawn.png", "mask.jpg", ".png"),
        ("drawn.png", "drawn.png", "your own files"),
    ],
)
def test_the_command_names_a_mistake_and_writes_nothing(oculoop_cli, files, scribbles, out, words):
    before = {path: path.read_bytes() for path in files.iterdir()}
    assert (
        words
        in oculoop_cli("preview", files / "scan.png", files / scribbles, "--out", files / out, status=1).err
    )
    assert {path: path.read_bytes() for path in files.iterdir()} == before
