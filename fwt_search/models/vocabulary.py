"""Word lists in the format of `data/vocabulary.txt`, and the hierarchy that they define."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fwt_search.base.arrays import Array
from fwt_search.models.interface import Vocabulary

PERSON = "person"
_SURELY_A_PERSON = 0.45


@dataclass(frozen=True)
class Entry:
    word: str
    synonyms: tuple[str, ...]
    parents: tuple[str, ...]
    description: str
    """What the text tower is prompted with."""


def content_lines(text: str) -> Iterator[str]:
    return (line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#"))


def split_list(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def parse_entries(text: str) -> list[Entry]:
    """Each line is `word | synonyms | broader words | description`."""
    entries = []
    for line in content_lines(text):
        word, synonyms, parents, description, *_ = (field.strip() for field in f"{line}|||".split("|"))
        entries.append(Entry(word, split_list(synonyms), split_list(parents), description or word))
    return entries


def build_vocabulary(entries: Iterable[Entry]) -> Vocabulary:
    by_word = {entry.word: entry for entry in entries}
    broader = {}
    for word, entry in by_word.items():
        implied = list(entry.parents)
        for parent in implied:  # Grows as it is read, breadth first.
            implied += (x for x in by_word[parent].parents if x not in implied and x != word)
        if implied:
            broader[word] = tuple(implied)
    synonyms = {name: word for word, entry in by_word.items() for name in entry.synonyms}
    return Vocabulary(tuple(by_word), synonyms, broader)


def person_factor(person: Array) -> Array:
    """From the probability of the bare word `person`, the factor on that of each kind of person.

    The encoder knows a role by its props: a horse alone looks like a `jockey`, and `horse -people` would drop it.
    """
    return person.__array_namespace__().clip(person / _SURELY_A_PERSON, 0.0, 1.0) ** 2


class Hierarchy:
    """A word is at least as probable as any kind of it: `animal` as `dog`."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        ids = {word: number for number, word in enumerate(vocabulary.words)}
        self.kinds = [[number] for number in range(len(ids))]
        """For each word: itself, then every word that implies it."""
        for word, implied in vocabulary.broader.items():
            for broad in implied:
                self.kinds[ids[broad]].append(ids[word])
        self.person = ids.get(PERSON)
        self.is_role = np.array([PERSON in vocabulary.broader.get(word, ()) for word in ids])

    def lift(self, probabilities: Array) -> Array:
        xp = probabilities.__array_namespace__()
        if self.person is not None and self.is_role.any():
            discounted = probabilities * person_factor(probabilities[self.person : self.person + 1])
            probabilities = xp.where(xp.asarray(self.is_role), discounted, probabilities)
        groups, indices = self._padded
        peaks = [
            xp.max(xp.reshape(xp.take(probabilities, xp.asarray(group.ravel())), group.shape), axis=1)
            for group in groups
        ]
        return xp.take(xp.concat(peaks), xp.asarray(indices))

    @cached_property
    def _padded(self) -> tuple[list[Array], Array]:
        """Each word's kinds, padded to a power of four so that a few small gathers serve them all; and its row."""
        sizes = 4 ** np.ceil(np.log2(list(map(len, self.kinds))) / 2).astype(int)
        groups = [
            np.array([(self.kinds[word] * size)[:size] for word in np.flatnonzero(sizes == size)])
            for size in np.unique(sizes).tolist()
        ]
        return groups, np.argsort(np.argsort(sizes, kind="stable"))
