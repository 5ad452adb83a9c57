"""Taking image files apart without decoding them."""

from dataclasses import replace

from fwt_search.photos.containers.boxes import split_cr3, split_jp2, split_jxl
from fwt_search.photos.containers.gif import split_gif
from fwt_search.photos.containers.heif import split_heif
from fwt_search.photos.containers.jpeg import split_jpeg
from fwt_search.photos.containers.parts import Parts
from fwt_search.photos.containers.png import split_png
from fwt_search.photos.containers.psd import split_psd
from fwt_search.photos.containers.sliceable import Sliceable
from fwt_search.photos.containers.tiff import split_tiff
from fwt_search.photos.containers.video import split_video
from fwt_search.photos.containers.webp import split_webp
from fwt_search.photos.problems import reported

HEAD_LENGTH = 64
_HEIF_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}
_SIGNATURES = {
    "JPEG": (b"\xff\xd8\xff",),
    "PNG": (b"\x89PNG\r\n\x1a\n",),
    "GIF": (b"GIF87a", b"GIF89a"),
    "BMP": (b"BM",),
    "JXL": (b"\xff\x0a", b"\0\0\0\x0cJXL "),
    "JPEG2000": (b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  "),
    "PSD": (b"8BPS",),
    "TIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "TIFF-like RAW": (b"IIRO", b"IIRS", b"MMOR", b"IIU\0"),  # Olympus and Panasonic.
    "RAF": (b"FUJIFILMCCD-RAW",),
}


def identify(head: bytes) -> str | None:
    """The kind of container that starts with these `HEAD_LENGTH` bytes."""
    if head[4:8] == b"ftyp":
        brands = {head[at : at + 4] for at in range(8, min(int.from_bytes(head[:4]), len(head)), 4)}
        if b"crx " in brands:
            return "CR3"
        return "AVIF" if brands & {b"avif", b"avis"} else "HEIF" if brands & _HEIF_BRANDS else None
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return "WEBP"
    return next((kind for kind, signatures in _SIGNATURES.items() if head.startswith(signatures)), None)


def split(data: Sliceable, *, named_raw: bool = False) -> Parts:
    """Raises ValueError or struct.error if the file is too damaged to find its picture."""
    match kind := identify(data[:HEAD_LENGTH]):
        case "JPEG":
            return split_jpeg(data)
        case "PNG":
            return split_png(data)
        case "WEBP":
            return split_webp(data)
        case "GIF":
            return split_gif(data)
        case "BMP":
            return Parts("BMP")
        case "HEIF" | "AVIF":
            return split_heif(data, kind)
        case "JXL":
            return split_jxl(data)
        case "JPEG2000":
            return split_jp2(data)
        case "PSD":
            return split_psd(data)
        case "TIFF" | "TIFF-like RAW":
            return split_tiff(data, raw=named_raw or kind != "TIFF")
        case "CR3":
            return split_cr3(data)
        case "RAF":
            return _split_raf(data)
    # The older RAW formats and the videos are too many to list: their decoders decide.
    return Parts("RAW") if named_raw else split_video(data)


def _split_raf(data: Sliceable) -> Parts:
    """Fujifilm keeps the metadata in a JPEG preview."""
    preview, sensor = int.from_bytes(data[84:88]), int.from_bytes(data[100:104])
    parts = Parts("RAW")
    with reported("RAF preview", parts.problems):
        parts = split_jpeg(data, preview)
    picture = slice(sensor if sensor < len(data) else 0, None)
    return replace(parts, format="RAW", picture=[picture], stream=[slice(None)], size=None, icc=b"")
