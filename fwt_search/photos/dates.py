"""When a photo was taken: what each source says, and which of them to believe."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from enum import IntEnum, auto

_DATE = re.compile(
    r"(\d{4})(?:[-:/.]?(\d\d?)(?:[-:/.]?(\d\d?))?)?(?:[T\s]+(\d\d?)[:.]?(\d\d)(?:[:.]?(\d\d))?|(?![-:/.]?\d))"
)
_EPOCH = datetime(1970, 1, 1)
# Zero on the clocks of Unix, Windows, Excel and QuickTime, and what some Android cameras write for every photo.
_ZEROS = (_EPOCH, datetime.min, datetime(1601, 1, 1), datetime(1899, 12, 30), datetime(1904, 1, 1))
_ANDROID = datetime(2002, 12, 8, 12)
# Cameras with a flat battery start here. People give these dates to scans too, so they count only in EXIF.
_RESETS = (datetime(1980, 1, 1), datetime(2000, 1, 1))
_WIDEST_ZONE = timedelta(hours=14, minutes=1)
_ZONE_STEP_SECONDS, _SLACK_SECONDS = 900, 60


class Kind(IntEnum):
    """What a date is the date of, the most trusted first."""

    SIDECAR = auto()  # The capture time in an XMP sidecar, where editors put a correction.
    TAKEOUT = auto()  # Only where it differs from all that Google could read, since then the user has set it.
    ORIGINAL = auto()
    DIGITIZED = auto()  # For a scan or an export this is not the capture time.
    NAME = auto()
    RECORDED = auto()  # When a video's file was made, which may be the end of the recording.
    GPS = auto()
    MODIFIED = auto()
    UPLOADED = auto()


@dataclass(frozen=True)
class Date:
    moment: datetime
    precision: str  # "year", "month", "day" or "time". The rest of `moment` is the start of that period.
    kind: Kind
    source: str  # As the user is told.
    is_utc: bool = False  # Otherwise it is what a clock on the spot showed.


def parse_date(texts: Iterable[str], kind: Kind, source: str) -> tuple[Date, ...]:
    """The first valid date, if any, to the precision that it has. A month or a day of 00 is unknown."""
    for text in texts:
        if not (found := _DATE.match(text.strip())):
            continue
        year, month, day, hour, minute, second = (int(part or 0) for part in found.groups())
        precision = "year" if not month else "month" if not day else "day"
        try:
            moment = datetime(year, month or 1, (month and day) or 1)
        except ValueError:
            continue
        if precision == "day" and found[4] and hour <= 24 and minute < 60 and second < 60:
            # Some phones write the hour after midnight as 24.
            moment, precision = moment.replace(hour=hour % 24, minute=minute, second=second), "time"
        return (Date(moment, precision, kind, source),)
    return ()


def unix_date(seconds: float, kind: Kind, source: str) -> Date:
    return Date(_EPOCH + timedelta(seconds=int(seconds)), "time", kind, source, is_utc=True)


def best_date(dates: Sequence[Date], lat: float | None, lon: float | None) -> Date | None:
    """Among dates of one kind the first wins."""
    placeholders = [date for date in dates if _is_placeholder(date)]
    real = [date for date in dates if not any(_agree(date, other) for other in placeholders)]
    ranked = sorted(real, key=lambda date: _standing(date, real))
    if not ranked:
        return None
    best = ranked[0]
    if best.precision in ("day", "time") and best.moment.time() == time.min and not best.is_utc:
        # Editors often write only the day, and then another source may have the time of that day.
        timed = (x for x in ranked if x.kind <= Kind.NAME and not x.is_utc and x.moment.time() != time.min)
        best = next((x for x in timed if x.moment.date() == best.moment.date()), best)
    return _local(best, lat, lon) if best.is_utc else best


def _is_placeholder(date: Date) -> bool:
    if date.precision in ("year", "month"):
        return False
    is_reset = date.source.startswith("EXIF") and date.moment in _RESETS
    is_zero = any(date.moment.date() == zero.date() for zero in _ZEROS) or _is_zone(date.moment - _EPOCH)
    return is_reset or is_zero or date.moment == _ANDROID


def _standing(date: Date, dates: Sequence[Date]) -> Kind:
    """A time in UTC gives way to the local time that it was made from."""
    if date.kind == Kind.TAKEOUT and any(_agree(date, x) for x in dates if x.kind not in (Kind.TAKEOUT, Kind.SIDECAR)):
        return Kind.UPLOADED
    modified = (x.moment for x in dates if x.kind == Kind.MODIFIED)
    if date.kind == Kind.GPS and any(abs(moment - date.moment) < timedelta(days=1) for moment in modified):
        return Kind.UPLOADED
    return date.kind


def _agree(date: Date, other: Date) -> bool:
    """Whether the first may be a copy of the second."""
    if date.is_utc and date.precision == "time":
        return _is_zone(date.moment - other.moment)
    return (date.moment, date.precision) == (other.moment, other.precision)


def is_same_moment(local: datetime, utc: datetime) -> bool:
    """In some zone, and give or take a minute."""
    return _is_zone(local - utc)


def _is_zone(difference: timedelta) -> bool:
    beyond_step = (difference.total_seconds() + _SLACK_SECONDS) % _ZONE_STEP_SECONDS
    return abs(difference) <= _WIDEST_ZONE and beyond_step <= 2 * _SLACK_SECONDS


def _local(date: Date, lat: float | None, lon: float | None) -> Date:
    import tzfpy
    from dateutil.tz import gettz

    name = "" if lat is None or lon is None else tzfpy.get_tz(lon, lat)
    # Without a name `gettz` gives this machine's zone, and at the ends of the calendar there is no room to shift.
    if not (name and date.precision == "time" and 1 < date.moment.year < 9999 and (zone := gettz(name))):
        return replace(date, source=f"{date.source} (UTC)")
    return replace(date, moment=date.moment.replace(tzinfo=UTC).astimezone(zone).replace(tzinfo=None), is_utc=False)
