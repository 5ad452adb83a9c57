"""The spoken text of SubRip and WebVTT files."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise

from fwt_search.photos.tags import values

_START = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)$")
_MARKUP = re.compile(r"<[^<>\n]{0,200}>|\{\\[^{}\n]{0,200}\}")
# Drones log their settings and position as subtitles.
_TELEMETRY = re.compile(r"(?:Frame|Srt)Cnt|\[iso ?:|\bISO[: ]+\d.*\b(?:EV|Shutter)\b|\b(?:GPS|HOME) ?\(-?\d", re.I)


def spoken_cues(subtitles: str) -> Iterator[tuple[float, str]]:
    """When each cue begins, and its text. Rolling captions repeat their lines, so each is kept once."""
    seen, time = set[str](), 0.0
    for block in re.split(r"\n\n+", subtitles.replace("\r\n", "\n").replace("\r", "\n")):
        for before, timed in pairwise(block.split("-->")):
            if start := _START.search(before.rstrip()[-20:]):
                time = round(int(start[1] or 0) * 3600 + int(start[2]) * 60 + float(start[3].replace(",", ".")), 3)
            text = html.unescape(_MARKUP.sub("", timed.partition("\n")[2]))
            lines = [x for x in values.distinct(text.splitlines()) if x not in seen and any(map(str.isalpha, x))]
            if lines and not _TELEMETRY.search(text[:500]):
                seen.update(lines)
                yield time, " ".join(lines)
