"""Results as one HTML file that needs nothing else. It names files but not their folders, so it can be passed on."""

import base64
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from html import escape

from joblib import cpu_count

from fwt_index.query import And, Filter, Hit, Like, Not, Or, Page, Query, Term
from fwt_index.records import taken_text
from fwt_search.base.atomic import draft_of
from fwt_search.base.errors import FwtSearchError, UnreadablePhotoError
from fwt_search.base.paths import AnyPath
from fwt_search.base.text import clock, counted, counted_media, printable
from fwt_search.library.library import Library
from fwt_search.web.cards import Card, at_frame, cards_of
from fwt_search.web.pictures import picture, side_for

_HEIGHT = 300
_AT_ONCE = 64
_PATH = re.compile(r"^[~.]*/|/.*/|\\|/.*\.\w+$")  # Not `b/w` or `AC/DC`.
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 14px/1.45 Inter, system-ui, sans-serif; }
body { margin: 24px min(28px, 3vw); }
h1 { margin: 0; font-size: 20px; font-weight: 600; }
p, figcaption { margin: 3px 0 0; opacity: .7; }
main { display: flex; flex-wrap: wrap; gap: 14px 6px; margin-top: 18px; }
main::after { content: ""; flex: 10000; }
figure { flex: calc(100 * var(--aspect)) 1 calc(min(180px, 28vw) * var(--aspect)); min-width: 0; margin: 0; }
figure { break-inside: avoid; }
img, div { display: grid; place-content: center; width: 100%; aspect-ratio: var(--aspect); border-radius: 4px; }
img, div { background: #8882; object-fit: cover; }
figcaption { font-size: 12px; overflow-wrap: anywhere; }
</style>
"""


def write_contact_sheet(library: Library, results: Page, file: AnyPath) -> int:
    """The file is replaced whole, and not at all if most pictures cannot be drawn. Returns how many could not."""
    faults: list[str] = []
    with draft_of(file, (".html", ".htm")) as draft, draft.open("w", encoding="utf-8") as stream:
        stream.writelines(_pieces(library, results, faults))
        if 2 * len(faults) > len(results):
            lost = f"{len(faults):,} of {counted(len(results), 'picture')} cannot be read"
            raise UnreadablePhotoError(f"{os.fspath(file)} was not written, as {lost}. {min(faults)}")
    return len(faults)


def _pieces(library: Library, results: Page, faults: list[str]) -> Iterator[str]:
    shown = _without_folders(results.query)
    query, count = escape(printable(shown)), counted_media(results.total, results.videos)
    # Notes quote the query.
    notes = results.notes if shown == results.query else ()
    if results and len(results) < results.total:
        count += f", of which these are {results.offset + 1:,} to {results.offset + len(results):,}"
    yield f"{_HEAD}<title>{query}</title>\n<h1>{query}</h1>\n"
    yield from (f"<p>{escape(printable(line))}</p>\n" for line in (count, *notes))
    yield "<main>\n"
    with ThreadPoolExecutor(cpu_count()) as pool:
        for start in range(0, len(results), _AT_ONCE):
            hits = results[start : start + _AT_ONCE]
            cards = cards_of(library, [hit.id for hit in hits])
            figures = [pool.submit(_figure, library, hit, cards[hit.id], faults) for hit in hits if hit.id in cards]
            yield from (figure.result() for figure in figures)
    yield "</main>\n"


def _without_folders(query: Query) -> Query:
    match query:
        case Not(part):
            return Not(_without_folders(part))
        case And(parts) | Or(parts):
            return replace(query, parts=tuple(map(_without_folders, parts)))
        case Like(photo):
            return Like(_last_name(str(photo)))
        case Filter("folder"):
            return Filter("folder", "hidden")
        case Term(text) if _PATH.search(text):
            return replace(query, text=_last_name(text))
    return query


def _last_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1].strip() or "…"


def _figure(library: Library, hit: Hit, card: Card, faults: list[str]) -> str:
    card = at_frame(library, card, hit.frame) if hit.frame or hit.time is not None else card
    try:
        jpeg = base64.b64encode(picture(library, card, side_for(card, _HEIGHT))).decode()
        image = f'<img alt="" src="data:image/jpeg;base64,{jpeg}">'
    except FwtSearchError as error:
        if hit.path:  # An added photo may never have had a picture.
            faults.append(str(error))
        image = "<div>No picture</div>"
    aspect = min(max(card.record.width / card.record.height, 0.4), 4)
    name = _last_name(card.name) if _PATH.search(card.name) else card.name  # A host's id may be a path.
    day = [taken_text(hit.taken, hit.taken_precision)[:10]] if hit.taken else []
    moment = [] if hit.time is None else [f"at {clock(hit.time)}"]
    caption = " · ".join([f"{hit.score:.0%}", escape(name), *moment, *day])
    return f'<figure style="--aspect:{aspect:.3f}">{image}<figcaption>{caption}</figcaption></figure>\n'
