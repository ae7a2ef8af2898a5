"""Exports give back what went in, say where each mask came from, and replace nothing of the user's."""

import csv
import io

import highdicom
import numpy as np
import pydicom
import pytest
from PIL import Image, ImageColor

from oculoop.colours import class_hex
from oculoop.errors import OculoopError
from oculoop.operations.annotating import add_stroke, load_annotation, set_mask
from oculoop.operations.exporting import (
    export_key,
    export_masks,
    export_overlays,
    export_scribbles,
    export_seg,
)
from oculoop.operations.importing import import_images
from oculoop.operations.label_import import import_masks, import_scribbles
from oculoop.operations.projects import create_project
from oculoop.segmentation.strokes import Stroke
from oculoop.store import files
from tests.core.clinic_files import corner_mask, item, noise, save, save_dicom, save_scans

MASK = corner_mask()


def table(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))


@pytest.fixture
def scans(project, tmp_path):
    """One with a mask, its namesake with strokes, and one with nothing."""
    paths = save_scans(tmp_path / "in", "Roe/OD.png", "Søn/OD.png", "Søn/blank.png")
    masked, scribbled, _ = added = import_images(project, "scan", paths).added
    set_mask(project, masked, MASK, "drawn", "tester")
    for class_id, y in ((1, 5), (2, 12), (0, 20)):
        add_stroke(project, scribbled, Stroke(class_id, ((4, y), (25, y)), 1), "tester")
    return added


def test_masks_and_scribbles_make_the_round_trip(project, scans, tmp_path, oculoop_cli):
    printed = oculoop_cli("export", "masks", project.folder, "--out", tmp_path / "masks")
    assert "1 of 2 are previews" in printed.err and "1 of the 3 scans had nothing" in printed.err
    rows = table(tmp_path / "masks" / "oculoop-masks.csv")
    assert [(row["file"], row["source"]) for row in rows] == [
        ("Roe_OD.png", "drawn"),
        ("Søn_OD.png", "preview"),
    ]
    assert np.array_equal(Image.open(tmp_path / "masks" / "Roe_OD.png"), MASK)
    written = export_scribbles(project, tmp_path / "scribbles").written
    with create_project(tmp_path / "other") as other:
        import_images(other, "scan", [tmp_path / "in"])
        import_masks(other, [tmp_path / "masks"], "tester")
        import_scribbles(other, written, "tester")
        masked, scribbled = (load_annotation(other, scan) for scan in scans[:2])
    assert np.array_equal(masked.mask, MASK) and len(written) == 1
    assert np.array_equal(scribbled.scribbles, load_annotation(project, scans[1]).scribbles)
    assert (masked.mask_origin, scribbled.mask_origin) == ("imported", "accepted")


@pytest.mark.parametrize("export", [export_masks, export_scribbles, export_overlays, export_seg])
def test_pseudonymised_exports_hold_no_names_and_join_by_the_key(project, scans, tmp_path, export):
    result = export(project, tmp_path / "out", pseudonymise=True)
    for path in (path for path in (tmp_path / "out").rglob("*") if path.is_file()):
        assert b"Roe" not in path.read_bytes() and "Søn".encode() not in path.read_bytes()
        assert path.name.startswith(("anon-", "oculoop-"))
    export_key(project, tmp_path / "key.csv")
    real = {row["pseudonymised_image"]: row["image"] for row in table(tmp_path / "key.csv")}
    assert "Søn_OD.png" in {real[row["image"]] for row in table(result.table)}


def test_an_export_replaces_only_an_earlier_export_of_its_kind(project, tmp_path):
    (tmp_path / "m.csv").write_text("image,patient\na,A\n")
    import_images(project, "scan", save_scans(tmp_path / "in", "a.png"), manifest=tmp_path / "m.csv")
    import_masks(project, [save(tmp_path / "masks" / "a.png", MASK)], "tester")
    save(tmp_path / "never imported" / "a.png", MASK // 2)
    assert export_masks(project, tmp_path / "out").written == export_masks(project, tmp_path / "out").written
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.png")}
    for folder in ("in", "masks", "never imported", "out"):
        with pytest.raises(OculoopError, match="would replace"):
            export_overlays(project, tmp_path / folder)
    with pytest.raises(OculoopError, match="would replace"):
        export_key(project, tmp_path / "m.csv")
    for export, place in ((export_masks, project.masks), (export_key, project.database)):
        with pytest.raises(OculoopError, match="project's own store"):
            export(project, place)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.png")} == before


def test_a_damaged_mask_is_reported_and_the_rest_are_written(project, scans, tmp_path, oculoop_cli):
    (digest,) = files.digests(project.masks)
    files.content_path(project.masks, digest).write_bytes(b"")
    printed = oculoop_cli("export", "masks", project.folder, "--out", tmp_path / "out", status=1)
    assert "Roe_OD.png" in printed.err and "damaged" in printed.err
    assert [path.name for path in (tmp_path / "out").glob("*.png")] == ["Søn_OD.png"]


def test_with_nothing_drawn_the_message_says_so(project, tmp_path):
    with pytest.raises(OculoopError, match="No scan has a mask yet"):
        export_masks(project, tmp_path / "out")


def test_an_overlay_has_true_proportions_and_its_colours_in_place(project, tmp_path):
    (tmp_path / "m.csv").write_text("image,spacing_x_um,spacing_y_um\na,10,5\n")
    black = save(tmp_path / "a.png", np.zeros_like(MASK))
    (scan,) = import_images(project, "scan", [black], manifest=tmp_path / "m.csv").added
    set_mask(project, scan, MASK, "drawn", "tester")
    picture = np.array(Image.open(export_overlays(project, tmp_path / "out").written[0]))
    assert picture.shape == (600 + 48, 1600, 3)
    at_centres = picture[12:600:25, 25::50]
    for class_id in (1, 2):
        assert np.allclose(
            at_centres[class_id == MASK], 0.3 * np.array(ImageColor.getrgb(class_hex(class_id))), atol=1
        )
    assert not at_centres[MASK == 0].any()


def read_back(path):
    seg = highdicom.seg.segread(path)
    segments = [
        f.SegmentIdentificationSequence[0].ReferencedSegmentNumber
        for f in seg.PerFrameFunctionalGroupsSequence
    ]
    return seg, np.tensordot(segments, seg.pixel_array, 1)


@pytest.mark.parametrize("placed", [True, False])
def test_a_radial_frames_segmentation_reads_back(project, tmp_path, placed):
    def radial(cosine, sine):
        return item(
            PlanePositionSequence=[item(ImagePositionPatient=[-cosine, 0, -sine])],
            PlaneOrientationSequence=[item(ImageOrientationPatient=[cosine, 0, sine, 0, 1, 0])],
        )

    path = save_dicom(
        tmp_path / "radial.dcm",
        noise(0, (3, 24, 32)),
        SpecificCharacterSet="ISO_IR 100",
        PatientName="INVENTED^SØREN",
        ImageLaterality="L",
        FrameOfReferenceUID="1.2.3",
        SharedFunctionalGroupsSequence=[item(PixelMeasuresSequence=[item(PixelSpacing=[0.004, 0.012])])],
        PerFrameFunctionalGroupsSequence=[
            radial(*a) if placed else item() for a in ((1, 0), (0.6, 0.8), (0, 1))
        ],
    )
    set_mask(project, import_images(project, "scan", [path]).added[1], MASK, "accepted", "tester")
    result = export_seg(project, tmp_path / "out")
    assert [path.name for path in result.written] == ["radial_002.dcm"]
    assert "patient's name" in result.notes[-1]
    assert "INVENTED" not in result.table.read_text()
    seg, labels = read_back(result.written[0])
    assert np.array_equal(labels, MASK)
    assert (seg.PatientName, seg.ImageLaterality) == ("INVENTED^SØREN", "L")
    assert [s.SegmentedPropertyTypeCodeSequence[0].CodeValue for s in seg.SegmentSequence] == [
        "28726007",
        "41296002",
    ]
    assert seg.SegmentSequence[0].SegmentAlgorithmType == "SEMIAUTOMATIC"
    shared = seg.SharedFunctionalGroupsSequence[0]
    assert shared.PixelMeasuresSequence[0].PixelSpacing == [0.004, 0.012]
    if placed:
        assert shared.PlaneOrientationSequence[0].ImageOrientationPatient == [0.6, 0, 0.8, 0, 1, 0]
    source = seg.PerFrameFunctionalGroupsSequence[0].DerivationImageSequence[0].SourceImageSequence[0]
    assert (source.ReferencedSOPInstanceUID, source.ReferencedFrameNumber) == (
        pydicom.dcmread(path).SOPInstanceUID,
        2,
    )


def test_a_png_scan_gets_a_dicom_copy_for_its_segmentation(project, scans, tmp_path):
    export_seg(project, tmp_path / "out")
    seg, labels = read_back(export_seg(project, tmp_path / "out").written[0])
    copy = pydicom.dcmread(tmp_path / "out" / "images" / "Roe_OD.dcm")
    assert np.array_equal(labels, MASK) and np.array_equal(copy.pixel_array, noise(0))
    assert seg.get_source_image_uids() == [
        (copy.StudyInstanceUID, copy.SeriesInstanceUID, copy.SOPInstanceUID)
    ]
    assert seg.PatientID.startswith("anon-")
