"""The dates that phones, messengers and people put in file names."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from fwt_search.photos.dates import Date, Kind, parse_date, unix_date

_SOURCE = "file name"
_TIME = r"""
    (?: (?:[-_\sT.]{1,3}|,?\s[^\W\d]{1,3}\s(?:las\s)?)?
        (?P<hour>\d\d|\d(?=\D)) (?P<gap>[-_.:]?) (?P<minute>\d\d) (?P=gap) (?P<second>\d\d) (?:\d{3})?
        (?:\s?(?P<half>[AaPp])\.?[Mm]\b)? )?
    (?!\d)"""
_PATTERNS = [
    re.compile(rf"(?<!\d){day}{_TIME}", re.VERBOSE)
    for day in (
        r"(?P<year>(?:18|19|20)\d\d) (?P<mark>[-_.\ ]) (?P<month>\d\d) (?P=mark) (?P<day>\d\d)",
        # Eight digits may be any number, so they count only in the years of digital cameras.
        r"(?P<year>199\d|20\d\d) (?P<month>\d\d) (?P<day>\d\d)",
        # With the year last, only a day after the 12th shows which is the month.
        r"(?P<day>1[3-9]|[23]\d) (?P<mark>[-_.]) (?P<month>\d\d) (?P=mark) (?P<year>(?:19|20)\d\d)",
        r"(?P<month>\d\d) (?P<mark>[-_.]) (?P<day>1[3-9]|[23]\d) (?P=mark) (?P<year>(?:19|20)\d\d)",
    )
]
_MILLISECONDS = re.compile(r"(?:FB_IMG_|mmexport|wx_camera_|line_)(1\d{12})(?!\d)", re.IGNORECASE)
_RANDOM = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=\d*[a-f]+\d+[a-f])[\da-f]{12,}", re.IGNORECASE)


def date_in_name(name: str) -> tuple[Date, ...]:
    """The first whole date that is not in the future, if any."""
    name = _RANDOM.sub(" ", name)
    dates = [unix_date(int(x) / 1000, Kind.NAME, _SOURCE) for x in _MILLISECONDS.findall(name)]
    for found in sorted((x for pattern in _PATTERNS for x in pattern.finditer(name)), key=re.Match.start):
        text = "{year}-{month}-{day}".format_map(found)
        if found["hour"]:
            hour = int(found["hour"]) % 12 + 12 * (found["half"] in "Pp") if found["half"] else found["hour"]
            text += f" {hour}:{found['minute']}:{found['second']}"
        # Google's camera names its files in UTC.
        dates += [replace(x, is_utc=name.startswith("PXL_")) for x in parse_date([text], Kind.NAME, _SOURCE)]
    latest = datetime.now() + timedelta(days=2)
    return tuple(date for date in dates if date.precision in ("day", "time") and date.moment < latest)[:1]
