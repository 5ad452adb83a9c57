"""Values of the filter `date:`, worked out from the parts of a typed date. Parts that do not fit raise ValueError."""

import re
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from fwt_index.query.dates.periods import MONTHS, SEASONS, YEARS, is_yearly, spans

Values = tuple[str, ...]
"""Alternatives, the earliest first."""

_UNITS = {1: relativedelta(days=1), 2: relativedelta(weeks=1), 3: relativedelta(months=1), 4: relativedelta(years=1)}


def _within(number: int, allowed: range) -> int:
    return allowed[allowed.index(number)]


def year(number: int) -> int:
    return _within(number, YEARS)


def month(in_year: int, number: int) -> str:
    return f"{in_year}-{_within(number, range(1, 13)):02}"


def day(number: int) -> int:
    return _within(number, range(1, 32))


def days_of(month_number: int, *days: int) -> str:
    """`december-25`, or `june-5..june-10`."""
    return "..".join(f"{MONTHS[month_number - 1]}-{number}" for number in sorted(days))


def years(first: int, last: int) -> str:
    """The last may have two digits, as in 2014-15."""
    if last < 100:
        last = _within(first + (last - first) % 100, range(first + 1, first + 50))
    return "..".join(map(str, sorted((first, last))))


def decade(today: date, number: int) -> str:
    """The 1800s and the 1900s are whole centuries."""
    first = _within(_full_year(number, today), range(1800, YEARS.stop, 10))
    return f"{first}..{first + (99 if first in (1800, 1900) else 9)}"


def _full_year(number: int, today: date) -> int:
    return number if number > 99 else today.year - (today.year - number) % 100


def numeric_days(text: str, today: date) -> Values:
    """The days that `2014-10-31`, `20141031` or `03/04/14` can be, the likeliest first."""
    if parts := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text) or re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text):
        return (str(date(year(int(parts[1])), int(parts[2]), int(parts[3]))),)
    # 1.2.10 is a version and 4-4-10 a score.
    if not re.fullmatch(r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d", text):
        raise ValueError(text)
    first, second, number = map(int, re.split("[-/.]", text))
    orders = [order for order in dict.fromkeys([(second, first), (first, second)]) if order[0] <= 12] or [(0, 0)]
    if len(orders) > 1 and "." not in text and _month_comes_first():
        orders.reverse()
    return tuple(str(date(year(_full_year(number, today)), *order)) for order in orders)


def _month_comes_first() -> bool:
    from babel import Locale, UnknownLocaleError, default_locale

    name = default_locale(("LC_ALL", "LC_TIME", "LANG")) or "en"
    try:
        pattern = Locale.parse(name).datetime_skeletons["Md"].pattern
    except UnknownLocaleError:
        return False
    return bool(pattern.find("M") < pattern.find("d"))


def order_note(text: str, today: date) -> str:
    chosen, *others = numeric_days(text, today)
    said = [f"{x.day} {MONTHS[x.month - 1].title()} {x.year}" for x in map(date.fromisoformat, (chosen, *others))]
    return f"{text} was read as {said[0]}; for {said[1]}, write {others[0]}." if others else ""


def length(amount: int, unit: int) -> relativedelta:
    return _UNITS[unit] * amount


def past(today: date, amount: int, unit: int) -> str:
    return f"{today - length(amount, unit)}..{today}"


def ago(today: date, amount: int, unit: int) -> str:
    """The whole day, week, month or year."""
    then = today - length(amount, unit)
    monday = then - timedelta(then.weekday())
    return (str(then), f"{monday}..{monday + timedelta(6)}", str(then)[:7], str(then)[:4])[unit - 1]


def weekend(today: date, days_since_saturday: int) -> Values:
    """The latest one that began at least so many days ago."""
    saturday = today - timedelta(days_since_saturday + (today.weekday() - 5 - days_since_saturday) % 7)
    return (f"{saturday}..{saturday + timedelta(1)}",)


def _dated(name: str, in_year: int) -> str:
    def one(part: str) -> str:
        word, *days = part.split("-")
        numbers = [f"{int(x):02}" for x in (str(MONTHS.index(word) + 1), *days)] if word in MONTHS else [part]
        return "-".join([str(in_year), *numbers])

    return "..".join(map(one, name.split("..")))


def in_years(name: str, stretch: str) -> Values:
    first, final = (year(int(end)) for end in ends((stretch,)))
    if final == first + 1 and (shared := set(spans(_dated(name, first))) & set(spans(_dated(name, final)))):
        return tuple(f"{start}..{stop}" for start, stop in shared)  # Winter 2014/15 is one winter.
    values = tuple(_dated(name, number) for number in range(first, final + 1))
    return tuple(filter(exists, values)) or values


def last(today: date, name: str) -> Values:
    """The latest that is over. If that was this year, people may as well mean the one of last year."""
    exact = f"{name}-before-{today}"
    ended = spans(exact)[0][0].year
    plain = _dated(name, ended)
    value = plain if all(_days(plain, south) == _days(exact, south) for south in (False, True)) else exact
    return (*filter(exists, [_dated(name, ended - 1)] * (ended == today.year)), value)


def this(today: date, name: str) -> Values:
    """This year's, or last year's until that begins. A season may have begun in the south."""
    if _days(present := _dated(name, today.year))[0] <= today:
        return (present,)
    return (_dated(name, today.year - 1), *[present] * (name in SEASONS and _days(present, south=True)[0] <= today))


def latest(today: date, values: Values) -> Values:
    """`since june` is since the latest June."""
    return this(today, values[0]) if is_yearly(values[0]) else values


def between(earlier: Values, later: Values) -> Values:
    """An end that has no year takes it from the other end."""
    first, final = ends(earlier + later)
    if is_yearly(first) and is_yearly(final):
        return (f"{first}..{final}",)
    if is_yearly(first):
        options = [(_dated(first, _year_of(final) - step), final) for step in (0, 1)]
    elif is_yearly(final):
        options = [(first, _dated(final, _year_of(first) + step)) for step in (0, 1)]
    else:
        options = [(first, final), ends(later + earlier)]
    ranges = [f"{start}..{stop}" for start, stop in options]
    return (next(filter(exists, ranges), ranges[0]),)


def both(first: Values, second: Values) -> Values:
    """In `june and july 2019` the year is of both."""
    if is_yearly(first[0]) == is_yearly(second[0]):
        return first + second
    if not is_yearly(first[0]) or not re.fullmatch(r"\d{4}-[-\w]+", second[0]):
        raise ValueError(first)
    return (_dated(first[0], _year_of(second[0])), *second)


def ends(values: Values) -> tuple[str, str]:
    return values[0].split("..")[0], values[-1].split("..")[-1]


def exists(value: str) -> bool:
    try:
        first, final = _days(value.strip("<>."))
    except ValueError:
        return False
    return first <= final


def _year_of(period: str) -> int:
    return int(period[:4]) if period[0].isdigit() else _days(period)[0].year


def _days(value: str, south: bool = False) -> tuple[date, date]:
    first, final = (value, value) if is_yearly(value) else ends((value,))
    return spans(first, south)[0][0], spans(final, south)[-1][1]
