"""Editors' formats, HDR and transparency, each against the picture that was put in."""

import io
import os
import struct

import imagecodecs
import numpy as np
import pytest
import strips
import tifffile
from PIL import Image, ImageCms, ImageEnhance, PngImagePlugin

from fwt_search import Library
from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.photos import bands, colour, photo_bytes
from fwt_search.photos.read import read_image, read_photo
from fwt_search.photos.walk import Walk, photo_file, walk

pytestmark = pytest.mark.filterwarnings("error")

ROWS, COLUMNS = np.indices((45, 70))
RGB = np.stack([COLUMNS * 255 // 69, ROWS * 255 // 44, (ROWS + COLUMNS) * 2], axis=-1).astype(np.uint8)
GREY = RGB[..., :1]
ALPHA = np.select([COLUMNS < 10, COLUMNS < 20], [0, 170], 255).astype(np.uint8)[..., None]
CMYK = np.asarray(Image.fromarray(RGB).convert("CMYK"))
PICTURE = Image.fromarray(RGB)


@pytest.fixture(params=["in memory", "from the file"])
def shown(request, tmp_path, monkeypatch):
    """Decodes in several bands."""
    monkeypatch.setattr(bands, "_BAND_PIXELS", 1000)
    if request.param == "from the file":
        monkeypatch.setattr(photo_bytes, "_LARGEST_KEPT", 0)

    def shown(data, size=64):
        (tmp_path / "a.jpg").write_bytes(data)
        photo = read_photo(photo_file(tmp_path / "a.jpg"))
        assert photo.fingerprint == read_image(data).fingerprint
        return np.asarray(photo.decode(size), int)

    return shown


def assert_close(found, expected, tolerance=2):
    np.testing.assert_allclose(found, np.broadcast_to(expected, (*expected.shape[:2], 3)), atol=tolerance)


def on_white(colours):
    return 255 - (255 - colours) * (ALPHA / 255)


def typed(levels, kind):
    return (levels * (1 / 255 if kind[0] == "f" else np.iinfo(kind).max / 255)).astype(kind)


def tiff(samples, photometric, planar=False, **options):
    samples = np.moveaxis(samples, -1, 0) if planar else samples
    layout = {"planarconfig": "separate" if planar else "contig"} if samples.squeeze().ndim == 3 else {}
    tifffile.imwrite(file := io.BytesIO(), samples.squeeze(), photometric=photometric, **layout, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "options",
    [
        {"rowsperstrip": 7},
        {"byteorder": ">", "planar": True, "rowsperstrip": 7},
        {"compression": "lzw", "predictor": True, "byteorder": ">"},
        {"compression": "zlib", "tile": (16, 32), "planar": True, "bigtiff": True},
    ],
    ids=range(4),
)
@pytest.mark.parametrize("kind", ["u1", "u2", "u4", "f2", "f4", "f8"])
def test_layouts_of_tiff(kind, options, shown):
    for photometric, stored, expected in [
        ("rgb", RGB, RGB),
        ("minisblack", GREY, GREY),
        ("miniswhite", ~GREY, GREY),
        ("separated", CMYK, RGB),
    ]:
        assert_close(shown(tiff(typed(stored, kind), photometric, **options)), expected)
        for extra, colours, result in [
            ("unassalpha", stored, on_white(expected)),
            ("assocalpha", stored * (ALPHA / 255), on_white(expected)),
            ("unspecified", stored, expected),
        ]:
            data = tiff(typed(np.dstack([colours, ALPHA]), kind), photometric, extrasamples=[extra], **options)
            assert_close(shown(data), result, 3)


def test_floats_keep_their_exposure_beside_highlights_and_holes(shown):
    samples = typed(RGB, "f4")
    samples[0, :3] = np.array([40, np.inf, np.nan])[:, None]
    assert_close(shown(tiff(samples, "rgb"))[1:], RGB[1:])
    assert_close(shown(tiff(RGB.astype("f4"), "rgb")), RGB)
    assert shown(tiff(typed(RGB, "f4") / 1000, "rgb")).mean() > 100


def psd(samples, mode, kind="u1", packed=False, big=False, transparent=False, resources=(), palette=b""):
    planes = np.moveaxis(typed(samples, kind).astype(f">{kind}"), -1, 0)
    rows = [row.tobytes() for plane in planes for row in plane]
    if packed:
        rows = [imagecodecs.packbits_encode(row) for row in rows]
        rows.insert(0, np.array([len(row) for row in rows], ">u4" if big else ">u2").tobytes())
    block = b"".join(b"8BIM" + struct.pack(">HHI", x, 0, len(y)) + y + bytes(len(y) % 2) for x, y in resources)
    width = 8 if big else 4
    layers = (2).to_bytes(width) + struct.pack(">h", -1 if transparent else 1)
    header = b"8BPS" + struct.pack(">H6xHIIHH", 1 + big, *planes.shape, 8 * planes.itemsize, mode)
    sections = [len(palette).to_bytes(4), palette, len(block).to_bytes(4), block, len(layers).to_bytes(width), layers]
    return b"".join([header, *sections, int(packed).to_bytes(2), *rows])


@pytest.mark.parametrize("options", [{}, {"packed": True}, {"packed": True, "big": True}], ids=range(3))
@pytest.mark.parametrize("kind", ["u1", "u2", "f4"])
def test_layouts_of_psd(kind, options, shown):
    for mode, stored, expected in [(3, RGB, RGB), (1, GREY, GREY), (4, ~CMYK, RGB)]:
        assert_close(shown(psd(stored, mode, kind, **options)), expected)
        assert_close(shown(psd(np.dstack([stored, ALPHA]), mode, kind, **options)), expected)
        merged = np.dstack([on_white(stored), ALPHA])
        assert_close(shown(psd(merged, mode, kind, transparent=True, **options)), on_white(expected), 3)


def test_psd_agrees_with_pillow(shown):
    indexed = psd(GREY, 2, palette=np.random.default_rng(0).bytes(768))
    for data in (psd(RGB, 3, packed=True), psd(~CMYK, 4), indexed):
        assert_close(shown(data), np.asarray(Image.open(io.BytesIO(data)).convert("RGB")), 0)
    mid_grey_and_red = np.array([[[137, 128, 128], [138, 209, 198]]], np.uint8)
    assert_close(shown(psd(mid_grey_and_red, 9)), np.array([[[128, 128, 128], [255, 0, 0]]]), 12)


def test_psd_has_metadata_and_may_lack_its_picture(make):
    about = [(1060, make.xmp(dc_subject=["heron"])), (1058, make.exif(Artist="Ann")[6:])]
    photo = read_image(psd(RGB, 3, resources=about))
    assert (photo.metadata.keywords, photo.metadata.creator) == (("heron",), "Ann")
    assert photo.fingerprint == read_image(psd(RGB, 3)).fingerprint
    with pytest.raises(UnreadablePhotoError, match="Maximize Compatibility"):
        read_image(psd(RGB, 3, resources=[(1057, b"\0\0\0\1\0")]))
    with pytest.raises(UnreadablePhotoError, match="cut short"):
        read_image(psd(RGB, 3, packed=True)[:-200]).decode(64)


@pytest.mark.parametrize(
    "options", [{}, {"no_jp2": True}, {"num_resolutions": 2}, {"tile_size": (64, 64)}], ids=range(4)
)
def test_jpeg_2000(options, make, shown):
    assert_close(shown(make.encoded("JPEG2000", PICTURE, **options)), RGB)
    for width in (256, 257, 259, 262):
        small = shown(make.encoded("JPEG2000", PICTURE.resize((width, 200)), **options), 20)
        assert 20 <= len(small) <= 100
        assert_close(small, np.asarray(PICTURE.resize(small.shape[1::-1])), 10)


def test_jpeg_2000_may_be_deep_and_have_metadata(make, shown):
    for samples in (RGB, GREY):
        assert_close(
            shown(imagecodecs.jpeg2k_encode(typed(samples, "u2").squeeze(), level=0))[:-1, :-1], samples[:-1, :-1]
        )
    box = b"uuid" + bytes.fromhex("be7acfcb97a942e89c71999491e3afac") + make.xmp(dc_subject=["heron"])
    assert read_image(make.encoded("JPEG2000") + (len(box) + 4).to_bytes(4) + box).metadata.keywords == ("heron",)


def test_editors_files_are_found(tree):
    names = ["a.JP2", "b.j2k", "c.jpf", "d.psd", "e.psb"]
    assert len(list(walk(str(tree(*names)), Walk()))) == len(names)


def test_damaged_files_are_read_or_refused(make, capfd):
    chance = np.random.default_rng(0)
    floats = typed(np.dstack([RGB, ALPHA])[:9, :9], "f4")
    for intact in (
        psd(RGB[:9, :9], 3, packed=True),
        tiff(floats, "rgb"),
        tiff(floats, "rgb", compression="lzw", predictor=True),
        make.encoded("JPEG2000", PICTURE.resize((9, 9))),
    ):
        for _ in range(60):
            damaged = np.frombuffer(intact, np.uint8).copy()
            damaged[chance.integers(0, min(len(intact), 260), 2)] = chance.integers(0, 256, 2)
            try:
                if (photo := read_image(damaged.tobytes())).metadata.width * photo.metadata.height < 10**5:
                    assert photo.decode(8).mode == "RGB"
            except UnreadablePhotoError as error:
                assert not error.retry and "\n" not in str(error)
    assert capfd.readouterr().err == ""


def test_a_blank_first_page_is_passed_over(make, shown):
    def pages(*images):
        return make.encoded("TIFF", images[0].copy(), save_all=True, append_images=[x.copy() for x in images[1:]])

    blank = Image.new("L", (30, 40), 250)
    assert_close(shown(pages(blank, blank, PICTURE, make.picture())), RGB)
    assert_close(shown(pages(PICTURE, make.picture())), RGB)
    assert_close(shown(pages(blank, blank)), np.full((40, 30, 1), 250))
    assert read_image(pages(blank, PICTURE)).fingerprint != read_image(pages(blank, make.picture())).fingerprint


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF"])
def test_an_animation_that_fades_in_shows_its_clearest_frame(format, make, shown):
    first, *rest = (ImageEnhance.Brightness(PICTURE).enhance(share) for share in (0, 0.3, 1, 0.5))
    assert np.abs(shown(make.encoded(format, first, save_all=True, append_images=rest)) - RGB).mean() < 8


@pytest.mark.parametrize("format", ["PNG", "WEBP", "TIFF", "GIF", "AVIF", "HEIF", "JPEG2000"])
@pytest.mark.parametrize(("ink", "backdrop"), [(255, 0), (235, 0), (128, 255), (0, 255)])
def test_a_drawing_is_laid_on_what_shows_it(ink, backdrop, format, make, shown):
    art = Image.new("RGBA", (64, 64), (ink, ink, ink, 0))
    art.paste((ink, ink, ink, 255), (16, 16, 48, 48))
    assert shown(make.encoded(format, art))[[2, 32], 32, 0] == pytest.approx([backdrop, ink], abs=6)


@pytest.mark.parametrize("opacity", [0, 2, 40])
def test_a_picture_that_is_all_but_transparent_is_shown(opacity, make, shown):
    faint = Image.fromarray(np.dstack([RGB, np.full_like(GREY, opacity)]))
    assert_close(shown(make.encoded("PNG", faint)), RGB)


def hdr_signal(transfer, boost=1):
    light = np.where(RGB < 11, RGB / 255 / 12.92, ((RGB / 255 + 0.055) / 1.055) ** 2.4) * boost
    light = light @ np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]).T
    if transfer == 16:
        power = (light * 0.0203) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        luminance = (light * 0.203 @ [0.2627, 0.678, 0.0593])[..., None].clip(1e-9)
        scene = light * 0.203 * luminance ** (-0.2 / 1.2)
        high = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), high)
    return Image.fromarray((signal * 255).round().astype(np.uint8))


def hdr_file(make, format, transfer, boost=1):
    image = hdr_signal(transfer, boost)
    if format == "PNG":
        (chunks := PngImagePlugin.PngInfo()).add(b"cICP", bytes([9, transfer, 0, 1]))
        return make.encoded(format, image, pnginfo=chunks)
    if format == "TIFF":
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        return make.encoded(format, image, icc_profile=profile + b"cicp\0\0\0\0" + bytes([9, transfer, 0, 1]))
    options = {"save_nclx_profile": True, "matrix_coefficients": 6, "chroma": 444} if format == "HEIF" else {}
    data = bytearray(make.encoded(format, image, quality=100, subsampling="4:4:4", **options))
    struct.pack_into(">HH", data, data.index(b"colrnclx") + 8, 9, transfer)
    return bytes(data)


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
@pytest.mark.parametrize("format", ["PNG", "TIFF", "AVIF", "HEIF"])
def test_hdr_has_the_colours_of_its_ordinary_twin(format, transfer, make, shown):
    assert np.abs(shown(hdr_file(make, format, transfer)) - RGB).mean() < 4


def test_hdr_highlights_are_not_clipped(make, shown):
    found = shown(hdr_file(make, "PNG", 16, boost=4))
    assert (found.max(axis=-1) == 255).mean() < 0.1
    assert found[0, 40, 0] < found[0, 50, 0] < found[0, 65, 0]


def test_only_what_was_once_drawn_wrongly_counts_as_adapted(make):
    def art(ink):
        return make.encoded("PNG", Image.fromarray(np.dstack([np.full_like(RGB, ink), ALPHA])))

    ordinary = [art(0), *(make.encoded(format) for format in ("JPEG", "PNG", "TIFF", "HEIF", "GIF", "WEBP", "AVIF"))]
    assert not any(read_image(data).is_adapted(64) for data in ordinary)
    assert all(read_image(data).is_adapted(64) for data in (art(255), hdr_file(make, "AVIF", 16)))


def test_a_picture_that_was_stored_blank_is_decoded_again_and_no_other(tmp_path, monkeypatch):
    art = Image.new("RGBA", (strips.WIDTH, 1), (255, 255, 255, 0))
    art.putpixel((strips.THINGS.index("tiger"), 0), (255, 255, 255, 255))
    strips.paint(tmp_path / "photos" / "other.png", river=0.9)
    art.save(path := tmp_path / "photos" / "art.png")
    with Library(tmp_path / "library", model=(model := strips.StripModel())) as library:
        with monkeypatch.context() as earlier:
            earlier.setattr(colour, "_backdrop", lambda image, alpha: "white")
            library.index(tmp_path / "photos")
        assert library.search("river").total == 2
        with library._store.catalog.transaction() as sql:  # As the upgrade leaves a library of 0.1.0.
            sql.run("UPDATE photos SET signature = 0")
        library.index()
        assert (library.search("river").total, library.search("tiger").total, len(model.encoded)) == (1, 1, 3)
        os.utime(path, (2e9, 2e9))
        library.index()
        assert (library.search("river").total, len(model.encoded)) == (1, 3)
