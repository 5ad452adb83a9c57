"""The filter `date:`."""

from contextlib import suppress
from datetime import date

from fwt_index.errors import QueryError
from fwt_index.query.dates.periods import is_yearly, spans
from fwt_index.query.filters.ranges import range_condition

_EXPECTED = "a date such as 2023, 2023-06-21, 2023-06..2023-08, october, december-25, 2023-summer or none"
_TROPIC = -23.44
"""A summer holiday in Bali is in July and summer in Lima is in January, so the southern tropics have both."""


def date_condition(value: str) -> str:
    try:
        return _condition(value.lower())
    except QueryError as error:
        from fwt_index.query.dates.grammar import readings
        from fwt_index.query.dates.words import DateWords

        words = value.split()
        found = readings(DateWords(words), date.today(), "en")
        if ".." in value or not found or found[0].stop - found[0].start < len(words):
            raise
        if found[0].note:  # A filter has no way to show it.
            raise QueryError(
                "day and month could be either way round: write the year, the month and the day"
            ) from error
        return " OR ".join(map(_condition, found[0].values))


def _condition(value: str) -> str:
    north = south = _in_hemisphere(value, south=False)
    with suppress(QueryError):  # In the south, `2014-spring..2014-autumn` ends before it starts.
        south = _in_hemisphere(value, south=True)
    return north if north == south else f"(({north} AND coalesce(lat, 0) > {_TROPIC}) OR ({south} AND lat < 0))"


def _in_hemisphere(value: str, south: bool) -> str:
    def bounds(period: str) -> tuple[str, str]:
        if is_yearly(period):
            raise ValueError(period)
        found = spans(period, south)
        return f"'{found[0][0]}'", f"'{found[-1][1]}'"

    is_known = ""
    with suppress(ValueError, OverflowError):
        found = spans(value, south)
        # A photo of which only the year is known is stored on 1 January, but was not taken then.
        length = max((last - first).days + 1 for first, last in found)
        if too_wide := ", ".join(f"'{name}'" for name, days in (("year", 365), ("month", 28)) if days > length):
            is_known = f" AND coalesce(taken_precision, '') NOT IN ({too_wide})"
        if len(found) > 1:
            # DuckDB reads one string much faster than hundreds of conditions.
            limits = [[first.toordinal(), last.toordinal() + 1] for first, last in found]
            days = f"SELECT unnest(range(span[1], span[2])) FROM unnest('{limits}'::INTEGER[][]) AS spans(span)"
            return f"taken::DATE - DATE '0001-01-01' + 1 IN ({days}){is_known}"
    return range_condition("taken::DATE", value, bounds, _EXPECTED) + is_known
