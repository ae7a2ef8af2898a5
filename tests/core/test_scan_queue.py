import json
from types import SimpleNamespace

import numpy as np
import pytest

from oculoop.formats.images import encode_png
from oculoop.formats.manifests import Details
from oculoop.operations.annotating import add_stroke, mark_done, undo
from oculoop.operations.images import list_images
from oculoop.operations.importing import import_images
from oculoop.operations.models import current_model
from oculoop.operations.scan_predictions import keep_prediction
from oculoop.operations.scan_queue import scan_queue
from oculoop.segmentation.prediction import Prediction, uncertainty_score
from oculoop.selection.diversity import diverse_order
from oculoop.selection.scan_queue import order_scans
from oculoop.synthetic.scans import make_scan
from tests.core.test_mask_geometry import probabilities_of
from tests.studies import add_model, dot

SCAN = make_scan(0)


def scans(split, count, patient=None):
    """Their ids begin with the patient, or else with the split."""
    return [
        SimpleNamespace(id=f"{patient or split}-{n:02}", split=split, patient_id=patient or f"{split}-{n}")
        for n in range(count)
    ]


def ordered(waiting, doubts=None, annotated=(), top=None):
    everything = sorted(scan.id for scan in (*waiting, *annotated))
    descriptors = dict(zip(everything, 200 * np.eye(len(everything), dtype=np.uint8), strict=True))
    return order_scans(waiting, annotated, descriptors, doubts, top)


def doubting(xy, strength=1.0):
    doubt, (x, y) = np.zeros(SCAN.mask.shape, np.float32), map(round, xy)
    doubt[y - 4 : y + 4, x - 4 : x + 4] = strength
    return Prediction(probabilities_of(SCAN.mask, SCAN.mask.shape), doubt, SCAN.mask[None])


@pytest.fixture
def ids(project, tmp_path):
    """By name: seven ordinary scans and a hard one, each of its own patient."""
    details = {tmp_path / f"{name}.png": Details(name, None, "train") for name in (*"abcdefg", "hard")}
    for seed, path in enumerate(details):
        path.write_bytes(encode_png(make_scan(seed, hard=path.stem == "hard").pixels))
    import_images(project, "scan", list(details), edits=details)
    return {image.name.removesuffix(".png"): image.id for image in list_images(project, "scan")}


def test_with_no_model_the_order_is_by_diversity_and_says_so(project, ids, oculoop_cli):
    queue = json.loads(oculoop_cli("queue", "scans", project.folder, "--top", 2, "--json").out)
    assert [set(entry) for entry in queue] == [{"image", "score", "reason"}] * 2
    assert "hard" not in queue[0]["image"] and "hard" in queue[1]["image"]
    assert all("No model yet" in entry["reason"] and "diversity" in entry["reason"] for entry in queue)


def test_an_empty_queue_says_why(project, oculoop_cli):
    printed = oculoop_cli("queue", "scans", project.folder, "--json")
    assert json.loads(printed.out) == [] and "no scans" in printed.err


def test_annotated_scans_leave_the_queue_and_come_back_when_undone(project, ids):
    add_stroke(project, ids["a"], dot(1, 5, 5), "tester")
    mark_done(project, ids["b"], "tester")
    assert {entry.image.id for entry in scan_queue(project)} == set(ids.values()) - {ids["a"], ids["b"]}
    undo(project, ids["a"], "tester")
    assert ids["a"] in {entry.image.id for entry in scan_queue(project)}


def test_the_scan_that_the_model_doubts_comes_first_with_that_reason(project, ids):
    add_model(project)
    model_id = current_model(project, "segmenter").id
    for name in "abcdef":
        keep_prediction(project, model_id, ids[name], doubting(SCAN.spurs_xy[0], 1 if name == "c" else 0.2))
    reasons = {entry.image.id: entry.reason for entry in scan_queue(project)}
    assert next(iter(reasons)) == ids["c"] and "uncertain" in reasons[ids["c"]]
    assert "No prediction yet" in reasons[ids["g"]]


def test_a_damaged_cache_is_made_again(project, ids):
    queue = scan_queue(project)
    (project.cache / "scan-descriptors.npz").write_bytes(b"torn")
    assert scan_queue(project) == queue


def test_doubt_at_the_angle_weighs_more_than_doubt_at_the_apex():
    apex = 128, np.argmax(SCAN.mask[:, 128] == 1) + 4
    at_angle, at_apex = (uncertainty_score(doubting(xy)) for xy in (SCAN.spurs_xy[0], apex))
    assert at_angle > 3 * at_apex > 0


def test_the_most_uncertain_scans_of_one_eye_are_spread_out():
    waiting = scans("train", 6, "eye") + scans("train", 6)
    doubts = {scan.id: 0.3 if scan.patient_id == "eye" else 0.2 for scan in waiting}
    patients = [entry.image.patient_id for entry in ordered(waiting, doubts, top=6)]
    assert patients[0] == "eye" and patients.count("eye") == 2


def test_validation_and_test_scans_are_never_placed_by_a_score():
    waiting = scans("train", 12) + scans("validation", 3) + scans("test", 3)
    queues = [
        ordered(
            waiting, dict(zip((s.id for s in waiting), np.random.default_rng(seed).random(18), strict=True))
        )
        for seed in range(4)
    ]
    held_out = {
        tuple((place, e.image.id, e.score) for place, e in enumerate(queue, 1) if e.image.split != "train")
        for queue in queues
    }
    assert len(held_out) == 1 and len({tuple(e.image.id for e in queue) for queue in queues}) == 4
    assert [place for place, _, _ in held_out.pop()] == [5, 10, 15, 16, 17, 18]


def test_every_fifth_scan_is_for_validation_when_the_queue_is_remade_after_each():
    waiting, annotated = scans("train", 12) + scans("validation", 4), []
    for _ in range(10):
        annotated.append(ordered(waiting, annotated=annotated, top=1)[0].image)
        waiting.remove(annotated[-1])
    assert [scan.split for scan in annotated] == (["train"] * 4 + ["validation"]) * 2


def test_a_scan_that_cannot_be_read_comes_last_with_the_reason():
    lost, found = scans("train", 2)
    queue = order_scans([lost, found], [], {found.id: np.ones(4, np.uint8)}, None)
    assert [entry.image for entry in queue] == [found, lost] and "could not be read" in queue[1].reason


def test_each_kind_of_image_is_picked_before_a_second_of_any_or_one_like_those_known():
    kinds = np.repeat(np.arange(4), 80)
    points = (10 * np.eye(4)[kinds] + np.random.default_rng(0).normal(0, 0.1, (320, 4))).astype(np.float32)
    picks = diverse_order(points, list(map(str, range(320))), known=points[:1])
    assert sorted(kinds[[pick.index for pick in picks[:3]]]) == [1, 2, 3]
    assert sorted(pick.index for pick in picks) == list(range(320))
