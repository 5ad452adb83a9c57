"""The two replaceable parts that follow the features. Their inference is written once, against the array API."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from fwt_search.base.arrays import Array
from fwt_search.features.interface import Floats
from fwt_search.models.interface import Table


@dataclass(frozen=True)
class TextEvidence:
    """What the text around a photo says, in a model's terms."""

    mentions: Floats
    """(words,): 1 for a word that the text names, else 0."""
    relatedness: Floats
    """(words,): how far the text's meaning points to each word, from 0 to 1. Zero without a text tower."""
    tokens: frozenset[str]
    """Every word of the text, folded and singular."""

    def among(self, tags: Sequence[str]) -> list[int]:
        """The indices of the tags that the text has."""
        return [number for number, tag in enumerate(tags) if tag in self.tokens]


@dataclass(frozen=True)
class Inference:
    probabilities: Array
    """(words,)"""
    topics: Array
    """(topics,): p(topic | photo)"""


class Scorer(Protocol):
    """Bag → a score for each word."""

    def score(self, vectors: Array) -> Mapping[str, Array]:
        """(regions, dimensions) → `scores` (words,), and any by-products that are worth keeping."""

    def region_scores(self, vectors: Floats, word: int) -> Floats:
        """(regions,): each region's log-scale evidence for the word."""

    def tables(self) -> Mapping[str, Table]: ...


class Context(Protocol):
    """Scores and text → probabilities."""

    def infer(self, scores: Array, text: TextEvidence | None = None) -> Inference: ...

    def alone(self, scores: Floats) -> Floats:
        """(words,): the probabilities that the scores give with neither topics nor text."""

    def tables(self) -> Mapping[str, Table]: ...


@runtime_checkable
class TagContext(Protocol):
    """A context whose topics also hold tags, so that a search for a mere tag reaches photos that lack it."""

    @property
    def tags(self) -> tuple[str, ...]:
        """Tokens as in `TextEvidence.tokens`."""

    def tag_probability(self, topics: Floats, tag: int) -> Floats:
        """p(topic | photo) (photos, topics) → (photos,): how well the tag fits each photo; from 0.5 up it matches."""
