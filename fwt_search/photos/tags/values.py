"""Text, dates and positions as metadata spells them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from fwt_search.photos.metadata import Metadata

_BLANKS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\xa0\ud800-\udfff\ufeff]")
_DATE = re.compile(
    r"(\d{4})(?:[-:/.]?(\d\d?)(?:[-:/.]?(\d\d?))?)?(?:[T\s]+(\d\d?)[:.]?(\d\d)(?:[:.]?(\d\d))?|(?![-:/.]?\d))"
)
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


@dataclass(frozen=True)
class Tags:
    """What one block of EXIF or XMP says."""

    metadata: Metadata
    digitized: datetime | None = None  # For a scan this is not the capture time, so it is the last resort.
    orientation: int | None = None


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


def camera(make: str | None, model: str | None) -> str | None:
    """Many models repeat their maker: `NIKON CORPORATION` and `NIKON D1X` give `NIKON D1X`."""
    if make and model and make.split()[0].lower() not in model.lower():
        return f"{make} {model}"
    return model or make


def moment(texts: Iterable[str]) -> datetime | None:
    """The first valid date, as the clock on the spot showed it. A missing month or day counts as the first."""
    for text in texts:
        if found := _DATE.match(text.strip()):
            year, month, day, hour, minute, second = found.groups()
            try:
                date = datetime(int(year), int(month or 1), int(day or 1))
                # Some phones write the hour after midnight as 24.
                hours = 0 if hour == "24" else int(hour or 0)
                return date.replace(hour=hours, minute=int(minute or 0), second=int(second or 0))
            except ValueError:
                continue
    return None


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


def stars(numbers: Iterable[float]) -> int | None:
    return next((round(number) for number in numbers if -1 <= number <= 5), None)


def orientation(numbers: Iterable[float]) -> int | None:
    return next((int(number) for number in numbers if 1 <= number <= 8), None)
