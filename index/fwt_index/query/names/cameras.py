"""The words by which people name the cameras of a library."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from fwt_index.text.tokens import Tokens, tokenize

if TYPE_CHECKING:
    from fwt_index.storage.snapshot import Snapshot

_LONGEST = 10
_ORDINARY = """
    action air black camera classic company computer corp corporation digital dual edge edition electronics film flip
    fold gen generation global gmbh iii imaging inc lite ltd mark max mini mobile model neo note one optical phone
    photo plus pocket power pro scanner series silver the type ultra white wide zoom"""
_SHORT_MAKES = ("hp", "lg")


def cameras_named(snapshot: Snapshot, tokens: Tokens) -> list[str]:
    """The values of the field `camera` that these tokens name as a whole."""

    def load() -> dict[Tokens, list[str]]:
        by_name = defaultdict(list)
        for (camera,) in snapshot.sql.rows("SELECT DISTINCT camera FROM photos WHERE camera IS NOT NULL"):
            for name in set(_names(camera)):
                by_name[name].append(camera)
        return by_name

    # `apple` is a fruit, and `-apple` must keep what an iPhone took.
    return [] if snapshot.lexicon.word(tokens) else snapshot.cached("cameras", load).get(tokens, [])


def _names(camera: str) -> Iterator[Tokens]:
    """Whole words in a row, with or without the make: `5d`, `eos 5d` and `canon 5d`, but not `5`, `d` or `mark ii`."""
    words = [tokens for word in re.findall(r"[^\W_]+", camera)[:_LONGEST] if (tokens := tokenize(word))]
    is_distinctive = [_is_distinctive("".join(word)) for word in words]
    for start in range(len(words)):
        for stop in range(start + 1, len(words) + 1):
            run = tuple(chain(*words[start:stop]))
            if any(is_distinctive[start:stop]):
                yield run
            if start and is_distinctive[0]:
                yield (*words[0], *run)


def _is_distinctive(word: str) -> bool:
    """Whether it points to a camera by itself."""
    is_short = word.isalpha() and len(word) < 3 and word not in _SHORT_MAKES
    return not (word.isdigit() or is_short or word in _ORDINARY.split())
