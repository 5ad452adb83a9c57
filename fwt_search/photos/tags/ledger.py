"""What `write-xmp` has put in a sidecar, so that it is never taken for what the user said.

The ledger is a property of the sidecar. Editors keep it, and darktable carries it into exported photos. It holds
digests, so that it gives away no keyword or caption that the user has removed.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, fields

import xxhash

from fwt_search.photos.tags.rdf import Properties, qualified

OWN_BRANCH = "fwt-search"
"""The hierarchical keyword that our guesses are under."""
LEDGER = "fwt:Ledger"
FLAT, LIGHTROOM, DIGIKAM = LISTS = ("dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList")
_NOT_COPIES = frozenset(map(qualified, (LEDGER, *LISTS)))
_POSITION = ("exif:GPSLatitude", "exif:GPSLongitude")


@dataclass(frozen=True)
class Ledger:
    created: bool = False
    """Whether the file is ours, and so has a copy of each of the photo's fields."""
    copies: frozenset[str] = frozenset()
    """The properties that we copied, as they were then. One that differs now has been edited by the user."""
    follows: bool = False
    """Whether the keyword lists began as a copy of the photo's, and so do not replace them."""
    keywords: frozenset[str] = frozenset()
    """Those that we copied."""
    mirrored: frozenset[str] = frozenset()
    """What we repeated in Lightroom's list from the sidecar's other lists."""
    guesses: frozenset[str] = frozenset()
    ever_guessed: frozenset[str] = frozenset()
    """With their parents and those since withdrawn, which an editor's own database may bring back."""

    def to_text(self) -> str:
        return json.dumps({name: x if isinstance(x, bool) else " ".join(sorted(x)) for name, x in vars(self).items()})


def read_ledger(xmp: Properties) -> Ledger | None:
    try:
        stored = json.loads(next(xmp.texts(LEDGER)))
        found = [(x, stored[x.name]) for x in fields(Ledger)]
        return Ledger(*(value if x.type is bool else frozenset(value.split()) for x, value in found))  # type: ignore[arg-type]
    except (StopIteration, ValueError, LookupError, TypeError, AttributeError):
        return None


def digest(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(" ".join(text.split()).encode())[:12]


def digests(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(map(digest, texts))


def property_digests(xmp: Properties) -> dict[str, str]:
    """By tag, for all but the keyword lists. They last through an editor's way of writing the same values."""
    found = {tag: digest(repr([tag, *xmp.contents(tag)])) for tag in xmp.tags() if tag not in _NOT_COPIES}
    position = [f"{xmp.degrees(name):.5f}" for name in _POSITION]  # Its two halves stay or go together.
    return found | {tag: digest(repr([tag, *position])) for tag in map(qualified, _POSITION) if tag in found}


def drop_copies(xmp: Properties, ledger: Ledger) -> None:
    if ledger.copies:
        for tag, value in property_digests(xmp).items():
            if value in ledger.copies:
                xmp.remove(tag)
