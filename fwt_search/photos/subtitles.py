"""The spoken text of SubRip and WebVTT files."""

import html
import re

from fwt_search.photos.tags import values

_MARKUP = re.compile(r"<[^<>\n]{0,200}>|\{\\[^{}\n]{0,200}\}")
# Drones log their settings and position as subtitles.
_TELEMETRY = re.compile(r"(?:Frame|Srt)Cnt|\[iso ?:|\bISO[: ]+\d.*\b(?:EV|Shutter)\b|\b(?:GPS|HOME) ?\(-?\d", re.I)


def spoken_text(subtitles: str) -> str:
    """A line for each cue. Rolling captions repeat their lines, so each is kept once."""
    cues, seen = [], set()
    for block in re.split(r"\n\n+", subtitles.replace("\r\n", "\n").replace("\r", "\n")):
        for timed in block.split("-->")[1:]:
            text = html.unescape(_MARKUP.sub("", timed.partition("\n")[2]))
            lines = [x for x in values.distinct(text.splitlines()) if x not in seen and any(map(str.isalpha, x))]
            if lines and not _TELEMETRY.search(text[:500]):
                seen.update(lines)
                cues.append(" ".join(lines))
    return "\n".join(cues)
