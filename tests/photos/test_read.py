import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from PIL.ExifTags import Base as Tag

from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.photos.containers import split
from fwt_search.photos.containers.progressive import without_detail
from fwt_search.photos.read import read_image, read_photo
from fwt_search.photos.walk import PhotoFile, photo_file

pytestmark = pytest.mark.filterwarnings("error")

WITH_METADATA = ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"]
FORMATS = [*WITH_METADATA, "GIF", "BMP"]


def quarters(image):
    levels = np.asarray(image, float)
    return levels[np.ix_([image.height // 4, image.height * 3 // 4], [image.width // 4, image.width * 3 // 4])]


def assert_shows(image, expected, tolerance=30):
    assert image.mode == "RGB"
    np.testing.assert_allclose(quarters(image), quarters(expected), atol=tolerance)


def noise(width, height):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


@pytest.mark.parametrize("format", FORMATS)
def test_content_picks_the_decoder(format, make, tree):
    photo = read_photo(photo_file(tree(files={"a.jpg": make.encoded(format)}) / "a.jpg"))
    assert (photo.metadata.width, photo.metadata.height, photo.problems) == (96, 64, ())
    assert_shows(photo.decode(224), make.picture())


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", WITH_METADATA)
def test_pictures_are_turned_upright_once(format, orientation, make):
    stored = make.picture()
    stored.info["exif"] = make.exif(Orientation=orientation)
    expected = ImageOps.exif_transpose(stored)
    photo = read_image(make.encoded(format, exif=stored.info["exif"]))
    assert (photo.metadata.width, photo.metadata.height) == photo.decode(224).size == expected.size
    assert_shows(photo.decode(224), expected)


@pytest.mark.parametrize("format", WITH_METADATA)
def test_fingerprint_follows_the_picture_and_not_the_metadata(format, make):
    def fingerprint(image=None, **tags):
        photo = read_image(make.encoded(format, image, exif=make.exif(**tags)))
        assert photo.metadata.caption == tags["ImageDescription"]
        return photo.fingerprint

    original = fingerprint(ImageDescription="Before")
    assert len(original) == 16
    assert fingerprint(ImageDescription="A much longer caption", Artist="Ann") == original
    assert fingerprint(ImageDescription="Before", Orientation=3) != original
    assert fingerprint(ImageOps.mirror(make.picture()), ImageDescription="Before") != original


def test_bytes_after_the_end_marker_count(make):
    assert read_image(make.encoded()).fingerprint != read_image(make.encoded() + b"video").fingerprint


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_large_pictures_are_reduced_but_not_below_the_size(format, make):
    decoded = read_image(make.encoded(format, make.picture(1500, 1000))).decode(100)
    assert 100 <= decoded.height <= 250
    assert_shows(decoded, make.picture())


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_pillows_process_wide_limit_does_not_apply(format, make, monkeypatch):
    data = make.encoded(format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert read_image(data).decode(224).size == (96, 64)


def test_too_many_pixels_are_refused_before_decoding(make):
    data = make.encoded("PNG")
    header = png_chunk(b"IHDR", struct.pack(">II", 30000, 30000) + data[24:29])
    with pytest.raises(UnreadablePhotoError, match="30000×30000 pixels is over the limit"):
        read_image(data[:8] + header + data[33:])


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_sixteen_bit_grey_is_scaled(format, make):
    deep = Image.fromarray(np.full((8, 8), 100 * 257, np.uint16))
    assert read_image(make.encoded(format, deep)).decode(8).getpixel((0, 0)) == (100, 100, 100)


@pytest.mark.parametrize(("mode", "format"), [("RGBA", "PNG"), ("LA", "PNG"), ("RGBA", "GIF"), ("RGBA", "WEBP")])
def test_transparency_becomes_white(mode, format, make):
    image = Image.new("RGBA", (64, 64), (0, 0, 0, 0))
    image.paste((0, 0, 0, 255), (0, 0, 32, 64))
    decoded = read_image(make.encoded(format, image.convert(mode))).decode(8)
    np.testing.assert_allclose(quarters(decoded)[0], [[0] * 3, [255] * 3], atol=5)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"icc_profile": b"not a profile"}])
def test_cmyk(options, make):
    assert_shows(read_image(make.encoded("JPEG", make.picture().convert("CMYK"), **options)).decode(64), make.picture())


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_colour_profiles_are_applied(format, make):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    assert ImageCms.getProfileDescription(io.BytesIO(swapped)).startswith("sRGB")  # The name is not to be trusted.
    expected = Image.merge("RGB", make.picture().split()[::-1])
    assert_shows(read_image(make.encoded(format, icc_profile=swapped)).decode(64), expected)


@pytest.mark.parametrize("restarts", [0, 1])
@pytest.mark.parametrize(("mode", "subsampling"), [("RGB", 0), ("RGB", 1), ("RGB", 2), ("L", 0), ("CMYK", 0)])
def test_a_progressive_jpeg_gives_the_same_eighth_from_fewer_scans(mode, subsampling, restarts, make):
    # Over 16,384 blocks, which one code of the blank scans stands for.
    image = noise(301, 123).resize((1501, 811)).convert(mode)
    data = make.encoded("JPEG", image, progressive=True, subsampling=subsampling, restart_marker_rows=restarts)
    assert len(without_detail(data)) < len(data) * 0.7
    for size in (101, 102):  # The largest size that gets an eighth, and the smallest that does not.
        expected = Image.open(io.BytesIO(data))
        expected.draft(None, (size, size))
        assert read_image(data).decode(size).tobytes() == expected.convert("RGB").tobytes()


def test_a_progressive_jpeg_is_kept_if_its_first_scan_is_whole(make):
    data = make.encoded("JPEG", make.picture(256, 256), progressive=True)
    first = data.index(b"\xff\xda")
    second = data.index(b"\xff\xc4", first)
    for end in range(second, len(data), 7):
        assert_shows(read_image(data[:end]).decode(32), make.picture())
    with pytest.raises(UnreadablePhotoError, match="cut short"):
        read_image(data[: (first + second) // 2]).decode(32)


@pytest.mark.parametrize("orientation", [1, 3, 6, 7])
def test_a_heifs_size_is_that_of_its_primary_picture(orientation, make):
    heif = pytest.importorskip("pillow_heif").from_pillow(make.picture(64, 64))
    heif.add_from_pillow(make.picture(192, 128))
    heif.save(file := io.BytesIO(), primary_index=1, exif=make.exif(Orientation=orientation))
    expected = (128, 192) if orientation > 4 else (192, 128)
    assert split(file.getvalue()).size == read_image(file.getvalue()).decode(224).size == expected


def test_a_damaged_table_of_items_is_reported(make):
    data = bytearray(make.encoded("HEIF"))
    data[data.index(b"iloc") + 8] = 0xFF
    assert split(bytes(data)).problems == ["HEIF: the table of items is damaged"]


def test_a_cropped_heif_has_the_size_of_the_crop(make):
    photo = read_image(make.encoded("HEIF", make.picture(29, 51)))  # The encoder pads it, and notes the crop.
    assert (photo.metadata.width, photo.metadata.height) == photo.decode(224).size == (29, 51)


def test_a_stale_exif_thumbnail_is_not_shown(make):
    data = make.encoded("JPEG", ImageOps.mirror(make.picture(960, 640)))
    old = make.encoded("JPEG", make.picture(384, 256))
    directories = struct.pack("<IHIH HHII HHII I", 8, 0, 14, 2, 0x201, 4, 1, 44, 0x202, 4, 1, len(old), 0)
    data = make.with_segment(data, 0xE1, b"Exif\0\0II*\0" + directories + old)
    assert_shows(read_image(data).decode(64), ImageOps.mirror(make.picture()))


def test_a_jpeg_may_lack_its_end_but_not_half_its_picture(make):
    data = make.encoded("JPEG", noise(128, 128))
    assert read_image(data[:-2]).decode(128).tobytes() == read_image(data).decode(128).tobytes()
    with pytest.raises(UnreadablePhotoError, match="cut short"):
        read_image(data[: len(data) // 2]).decode(128)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF"])
def test_broken_exif_is_reported_and_the_picture_is_kept(format, make):
    data = make.encoded(format, exif=make.exif(Artist="Ann"))
    photo = read_image(data.replace(b"MM\0*\0\0\0\x08", b"MM\0*\0\xff\0\x08"))
    assert photo.problems == ("EXIF: a directory lies outside the data",)
    assert_shows(photo.decode(64), make.picture())


def test_a_tiff_with_a_broken_exif_pointer_is_kept(make):
    data = bytearray(make.encoded("TIFF", exif=make.exif("2020:01:01 00:00:00", Artist="Ann")))
    pointer = data.index(struct.pack("<HHI", 0x8769, 4, 1)) + 8
    data[pointer : pointer + 4] = b"\xff\xff\xff\x0f"
    photo = read_image(bytes(data))
    assert (photo.metadata.creator, len(photo.problems)) == ("Ann", 1)
    assert_shows(photo.decode(64), make.picture())


def test_png_metadata_after_the_pixels_and_past_the_limit(make):
    text = PngImagePlugin.PngInfo()
    text.add_text("Description", "A note", zip=True)
    data = make.encoded("PNG", pnginfo=text)
    xmp = png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + make.xmp(dc_subject=["late"]))
    huge = png_chunk(b"zTXt", b"Title\0\0" + zlib.compress(bytes(17 * 2**20), 1))
    photo = read_image(data[:-12] + xmp + huge + data[-12:])
    assert (photo.metadata.keywords, photo.metadata.page_text) == (("late",), ("A note",))
    assert photo.problems == ("PNG zTXt: more than 16 MB of metadata",)
    assert_shows(photo.decode(64), make.picture())


@pytest.mark.parametrize("name", ["a.dng", "a.tif"])
def test_raw_is_developed(name, make, tree):
    pytest.importorskip("rawpy")
    photo = read_photo(photo_file(tree(files={name: make.dng(Orientation=6)}) / name))
    assert (photo.metadata.width, photo.metadata.height, photo.metadata.camera) == (64, 96, "Test Sensor")
    assert_shows(photo.decode(32), make.picture().transpose(Image.Transpose.ROTATE_270), tolerance=60)
    assert photo.fingerprint == read_image(make.dng(Orientation=6, Artist="Ann")).fingerprint


@pytest.mark.parametrize(("module", "advice"), [("rawpy", "pip install rawpy"), ("pillow_heif", "pillow-heif")])
def test_a_missing_decoder_is_named_and_retried(module, advice, make, monkeypatch):
    data = make.dng() if module == "rawpy" else b"\0\0\0\x10ftypheic\0\0\0\0"
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UnreadablePhotoError, match=advice) as raised:
        read_image(data)
    assert raised.value.retry


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "empty"), (b"<html>", "not an image"), (b"\xff\xd8\xff\xe0\0", "ends before")]
)
def test_what_is_not_a_picture_is_not_retried(content, message, tree):
    with pytest.raises(UnreadablePhotoError, match=message) as raised:
        read_photo(photo_file(tree(files={"a.jpg": content}) / "a.jpg"))
    assert not raised.value.retry


@pytest.mark.parametrize("kind", ["TIFF", "WEBP", "RAW"])
def test_damage_is_called_damage(kind, make):
    if kind == "RAW":
        pytest.importorskip("rawpy")
    data = make.dng() if kind == "RAW" else make.encoded(kind, noise(64, 64), compression="tiff_lzw")
    with pytest.raises(UnreadablePhotoError, match="damaged or cut short"):
        read_image(data[:100] + b"\xff" * 100 + data[200:] if kind == "TIFF" else data[:-1000]).decode(64)


def test_a_read_error_is_retried(tmp_path):
    with pytest.raises(UnreadablePhotoError) as raised:
        read_photo(PhotoFile(str(tmp_path / "gone.jpg"), 1, 1))
    assert raised.value.retry


def test_photos_without_files(make):
    picture = make.picture()
    pixels = np.asarray(picture)
    same = [read_image(source) for source in (picture, pixels, pixels / 255, pixels.astype(np.uint16) * 257)]
    assert len({photo.fingerprint for photo in same}) == 1
    for photo in [*same, read_image(io.BytesIO(make.encoded()))]:
        assert_shows(photo.decode(64), picture)
    turned = read_image(Image.open(io.BytesIO(make.encoded(exif=make.exif(Orientation=6, Artist="Ann")))))
    assert (turned.decode(64).size, turned.metadata.creator) == ((64, 96), "Ann")
    with pytest.raises(UnreadablePhotoError, match="shape"):
        read_image(np.zeros((3, 64, 96)))


@pytest.mark.parametrize("format", FORMATS)
def test_a_damaged_file_is_read_or_refused(format, make):
    options = {"exif": make.exif("2020:01:01 00:00:00", Artist="Ann"), "xmp": make.xmp(dc_subject=["a"])}
    intact = make.encoded(format, make.picture(16, 16), **options)
    positions = st.integers(0, len(intact) - 1)

    @settings(max_examples=40)
    @given(st.dictionaries(positions, st.integers(0, 255), max_size=3), st.none() | positions)
    def check(changes, end):
        damaged = bytes(changes.get(position, byte) for position, byte in enumerate(intact))[:end]
        try:
            photo = read_image(damaged)
            if photo.metadata.width * photo.metadata.height < 10**6:
                assert photo.decode(16).mode == "RGB"
        except UnreadablePhotoError as error:
            assert str(error) and "\n" not in str(error)

    check()


@pytest.mark.parametrize("options", [{"big_tiff": True}, {"compression": "tiff_lzw"}, {"compression": "jpeg"}])
def test_kinds_of_tiff(options, make):
    photo = read_image(make.encoded("TIFF", description="A scan", **options))
    assert photo.metadata.caption == "A scan"
    assert_shows(photo.decode(64), make.picture())


@pytest.mark.skipif(sys.platform == "win32", reason="libtiff cannot be reached there")
def test_damaged_tiffs_print_nothing(make, tree):
    def with_entry(data, tag, count, value):
        at = data.index(struct.pack("<HH", tag, 3)) + 4
        return data[:at] + struct.pack("<II", count, value) + data[at + 8 :]

    plain, packed = make.encoded("TIFF"), make.encoded("TIFF", noise(64, 64), compression="tiff_lzw")
    files = {
        "data.tif": packed[:100] + b"\xff" * 100 + packed[200:],
        "channels.tif": with_entry(plain, Tag.SamplesPerPixel, 1, 99),
        "outside.tif": with_entry(plain, Tag.BitsPerSample, 3, 2**30),
        "repeated.tif": with_entry(plain, Tag.Compression, 2, 0x10001),
    }
    program = """if True:
        import pathlib, fwt_search.photos.read as photos
        for path in sorted(pathlib.Path().glob("*.tif")):
            try:
                print(path, photos.read_image(path.read_bytes()).decode(64).size)
            except photos.UnreadablePhotoError:
                pass
    """
    # In this process pytest would catch the warnings and the log.
    run = subprocess.run([sys.executable, "-c", program], cwd=tree(files=files), capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("repeated.tif (96, 64)\n", "")
