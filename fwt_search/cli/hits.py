"""A search's hits as the command line prints them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import fwt_search
from fwt_search.base.text import clock, counted_media, printable
from fwt_search.cli import terminal
from fwt_search.cli.advice import WHEN_MISSING, for_shell, with_library
from fwt_search.cli.terminal import dim, link_or_id

_LINES_SHOWN = 2
_LOOKED_FOR = 200
"""Of more hits than this, only a sample is looked for on the disk."""
_SOURCES = {
    "writing": "written in it",
    "name": "in a name",
    "text": "in the text",
    "keyword": "a keyword",
    "camera": "the camera",
    "place": "taken there",
    "correction": "your correction",
}


Detail = dict[str, Any]
"""How one term stands in one hit."""


def detail_of(library: "fwt_search.Library", hit: "fwt_search.Hit", reason: "fwt_search.Reason", deep: bool) -> Detail:
    term = reason.term
    detail = vars(reason) | {"term": str(term), "probability": round(reason.probability, 4)}
    if deep and term.is_visual and not term.prefix and (parts := library.explain(hit, term.text)):
        detail |= {name: round(value, 4) for name, value in vars(parts).items()}
    return detail


def write_hits_as_json(results: "fwt_search.Results", extras: list[dict[str, Any]], summary: bool) -> None:
    hits = (fwt_search.to_builtins(hit) | extra for hit, extra in zip(results, extras, strict=True))
    whole = replace(results, hits=[], notes=tuple(map(with_library, results.notes)))
    terminal.write_json([fwt_search.to_builtins(whole) | {"hits": list(hits)}] if summary else hits)


def hit_lines(results: "fwt_search.Results", details: list[list[Detail]], sort: str, explain: bool) -> Iterator[str]:
    from fwt_index.records import taken_text

    for hit, of_hit in zip(results, details, strict=True):
        day = (
            f"{taken_text(hit.taken, hit.taken_precision) if hit.taken else 'undated':10.10}  "
            if sort != "score"
            else ""
        )
        name = link_or_id(hit.path, hit.id)
        moment = "" if hit.time is None else f" at {clock(hit.time)}"
        line = f"{hit.score:.2f}  {day}{name}{moment}{' (offline)' * hit.offline}"
        if explain:
            yield line
            yield from (f"      {printable(_in_full(detail))}" for detail in of_hit)
        else:
            # An excluded word is worth a mention where it nearly cost the photo its place.
            shown = [one for one in of_hit if one["matched"] or (one["excluded"] and one["probability"] >= 0.2)]
            yield f"{line}  {dim(printable(', '.join(map(_in_brief, shown))))}" if shown else line
        yield from (f"      {dim(printable(_as_read(written)))}" for written in hit.writing[:_LINES_SHOWN])


def _as_read(line: "fwt_search.WrittenLine") -> str:
    left, top, right, bottom = line.box
    row, column = ("top", "middle", "bottom")[min(int(1.5 * (top + bottom)), 2)], min(int(1.5 * (left + right)), 2)
    return f"“{line.text}” ({f'page {line.page}, ' * bool(line.page)}{row}{(' left', '', ' right')[column]})"


def _in_brief(detail: Detail) -> str:
    evidence = _SOURCES.get(detail["source"], f"{detail['probability']:.0%}")
    if detail["source"] in _SOURCES and not detail["matched"]:
        evidence = "ruled out by you" if detail["source"] == "correction" else f"not {evidence}"
    return f"{'-' * detail['excluded']}{detail['term']}: {evidence}"


def _in_full(detail: Detail) -> str:
    if "pixels" not in detail:
        return _in_brief(detail)
    steps = "pixels {pixels:.1%}, with topics {topics:.1%}, with text {text:.1%}".format_map(detail)
    return f"{_in_brief(detail)} ({steps})"


def summary_lines(results: "fwt_search.Results") -> Iterator[str]:
    shown = f"showing {results.offset + 1:,} to {results.offset + len(results):,}"
    rest = f" ({shown}; --limit 0 shows all)" if 0 < len(results) < results.total else ""
    yield f"{counted_media(results.total, results.videos)} for {results.query}{rest}"
    if results.suggestion:
        yield f"Did you mean: {for_shell(str(results.suggestion), may_split=True)}"
    yield from (f"Note: {note}" for note in results.notes)
    sample = results[:: len(results) // _LOOKED_FOR + 1]
    if missing := next((hit.path for hit in sample if hit.offline), None):
        yield f"Note: files are missing, such as {missing}. {WHEN_MISSING}"
