"""Masks and scribbles from other tools: their indices are read, or the message names the cause."""

import base64
import json

import numpy as np
import pytest
from PIL import Image

from oculoop.formats.images import UnreadableFile, encode_png
from oculoop.formats.masks import read_labels
from oculoop.operations.annotating import load_annotation
from oculoop.operations.importing import import_images
from oculoop.operations.label_import import import_masks, import_scribbles
from tests.core.clinic_files import corner_mask, noise, save, save_dicom, save_scans

MASK = corner_mask()


def palette_picture(labels):
    picture = Image.fromarray(labels)
    picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    return picture


def labelme(path, *shapes, height=24):
    figures = [
        {"label": name, "shape_type": kind, "points": points, **dict(more)}
        for name, kind, points, *more in shapes
    ]
    path.write_text(json.dumps({"shapes": figures, "imageHeight": height, "imageWidth": 32}), "utf-8-sig")
    return path


@pytest.mark.parametrize(
    "picture",
    [palette_picture(MASK), MASK.astype(np.uint16), np.dstack([MASK] * 3), np.dstack([MASK, MASK * 0 + 255])],
)
def test_stored_indices_are_read(tmp_path, picture):
    assert np.array_equal(read_labels(save(tmp_path / "a.png", picture), shape=(24, 32), last_class=2), MASK)


def test_a_transparent_layer_is_unlabelled_not_background(tmp_path):
    layer = save(tmp_path / "a.png", np.dstack([MASK, MASK, MASK, (MASK > 0) * np.uint8(255)]))
    assert np.array_equal(read_labels(layer, scribbles=True), np.where(MASK, MASK, 255))


@pytest.mark.parametrize(
    ("name", "picture", "cause"),
    [
        ("a.png", MASK * 127, "values 127, 254.*1 to 2"),
        ("a.png", (MASK > 0) * np.uint8(255), "value 255"),
        ("a.png", MASK * np.uint16(257), "values 257, 514"),
        ("a.png", MASK.T.copy(), "24 x 32 pixels, but its image is 32 x 24"),
        ("a.png", palette_picture(MASK).convert("RGB"), "colours"),
        ("a.jpg", MASK, "JPEG"),
    ],
)
def test_other_labels_are_refused_with_the_cause(tmp_path, name, picture, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read_labels(save(tmp_path / name, picture), shape=(24, 32), last_class=2)


def test_namesakes_keep_separate_labels(project, tmp_path):
    first, second = import_images(
        project, "scan", save_scans(tmp_path / "in", "P1/OD.jpg", "P2/OD.png")
    ).added
    (refused,) = import_masks(project, [save(tmp_path / "OD.png", MASK)], "tester").skipped
    assert "P1" in refused.reason and "P2" in refused.reason
    save(tmp_path / "masks" / "P1" / "OD.png", MASK)
    save(tmp_path / "masks" / "P2_OD.png", MASK[::-1].copy())
    save(tmp_path / "masks" / "stray.png", MASK)
    result = import_masks(project, [tmp_path / "masks"], "tester")
    assert [file.path.name for file in result.skipped] == ["stray.png"]
    assert np.array_equal(load_annotation(project, first).mask, MASK)
    assert np.array_equal(load_annotation(project, second).mask, MASK[::-1])
    assert len(import_masks(project, [tmp_path / "masks"], "tester").duplicates) == 2


def test_two_different_masks_for_one_scan_are_both_refused(project, tmp_path):
    (scan,) = import_images(project, "scan", save_scans(tmp_path / "in", "a.png")).added
    paths = [save(tmp_path / "x" / "a.png", MASK), save(tmp_path / "y" / "a.png", MASK // 2)]
    assert len(import_masks(project, paths, "tester").skipped) == 2
    assert load_annotation(project, scan).mask is None


def test_a_frames_mask_needs_its_number(project, tmp_path):
    frames = import_images(project, "scan", [save_dicom(tmp_path / "v.dcm", noise(0, (2, 24, 32)))]).added
    result = import_masks(project, [save(tmp_path / name, MASK) for name in ("v.png", "v_002.png")], "tester")
    assert "v_001" in result.skipped[0].reason
    assert [load_annotation(project, frame).mask is not None for frame in frames] == [False, True]


def test_a_full_mask_is_not_taken_for_scribbles(project, tmp_path, oculoop_cli):
    import_images(project, "scan", save_scans(tmp_path / "in", "a.png"))
    printed = oculoop_cli("import", "scribbles", project.folder, save(tmp_path / "a.png", MASK), status=1)
    assert "labels every pixel" in printed.err


def test_labelme_files_beside_their_images(project, tmp_path):
    folder = tmp_path / "in"
    a, b, *_ = import_images(project, "scan", save_scans(folder, "a.png", "b.png", "c.png", "d.png")).added
    cornea = "Cornea ", "polygon", [[3, 2], [13, 2], [13, 7], [3, 7]]
    line = "iris", "linestrip", [[2, 20], [30, 20]]
    patch = base64.b64encode(encode_png(np.full((4, 9), 255, np.uint8))).decode()
    labelme(folder / "a.json", cornea, ("iris", "rectangle", [[28, 13], [20, 10]]), line)
    labelme(folder / "b.json", cornea, ("iris", "mask", [[20, 10], [28, 13]], ("mask", patch)))
    labelme(folder / "c.json", ("lesion", *cornea[1:]))
    labelme(folder / "d.json", cornea, height=48)
    reasons = {file.path.name: file.reason for file in import_masks(project, [folder], "tester").skipped}
    assert np.array_equal(load_annotation(project, a).mask, MASK)
    assert np.array_equal(load_annotation(project, b).mask, MASK)
    assert "labelled lesion" in reasons["c.json"] and "32 x 48" in reasons["d.json"]
    assert reasons["a.png"] == "It is the scan itself."
    import_scribbles(project, [folder / "a.json"], "tester")
    assert load_annotation(project, a).scribbles[[3, 20, 0], 5].tolist() == [1, 2, 255]
