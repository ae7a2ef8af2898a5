"""Pictures come out upright and at full depth, whatever way they were saved."""

import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from oculoop.formats.images import UnreadableFile, encode_png, read_header, read_image, to_grey, to_uint8
from oculoop.limits import MAX_FRAMES
from oculoop.operations.images import get_image, load_pixels, thumbnail, thumbnail_path
from oculoop.operations.importing import import_images
from tests.core.clinic_files import noise, save

# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: np.transpose,
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).T,
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("suffix", ["jpg", "tif", "png"])
def test_every_orientation_gives_one_upright_image_record_and_thumbnail(project, tmp_path, suffix):
    upright = np.zeros((400, 800), np.uint8)
    upright[:100, :200] = 255
    for orientation, store in STORED.items():
        exif = Image.Exif()
        exif[274] = orientation
        save(tmp_path / "in" / f"{orientation}.{suffix}", np.ascontiguousarray(store(upright)), exif=exif)
    added = import_images(project, "photo", [tmp_path / "in"]).added
    assert len(added) == 8
    for image_id in added:
        image, small = get_image(project, image_id), thumbnail(project, image_id)
        assert (image.width, image.height) == (800, 400)
        assert np.array_equal(load_pixels(project, image_id) > 127, upright > 0)
        assert small.shape == (96, 192) and small[:20, :40].min() > 200 and small[30:].max() < 40


@pytest.mark.parametrize("shape", [(24, 32), (24, 32, 3)])
@pytest.mark.parametrize("form", ["png", "tif", "big-endian tif"])
def test_sixteen_bits_are_kept(tmp_path, shape, form):
    deep, path = noise(0, shape, 65536, np.uint16), tmp_path / "deep"
    if form == "png":
        path.write_bytes(encode_png(deep))
    else:
        tifffile.imwrite(path, deep, byteorder="<" if form == "tif" else ">")
    assert read_image(path).dtype == np.uint16
    assert np.array_equal(read_image(path), deep)


def test_alpha_palette_and_cmyk_give_the_picture_itself(tmp_path):
    grey, colour = noise(0), noise(1, (24, 32, 3))
    assert np.array_equal(read_image(save(tmp_path / "la.png", np.dstack([grey, noise(2)]))), grey)
    assert np.array_equal(read_image(save(tmp_path / "rgba.png", np.dstack([colour, grey]))), colour)
    assert np.array_equal(read_image(save(tmp_path / "p.bmp", Image.fromarray(grey).convert("P"))), grey)
    orange = Image.new("RGB", (16, 16), (200, 100, 30)).convert("CMYK")
    assert np.allclose(read_image(save(tmp_path / "cmyk.jpg", orange)), (200, 100, 30), atol=3)


def test_fractional_and_signed_tiffs_are_stretched_not_clipped(tmp_path):
    for values in (np.array([[0, 0.25, 1]], np.float32), np.array([[-100, 0, 300]], np.int16)):
        tifffile.imwrite(tmp_path / "a.tif", values)
        assert read_image(tmp_path / "a.tif").tolist() == [[0, 16384, 65535]]


def test_grey_is_the_same_at_any_depth_or_tint():
    grey = noise(0)
    twelve_bits = np.rint(grey * (4095 / 255)).astype(np.uint16)
    tinted = np.rint(grey[..., None] * np.array([1, 0.8, 0.5])).astype(np.uint8)
    for form in (
        grey,
        grey * np.uint16(257),
        twelve_bits,
        grey.astype(np.uint16),
        np.dstack([grey] * 3),
        tinted,
    ):
        assert to_grey(form).dtype == np.float32
        assert np.allclose(to_grey(form), grey / 255, atol=0.006)
    assert np.array_equal(to_uint8(twelve_bits), grey)
    assert not to_grey(np.zeros((2, 2, 3), np.uint8)).any()


def test_tiff_pages_are_frames_but_previews_are_not(tmp_path):
    with tifffile.TiffWriter(tmp_path / "stack.tif") as tiff:
        tiff.write(noise(0))
        tiff.write(noise(1, (6, 8)), subfiletype=1)
        tiff.write(noise(2))
    assert read_header(tmp_path / "stack.tif").frame_count == 2
    assert np.array_equal(read_image(tmp_path / "stack.tif", 1), noise(2))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("height", "cause"), [(2000, "60000 x 2000 pixels"), (50_000, "limit of 100,000,000")]
)
def test_too_many_pixels_are_refused_before_memory_is_spent(tmp_path, height, cause):
    png = bytearray(encode_png(noise(0)))
    png[16:24] = struct.pack(">II", 60_000, height)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "huge.png").write_bytes(png)
    tracemalloc.start()
    with pytest.raises(UnreadableFile, match=cause):
        read_image(tmp_path / "huge.png")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 20e6


def test_too_many_pages_are_refused(tmp_path):
    tifffile.imwrite(tmp_path / "long.tif", np.zeros((MAX_FRAMES + 1, 5, 5), np.uint8))
    with pytest.raises(UnreadableFile, match="more than 2,048 frames"):
        read_header(tmp_path / "long.tif")


@pytest.mark.parametrize("damage", [b"", b"rubbish", None])
def test_a_damaged_or_deleted_thumbnail_is_made_again(project, tmp_path, damage):
    red = cv2.resize(np.array([[[220, 20, 20]]], np.uint8), (40, 30))
    (image_id,) = import_images(project, "photo", [save(tmp_path / "red.png", red)]).added
    first, cached = thumbnail(project, image_id), thumbnail_path(project, image_id)
    cached.unlink() if damage is None else cached.write_bytes(damage)
    assert np.array_equal(thumbnail(project, image_id), first)
    assert np.allclose(first, red, atol=3)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_tiff_in_which_zero_is_white_is_inverted_once(tmp_path, dtype):
    tifffile.imwrite(tmp_path / "a.tif", np.array([[0, 5]], dtype), photometric="miniswhite")
    white = np.iinfo(dtype).max
    assert read_image(tmp_path / "a.tif").tolist() == [[white, white - 5]]


def test_sixteen_bit_grey_with_alpha_keeps_its_depth(tmp_path):
    def chunk(name, body):
        return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))

    header, row = struct.pack(">IIBBBBB", 2, 1, 16, 4, 0, 0, 0), struct.pack(">BHHHH", 0, 300, 9, 65535, 9)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(row)) + chunk(b"IEND", b"")
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    assert np.allclose(to_grey(read_image(tmp_path / "a.png")) * 65535, [[300, 65535]])
