"""The filter `date:`."""

import re
from datetime import date, timedelta

from fwt_index.query.ranges import range_condition


def date_condition(value: str) -> str:
    def period(text: str) -> tuple[str, str]:
        if not (parts := re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", text)):
            raise ValueError(text)
        first = date(*(int(part or 1) for part in parts.groups()))
        if parts[3]:
            last = first
        elif parts[2]:
            last = (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
        else:
            last = first.replace(month=12, day=31)
        return f"'{first}'", f"'{last}'"

    return range_condition("taken::DATE", value, period, "a date such as 2023, 2023-06-21, 2023-06..2023-08 or none")
