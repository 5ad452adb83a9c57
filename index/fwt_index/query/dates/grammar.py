"""The rules that make values of the filter `date:` out of date words."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cache, partial
from typing import Any, NamedTuple

from fwt_index.query.dates import values as make
from fwt_index.query.dates.periods import HOLIDAYS, MONTHS, SEASONS
from fwt_index.query.dates.words import DateWord, DateWords

_Rules = dict[str, dict[str, Callable[..., Any]]]
_Match = tuple[int, Any, tuple[DateWord, ...]]
"""Where it stops, its value, and its words."""

_FILLERS = {"at", "in", "of", "the"}
_RELATIVE = {"ago", "ago-before", "ago-today", "last", "last-after", "last-night", "past", "recent", "this", "this-day"}
_OPEN = {"after", "before", "onwards", "or-earlier", "since", "until"}
_NUMBERS = {"digits", "long-number", "number", "nth"}


class DateMatch(NamedTuple):
    start: int
    stop: int
    values: make.Values
    core: str
    is_certain: bool
    note: str


def _rules(today: date) -> _Rules:
    """A rule's function gets the values of the parts with a `$`, and raises ValueError if they do not fit together.

    A part with a `?` may be missing. Where two rules read the same words, the first one wins.
    """

    def same(value: Any = None) -> Any:
        return value

    def either(*patterns: str, build: Callable[..., Any] = same) -> dict[str, Callable[..., Any]]:
        return dict.fromkeys(patterns, build)

    rules: dict[str, Any] = {
        "filler": either(*sorted(_FILLERS)),
        "link": either("of the?", "the", "dash"),
        "year": {"$long-number year-word?": make.year},
        "figures": either("$number", "$long-number"),
        "amount": either("$number", "$count"),
        "day": either("$number dash? ordinal", "$number", build=make.day),
        # What comes round every year.
        "name": {
            "$month": lambda month: MONTHS[month - 1],
            "$season": lambda season: SEASONS[season - 1],
            **{holiday: partial(same, holiday) for holiday in HOLIDAYS},
            "this-day": lambda: make.days_of(today.month, today.day),
            **either("$month link? $day", "$month the? $nth", build=make.days_of),
            **either("$day link? $month", "$nth of $month", build=lambda day, month: make.days_of(month, day)),
            "$month $day to $day": make.days_of,
            "$day to the? $day link? $month": lambda first, last, month: make.days_of(month, first, last),
        },
        # What happened once, and may hold a name.
        "stretch": {
            "$year": str,
            **either("$year dash $year", "$year dash $number", build=make.years),
            **either("$figures dash? decade", "decades $figures", build=partial(make.decade, today)),
            "$tens": lambda tens: make.decade(today, tens * 10),
            **either("past $amount $unit", "last $amount $unit", "$amount last $unit", build=partial(make.past, today)),
            "past $unit": partial(make.past, today, 1),
            **either("last $unit", "$unit last-after", build=partial(make.ago, today, 1)),
            "this $unit": partial(make.ago, today, 0),
            **either("$amount $unit ago", "ago-before $amount $unit", build=partial(make.ago, today)),
        },
        "period": {
            "$digits": lambda text: make.numeric_days(text, today)[:1],
            "$year dash $number": lambda year, month: (make.month(year, month),),
            "$number dash $year": lambda month, year: (make.month(year, month),),
            **either("$name", "$stretch", build=lambda value: (value,)),
            "$name link? $stretch": make.in_years,
            "$stretch link? $name": lambda stretch, name: make.in_years(name, stretch),
            **either("last $name", "past $name", "$name last-after", build=partial(make.last, today)),
            "this $name": partial(make.this, today),
            "$recent": lambda days: (make.ago(today, days - 1, 1),),
            "$amount $unit ago-today": lambda amount, unit: (str(today - make.length(amount, unit)),),
            "last-night": lambda: (make.past(today, 1, 1),),
            "last $weekday": lambda weekday: (str(today - timedelta((today.weekday() - weekday) % 7 + 1)),),
            **either("last weekend", "past weekend", "weekend last-after", build=partial(make.weekend, today, 2)),
            "this weekend": partial(make.weekend, today, 0),
        },
        "end": either("link? $period"),
        "once": {"$end": partial(make.latest, today)},
        "time": {
            "$period": same,
            **either("since? $end to $end or-earlier?", "between $end and $end", build=make.between),
            "$period and filler? $period": make.both,
            "before $once": lambda values: (f"<{make.ends(values[-1:])[0]}",),
            "after $once": lambda values: (f">{make.ends(values[:1])[1]}",),
            **either("since $once onwards?", "$once onwards", build=lambda values: (f"{make.ends(values)[0]}..",)),
            **either("until $once", "$once or-earlier", build=lambda values: (f"..{make.ends(values)[1]}",)),
        },
        "date": either(*("filler " * count + "$time" for count in range(4))),
    }
    return rules


def readings(words: DateWords, today: date, language: str) -> list[DateMatch]:
    """In order. Where two overlap, the longer one is kept. No date mixes the words of two languages."""
    positions = [-1, *words.positions, -1]
    edges = {token for token in range(len(positions) - 1) if positions[token] != positions[token + 1]}
    candidates, rules = [], _rules(today)
    for code in sorted({"en", *(word.language for word in words.found)} - {""}, key=lambda x: (x != language, x)):
        matches = _matcher(rules, [word for word in words.found if word.language in ("", code)])
        for start in sorted(edges):
            for stop, values, used in matches("date", start):
                if stop in edges and (code == language or _shows_its_language(used)):
                    candidates.append((positions[start + 1], positions[stop] + 1, values, used))
    found, taken = [], set[int]()
    for start, stop, values, used in sorted(candidates, key=lambda x: x[0] - x[1]):
        if taken.isdisjoint(range(start, stop)):
            # An impossible date takes its words too, so that `30 february` is not read as February.
            taken.update(range(start, stop))
            is_certain = _is_certain(used)
            if all(map(make.exists, values)) and (is_certain or not any("." in word.marks for word in used)):
                note = " ".join(make.order_note(str(word.value), today) for word in used if word.kind == "digits")
                found.append(DateMatch(start, stop, values, _core(words, used), is_certain, note.strip()))
    return sorted(found)


def _matcher(rules: _Rules, words: list[DateWord]) -> Callable[[str, int], list[_Match]]:
    """A function that gives every way to read a rule or a kind of word from a token on."""
    starting: dict[int, list[DateWord]] = {}
    for word in words:
        starting.setdefault(word.start, []).append(word)

    def sequences(parts: list[str], at: int, values: tuple[Any, ...], used: tuple[DateWord, ...]) -> Iterator[_Match]:
        if not parts:
            yield at, values, used
            return
        for stop, value, more in matches(parts[0].strip("$?"), at):
            yield from sequences(parts[1:], stop, (*values, value) if "$" in parts[0] else values, used + more)
        if "?" in parts[0]:
            yield from sequences(parts[1:], at, values, used)

    @cache
    def matches(kind: str, start: int) -> list[_Match]:
        found: list[_Match] = [(x.stop, x.value, (x,)) for x in starting.get(start, ()) if x.kind == kind]
        for pattern, build in rules.get(kind, {}).items() if start in starting else ():
            for stop, values, used in sequences(pattern.split(), start, (), ()):
                with suppress(ValueError, OverflowError):
                    found.append((stop, build(*values), used))
        return found

    return matches


def _shows_its_language(used: tuple[DateWord, ...]) -> bool:
    """For words outside the query's language: `juli` and `mars 2019` do, but `mars` and `van 2019` do not."""

    def weight(word: DateWord) -> int:
        if word.is_english and word.language != "en" and word.kind != "to":
            return 0
        return 1 if "!" in word.marks or word.kind in ("at", "of", "the") else 2 if word.marks else 3

    weights = [weight(word) for word in used if word.language]
    return not weights or sum(weights) + any(word.kind in _NUMBERS for word in used) >= 3


def _is_certain(used: tuple[DateWord, ...]) -> bool:
    kinds = {word.kind for word in used}
    if kinds & {"decade", "tens"} and not kinds & {"in", "long-number", "the"}:  # A woman in her 30s, an 80s party.
        return False
    if kinds & (_NUMBERS | _RELATIVE):
        return True
    if kinds & {"season", *HOLIDAYS}:
        return False
    is_plain = not all(word.marks for word in used if word.kind == "month")
    return is_plain or bool(kinds & {"in", "onwards", "since", "to", "until"})


def _core(words: DateWords, used: tuple[DateWord, ...]) -> str:
    kinds = {word.kind for word in used}
    if kinds & (_RELATIVE | _OPEN):
        return ""
    meant = [word for word in used if word.kind not in {"and", "between", "to", *_FILLERS}]
    positions = sorted({position for word in meant for position in words.positions[word.start : word.stop]})
    return " ".join(words.words[position].rstrip(",;!?.") for position in positions)
