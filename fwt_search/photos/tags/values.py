"""Text, ratings and positions as metadata spells them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

from fwt_search.photos.dates import Date
from fwt_search.photos.metadata import Metadata, merge

_BLANKS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\xa0\ud800-\udfff\ufeff]")
_BOILERPLATE = re.compile(
    r"""
    (?: (?:olympus|(?:konica\ )?minolta|sanyo|samsung|kodak|exakta|ge|vivitar)\ )? digital\ (?:still\ )?camera
    | sony\ dsc | samsung(?:\ csc|\ camera\ pictures|\ digimax.*|\ techwin.*)? | <(?:samsung|digimax|kenox|vluu).*>
    | default | untitled | exif_jpeg\w* | lavc[\d.]+ | dcim[\\/]\d{3}\S* | created\ with\ (?:the\ )?gimp.*
    | lead\ technologies.* | processed\ with\ vsco.* | maker:.*date:.* | (?:intel\(r\)\ )?jpeg\ library.*
    | dav | cof | sdr | r?hdr(?:pl)? | mde | fbt | ptr | edf | nor | oznor\w* | ozedf | bty | btm | smart
    """,
    re.IGNORECASE | re.VERBOSE,
)
# What encoders, editors and phones leave in a comment: their names, settings and serial numbers.
_MACHINE_COMMENT = re.compile(
    r"""
    ^(?: creator: | file\ (?:written|source) | (?:created|generated|compressed|optimi[sz]ed|processed|converted|edited
        |made|encoded|resized)\ (?:by|with|using) | applemark | handmade\ software | acd\ systems | u-?lead | lavc
        | jpeg\ encoder | software: | user\ ?comments?$ | binary\ comment | ascii | [<{\[] )
    | \w\ ?= | (?:\w:\ ?[-\d(][^;]{0,40};[^:]{0,40}){2} | [\da-f]{16} | ^(?=\S*\d)[!-~]+$ | \ufffd
    """,
    re.IGNORECASE | re.VERBOSE,
)
_WORD = re.compile(r"[^\W\d_]{2}")


@dataclass(frozen=True)
class Tags:
    """What one or more blocks and sidecars say."""

    metadata: Metadata
    dates: tuple[Date, ...] = ()
    orientation: int | None = None
    guesses: frozenset[str] = frozenset()  # Ours, which an editor has made into flat keywords.
    has_sidecar_list: bool = False  # Whether the keywords are a sidecar's.
    trashed: bool = False
    cues: tuple[tuple[float, str], ...] = ()  # Of subtitles, with the second at which each begins.


def united(*sources: Tags) -> Tags:
    """As `merge`. The orientation and the rest are the first one's."""
    return replace(
        sources[0],
        metadata=merge(*(tags.metadata for tags in sources)),
        dates=tuple(date for tags in sources for date in tags.dates),
        has_sidecar_list=any(tags.has_sidecar_list for tags in sources),
    )


def with_keywords(tags: Tags, lists: Metadata) -> Tags:
    return replace(tags, metadata=replace(tags.metadata, keywords=lists.keywords, hierarchical=lists.hierarchical))


def field_text(value: bytes) -> str:
    """Embedded text, which the Metadata Working Group says to read as UTF-8 if it is valid, whatever its marker."""
    try:
        return value.decode()
    except UnicodeDecodeError as error:
        # A field with a length limit may be cut in the middle of a character.
        whole = value[: error.start]
        is_cut = error.reason == "unexpected end of data" and not whole.isascii()
        return whole.decode() if is_cut else value.decode("cp1252", "replace")


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", _BLANKS.sub(" ", text.replace("\r\n", "\n"))).strip()


def distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(clean, texts))))


def first(texts: Iterable[str]) -> str | None:
    return next(iter(distinct(texts)), None)


def comma_separated(names: Iterable[str]) -> str | None:
    return ", ".join(distinct(names)) or None


def prose(texts: Iterable[str]) -> str | None:
    """The first title or caption that was not written by a camera or an editor."""
    return next((text for text in distinct(texts) if not _BOILERPLATE.fullmatch(text)), None)


def is_text(comment: str) -> bool:
    """Programs keep binary data in comments too."""
    return not _BLANKS.search(comment.strip("\0\ufeff").replace("\xa0", " "))


def comments(texts: Iterable[str]) -> tuple[str, ...]:
    """Those that a person may have written."""
    found = (prose([text]) for text in texts if is_text(text))
    return tuple(text for text in found if text and _WORD.search(text) and not _MACHINE_COMMENT.search(text[:500]))


def camera(make: str | None, model: str | None) -> str | None:
    """Many models repeat their maker: `NIKON CORPORATION` and `NIKON D1X` give `NIKON D1X`."""
    if make and model and make.split()[0].lower() not in model.lower():
        return f"{make} {model}"
    return model or make


def degrees(parts: Iterable[float], hemisphere: str) -> float:
    """Degrees, minutes and seconds as signed degrees; NaN if there are none."""
    sixtieths = [part / unit for unit, part in zip((1, 60, 3600), parts, strict=False)]
    if not sixtieths:
        return math.nan
    # Seconds of 0/0 are merely unused.
    total = sixtieths[0] + sum(part for part in sixtieths[1:] if not math.isnan(part))
    return -abs(total) if hemisphere.upper() in ("S", "W") else total


def position(lat: float, lon: float) -> tuple[float, float] | tuple[None, None]:
    """Devices without a fix write NaN or 0,0."""
    return (lat, lon) if abs(lat) <= 90 and abs(lon) <= 180 and (lat or lon) else (None, None)


def is_near(one: Iterable[float | None], other: Iterable[float | None], degrees: float) -> bool:
    return all(a is not None and b is not None and abs(a - b) < degrees for a, b in zip(one, other, strict=True))


def stars(numbers: Iterable[float]) -> int | None:
    return next((round(number) for number in numbers if -1 <= number <= 5), None)


def orientation(numbers: Iterable[float]) -> int | None:
    return next((int(number) for number in numbers if 1 <= number <= 8), None)
