"""The keywords that a user has typed, as labels."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fwt_index.records import Docs
from fwt_index.storage import Snapshot
from fwt_index.text import fold, has_controls, negates, tokenize

_PEOPLE_BRANCHES = frozenset({"people", "persons", "person", "names", "faces", "family", "friends"})


@dataclass(frozen=True)
class Keyword:
    key: str
    spelling: str
    """As it is most often typed."""
    photos: NDArray[np.intp]
    """Indices in `Keyworded.docs`."""
    is_person: bool


@dataclass(frozen=True)
class Keyworded:
    """The photos that have keywords, each picture once. One that lacks a keyword counts against it."""

    docs: Docs
    occasions: NDArray[np.int64]
    """(photos,): the same for photos of one day, which are too alike to vouch for each other."""
    keywords: list[Keyword]
    """The commonest first."""


def read_keywords(snapshot: Snapshot, *, people: bool) -> Keyworded:
    """Without `people`, a photo that has only names says nothing of what else it shows."""
    rows = snapshot.photos.keyworded()
    lexicon = snapshot.lexicon
    key = cache(lexicon.key)
    names = {key(name) for *_, tagged in rows for name in tagged}
    for path in {path for row in rows for path in row[3]}:
        *branches, leaf = path.split("|")
        if _PEOPLE_BRANCHES.intersection(map(fold, branches)) and not lexicon.word(tokenize(leaf)):
            names.add(key(leaf))
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    indices, kept = defaultdict(list), list[tuple[int, int]]()
    for doc, occasion, keywords, paths, tagged in rows:
        typed = {" ".join(x.split()) for x in (*keywords, *(path.split("|")[-1] for path in paths), *tagged)}
        keys = {text: key(text) for text in sorted(typed) if tokenize(text) and not has_controls(text)}
        for text, word in keys.items():
            spellings[word][text] += 1
        if people or set(keys.values()) - names:
            implied = (lexicon.broader.get(word, ()) for word in keys.values() if word not in names)
            for word in set(keys.values()).union(*implied):
                indices[word].append(len(kept))
            kept.append((doc, occasion))
    found = [
        Keyword(word, spelling, np.array(indices[word], np.intp), word in names)
        for word, counts in spellings.items()
        if not negates(spelling := counts.most_common(1)[0][0])
    ]
    docs, occasions = np.array(kept, np.int64).reshape(-1, 2).T
    return Keyworded(docs, occasions, sorted(found, key=lambda keyword: (-len(keyword.photos), keyword.key)))
