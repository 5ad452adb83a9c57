"""The days that a period covers, as `date:` writes it: `2014-10`, `october`, `december-25` or `2014-summer`."""

import re
from bisect import bisect_left
from datetime import date, timedelta
from functools import cache, lru_cache

Span = tuple[date, date]
"""A first and a last day."""

YEARS = range(1826, 2100)
"""From the first photograph on."""
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
SEASONS = ("spring", "summer", "autumn", "winter")

_Rule = tuple[int, int] | str | tuple[str, str, str]
"""A month and a day; a church, for its Easter; or a country, a category and a name in the package `holidays`."""
# The numbers are a holiday's first and last day, counted from the day that its rule gives.
HOLIDAYS: dict[str, tuple[_Rule, int, int]] = {
    "new-year": ((1, 1), -1, 0),
    "new-years-day": ((1, 1), 0, 0),
    "orthodox-christmas": ((1, 7), -1, 0),
    "valentines-day": ((2, 14), 0, 0),
    "st-patricks-day": ((3, 17), 0, 0),
    "halloween": ((10, 31), 0, 0),
    "christmas": ((12, 25), -1, 1),
    "christmas-eve": ((12, 24), 0, 0),
    "christmas-day": ((12, 25), 0, 0),
    "boxing-day": ((12, 26), 0, 0),
    "new-years-eve": ((12, 31), 0, 1),
    "mardi-gras": ("western", -47, -47),
    "good-friday": ("western", -2, -2),
    "easter": ("western", -2, 1),
    "easter-sunday": ("western", 0, 0),
    "easter-monday": ("western", 1, 1),
    "pentecost": ("western", 49, 50),
    "orthodox-easter": ("orthodox", -2, 1),
    "mothers-day": (("US", "unofficial", "Mother's Day"), 0, 0),
    "memorial-day": (("US", "public", "Memorial Day"), -2, 0),
    "fathers-day": (("US", "unofficial", "Father's Day"), 0, 0),
    "labor-day": (("US", "public", "Labor Day"), -2, 0),
    "thanksgiving": (("US", "public", "Thanksgiving"), 0, 3),
    "canadian-thanksgiving": (("CA", "government", "Thanksgiving"), -2, 0),
    "lunar-new-year": (("SG", "public", "Chinese New Year"), -1, 6),
    "mid-autumn-festival": (("TW", "public", "Mid-Autumn"), 0, 0),
    "holi": (("SR", "public", "Holi"), -1, 1),
    "diwali": (("SG", "public", "Diwali"), -2, 2),
    "ramadan": (("SG", "public", "Eid al-Fitr"), -31, -1),
    "eid-al-fitr": (("SG", "public", "Eid al-Fitr"), -1, 2),
    "eid-al-adha": (("SG", "public", "Eid al-Adha"), -1, 3),
    "passover": (("IL", "public", "Pesach"), -1, 7),
    "rosh-hashanah": (("IL", "public", "Rosh Hashanah"), -1, 1),
    "hanukkah": (("IL", "school", "Hanukkah"), -1, 7),
}


def is_yearly(period: str) -> bool:
    """Whether it comes round every year, as `october` and `june..august` do."""
    return period[:1].isalpha() and "-before-" not in period


@lru_cache(maxsize=256)
def spans(period: str, south: bool = False) -> list[Span]:
    """In order, and with the seasons of one hemisphere. Raises ValueError if there is no such period."""
    if parts := re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", period):
        first = date(*(int(part or 1) for part in parts.groups()))
        if parts[2]:
            return [(first, first) if parts[3] else _month(first.year, first.month)]
        return [(first, first.replace(month=12, day=31))]
    if parts := re.fullmatch(r"(\d{4})-(.+)", period):
        found = _in_year(parts[2], int(parts[1]), south)
    elif parts := re.fullmatch(r"([a-z].*)-before-([-\d]+)", period):
        limit = spans(parts[2])[0][0]
        recent = [span for year in range(limit.year - 8, limit.year + 2) for span in _in_year(parts[1], year, south)]
        found = sorted((first, last) for first, last in recent if first <= last < limit)[-1:]
    else:
        names = period.split("..", 1)
        each = [sorted({span for year in YEARS for span in _in_year(name, year, south)}) for name in names]
        firsts, lasts = [first for first, _ in each[0]], [last for _, last in each[-1]]
        pairs = [(first, last) for first in firsts for last in lasts[bisect_left(lasts, first) :][:1]]
        found = [(first, last) for first, last in pairs if (last - first).days < 366] if names[1:] else each[0]
    if not (found := [(first, last) for first, last in found if first <= last]):
        raise ValueError(period)
    return found


def _in_year(name: str, year: int, south: bool) -> list[Span]:
    if name in SEASONS:
        start = (SEASONS.index(name) + 2 * south) % 4 * 3 + 3
        # The season from December to February belongs to both of its years.
        return [(date(x, start, 1), _month(x, start + 2)[1]) for x in ((year - 1, year) if start == 12 else (year,))]
    if name in HOLIDAYS:
        rule, first, last = HOLIDAYS[name]
        return [(day + timedelta(first), day + timedelta(last)) for day in _holidays(rule, year)]
    month, dash, day_text = name.partition("-")
    start_day, last_day = _month(year, MONTHS.index(month) + 1)
    if not dash:
        return [(start_day, last_day)]
    # February 29 of a common year is an empty span, which can still start or end a range.
    one = start_day + timedelta(date(2000, start_day.month, int(day_text)).day - 1)
    return [(one, min(one, last_day))]


def _month(year: int, month: int) -> Span:
    """Month 13 is January of the next year."""
    first = date(year + (month - 1) // 12, (month - 1) % 12 + 1, 1)
    return first, (first + timedelta(31)).replace(day=1) - timedelta(1)


def _holidays(rule: _Rule, year: int) -> list[date]:
    if isinstance(rule, str):
        from dateutil import easter

        return [easter.easter(year, easter.EASTER_WESTERN if rule == "western" else easter.EASTER_ORTHODOX)]
    if len(rule) == 2:
        return [date(year, *rule)]
    return [day for day in _first_days(*rule, year // 10 * 10) if day.year == year] if year in YEARS else []


@cache
def _first_days(country: str, category: str, name: str, decade: int) -> list[date]:
    from holidays import country_holidays

    years = range(decade - 1, decade + 10)  # Hanukkah may run into the next year.
    calendar = country_holidays(country, years=years, categories=category, observed=False, language="en_US")
    days = set(calendar.get_named(name, lookup="startswith"))
    return sorted(day for day in days if day - timedelta(1) not in days)
