"""Kinds of file, by lower-case extension. A photo's extension only gets it opened: its content picks the decoder."""

from fwt_index.query import FILE_TYPES, VIDEO_TYPES


def _extensions(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


# What a camera writes beside a RAW file of the same shot.
DEVELOPED = _extensions("jpg jpeg jpe jfif heic heif hif")
RAW = _extensions(" ".join(FILE_TYPES["raw"]))
VIDEOS = _extensions(" ".join(extension for same in VIDEO_TYPES.values() for extension in same))
PHOTOS = VIDEOS | _extensions(" ".join(extension for same in FILE_TYPES.values() for extension in same))
LIVE_CLIPS = _extensions("mov mp4")

MARKDOWN = _extensions("md markdown")
PAGES = MARKDOWN | _extensions("html htm xhtml")
SUBTITLES = _extensions("srt vtt")
SIDECARS = SUBTITLES | _extensions("xmp json txt")
READ = PHOTOS | PAGES | SIDECARS
# Editors' settings, tables and folder furniture: nobody expects these among the results.
NOT_WORTH_COUNTING = _extensions("aae acr csv db dop ini on1 pp3 thm tsv")


def split_extension(name: str) -> tuple[str, str]:
    """The stem as it is, and the extension in lower case with its dot."""
    stem, dot, extension = name.rpartition(".")
    return (stem, dot + extension.lower()) if stem else (name, "")
