"""DICOM pixels are converted exactly once, and a header's identity stays out of sight."""

import numpy as np
import pydicom
import pytest
from pydicom import uid

from oculoop.formats.images import UnreadableFile, read_header, read_image
from oculoop.operations.images import list_images, load_pixels
from oculoop.operations.importing import import_images, plan_import
from tests.core.clinic_files import item, noise, save_dicom, save_scans

LOSSLESS = [
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.RLELossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
]
CAPTURE = {"SOPClassUID": uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage}


@pytest.mark.parametrize("syntax", LOSSLESS, ids=lambda syntax: syntax.keyword)
@pytest.mark.parametrize(("top", "dtype"), [(256, np.uint8), (4096, np.uint16)])
def test_each_frame_is_read_exactly(tmp_path, syntax, top, dtype):
    frames = np.sort(noise(0, (3, 40, 64), top, dtype))
    path = save_dicom(tmp_path / "volume", frames, syntax=syntax, **CAPTURE)
    assert read_header(path).frame_count == 3
    assert read_image(path, 2).dtype == dtype
    assert np.array_equal(read_image(path, 2), frames[2])


def test_monochrome1_is_inverted_once_within_its_stored_bits(project, tmp_path):
    frames = np.array([[[0, 95, 4095]]], np.uint16)
    path = save_dicom(
        tmp_path / "a", frames, photometric="MONOCHROME1", bits=12, PresentationLUTShape="INVERSE"
    )
    (image_id,) = import_images(project, "scan", [path]).added
    assert load_pixels(project, image_id).tolist() == read_image(path).tolist() == [[4095, 4000, 0]]


def test_signed_values_keep_their_order(tmp_path):
    path = save_dicom(tmp_path / "a", np.array([[[-2048, 0, 2047]]], np.int16), bits=12)
    assert read_image(path).tolist() == [[0, 2048, 4095]]


def test_ybr_photographs_are_converted_once(tmp_path):
    orange, as_ybr = (
        np.full((1, 16, 16, 3), colour, np.uint8) for colour in ((200, 100, 30), (122, 76, 184))
    )
    jpeg = save_dicom(tmp_path / "jpeg", orange, photometric="RGB", syntax=uid.JPEGBaseline8Bit)
    plain = save_dicom(tmp_path / "plain", as_ybr, photometric="YBR_FULL")
    assert np.allclose(read_image(jpeg), orange[0], atol=3)
    assert np.allclose(read_image(plain), orange[0], atol=3)


def test_patient_eye_and_spacing_come_from_the_header(project, tmp_path):
    def measures(depth_mm, lateral_mm):
        return [item(PixelSpacing=[depth_mm, lateral_mm])]

    shared = item(
        PixelMeasuresSequence=measures(0.004, 0.012), FrameAnatomySequence=[item(FrameLaterality="L")]
    )
    own = [item(), item(PixelMeasuresSequence=measures(0.005, 0.02))]
    groups = {"SharedFunctionalGroupsSequence": [shared], "PerFrameFunctionalGroupsSequence": own}
    save_dicom(tmp_path / "in/a.dcm", noise(0, (2, 8, 8)), Laterality="R", **groups)
    save_dicom(tmp_path / "in/b.dcm", noise(1, (1, 8, 8)), ImageLaterality="R", PixelSpacing=[0, 0])
    save_dicom(tmp_path / "in/c.dcm", noise(2, (1, 8, 8)), PatientID="", PatientName="^")
    import_images(project, "scan", [tmp_path / "in"])
    scans = list_images(project, "scan")
    assert [(s.name, s.frame, s.eye, s.spacing_x_um, s.spacing_y_um, s.grouped) for s in scans] == [
        ("a.dcm", 0, "OS", 12, 4, True),
        ("a.dcm", 1, "OS", 20, 5, True),
        ("b.dcm", 0, "OD", None, None, True),
        ("c.dcm", 0, None, None, None, False),
    ]
    assert scans[0].patient_id == scans[1].patient_id == scans[2].patient_id != scans[3].patient_id
    assert np.array_equal(load_pixels(project, scans[1].id), noise(0, (2, 8, 8))[1])


def test_the_identity_is_stored_only_as_the_key(project, tmp_path, oculoop_cli):
    path = save_dicom(tmp_path / "a.dcm", noise(0, (2, 8, 8)))
    plan = plan_import(project, [path])
    printed = oculoop_cli("import", "scans", project.folder, path)
    assert "INVENTED" not in f"{plan} {printed} {list_images(project, 'scan')}"
    with project.read() as db:
        holders = [line for line in db.connection.iterdump() if "INVENTED" in line]
    assert len(holders) == 1 and '"patients"' in holders[0] and "NAME" not in holders[0]
    oculoop_cli("export", "key", project.folder, "--out", tmp_path / "key.csv")
    assert "anon-0001,INVENTED-7,a_002.dcm," in (tmp_path / "key.csv").read_text()


def test_reports_and_scrambled_or_cut_files_are_skipped_with_reasons(project, tmp_path):
    folder, frames = tmp_path / "in", noise(0, (2, 40, 64))
    save_scans(folder, "good.png")
    save_dicom(folder / "report", frames, SOPClassUID=uid.EncapsulatedPDFStorage, Rows=None, PixelData=None)
    scrambled = pydicom.dcmread(save_dicom(folder / "scrambled", frames, syntax=uid.JPEG2000Lossless))
    streams = pydicom.encaps.generate_frames(scrambled.PixelData, number_of_frames=2)
    scrambled.PixelData = pydicom.encaps.encapsulate([stream[::-1] for stream in streams])
    scrambled.save_as(folder / "scrambled")
    cut = save_dicom(folder / "cut", frames)
    cut.write_bytes(cut.read_bytes()[:-500])
    result = import_images(project, "scan", [folder])
    reasons = {file.path.name: file.reason for file in result.skipped}
    assert len(result.added) == 1 and len(reasons) == 3
    assert "Encapsulated PDF" in reasons["report"]
    assert "scrambled" in reasons["scrambled"]
    assert "cut short" in reasons["cut"]
    assert len(list((project.cache / "thumbnails").iterdir())) == 1


def test_limits_are_read_from_the_header(tmp_path):
    with pytest.raises(UnreadableFile, match="more than 2,048 frames"):
        read_header(save_dicom(tmp_path / "a", noise(0, (2, 8, 8)), NumberOfFrames=2_000_000_000))
    with pytest.raises(UnreadableFile, match="65000 x 65000 pixels"):
        read_image(save_dicom(tmp_path / "b", noise(0, (1, 8, 8)), Rows=65000, Columns=65000))


def test_a_damaged_lossless_jpeg_header_is_refused_and_the_process_lives(tmp_path):
    path = save_dicom(tmp_path / "a", np.sort(noise(0, (1, 40, 64))), syntax=uid.JPEGLosslessSV1)
    whole = path.read_bytes()
    start = whole.index(b"\xff\xd8\xff")
    precision, huffman_table = whole.index(b"\xff\xc3", start) + 4, whole.index(b"\xff\xc4", start)
    for position, value in ((start + 2, 0), (start + 3, 0), (precision, 17), (huffman_table, 17)):
        path.write_bytes(whole[:position] + bytes([value]) + whole[position + 1 :])
        with pytest.raises(UnreadableFile, match="compressed pixels are damaged"):
            read_image(path)
