"""What a phrase's words add to the model's score of it as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fwt_index.query.matching.evidence import ELSEWHERE, Evidence, gather
from fwt_index.query.matching.writing import sought_in_writing, written
from fwt_index.query.tree import Scope, Term
from fwt_index.records import MATCH_PROBABILITY, Docs, Floats
from fwt_index.sources import Source
from fwt_index.storage.snapshot import Snapshot
from fwt_index.text.languages import Role
from fwt_index.text.phrase import parts_of

_BELOW_FLOOR = np.float32(0.18)
"""Stands for a probability under the floor of the postings."""
_EXCLUSIVE_FAMILIES = frozenset({"animal", "vehicle"})
"""Families whose kinds resemble each other, and seldom share a photo."""
_SURE = 0.75
_FREE_LEAD = 4.5
"""The factor by which the odds of a rival may exceed those of a thing, at no cost."""
_LIST_SLOPE = np.float32(0.3)
"""A photo that has all the things, but does not look like the description, comes late among the matches."""


@dataclass(frozen=True)
class PhraseEvidence:
    """All that is known of a phrase before the codes are scanned for it."""

    known: Evidence
    """By text, by the user's verdicts and by its words."""
    odds: Floats
    """(docs,): how plausible its least plausible thing is, as a factor of at most 1 on the odds of the pixels."""

    @property
    def nbytes(self) -> int:
        return self.known.nbytes + self.odds.nbytes

    def with_pixels(self, scanned: Floats | np.float32) -> Evidence:
        known, odds = self.known, self.odds * scanned
        probability = np.maximum(odds / np.maximum(odds + 1 - scanned, np.float32(1e-30)), known.probability)
        return Evidence(np.where(known.probability < 0, known.probability, probability), known.source, known.stemmed)


def phrase_evidence(snapshot: Snapshot, term: Term, things: Sequence[str], word: str | None) -> PhraseEvidence:
    """`things` must be plausible in a photo. `word` is the vocabulary's for the term, whose matches it gets too."""
    in_writing = sought_in_writing(snapshot, term, things, word)
    if term.scope == "about":
        known = gather(snapshot, Term(term.text), with_writing=bool(in_writing))
        others = [_of_all_words(snapshot, term.text, in_writing)]
    else:
        known, others = gather(snapshot, term, with_writing=bool(in_writing)), []
    scope: Scope = "seen" if term.scope == "seen" else "any"
    if word and snapshot.lexicon.knows(word):
        others.append(gather(snapshot, Term(word, scope)))
    odds = (known.probability != ELSEWHERE).astype(np.float32)
    is_open = known.probability >= 0
    for other in others:
        np.maximum(known.probability, other.probability, out=known.probability, where=is_open)
        np.maximum(known.source, other.source, out=known.source, where=is_open)
    for thing in filter(snapshot.lexicon.knows, things):
        found = gather(snapshot, Term(thing, scope))
        np.minimum(odds, _plausibility(found), out=odds)
        for family in _EXCLUSIVE_FAMILIES.intersection(snapshot.lexicon.broader.get(thing, ())):
            docs, beaten = _beaten(found, gather(snapshot, Term(family, "seen")))
            odds[docs] = np.minimum(odds[docs], beaten)
    return PhraseEvidence(known, odds)


def _plausibility(thing: Evidence) -> Floats:
    """1 where the thing matches, and 0 where the user has ruled it out."""
    probability = np.where(thing.source > 0, MATCH_PROBABILITY, thing.probability).astype(np.float32)
    return _odds(np.where(probability < 0, 0, probability.clip(_BELOW_FLOOR, MATCH_PROBABILITY)))


def _beaten(thing: Evidence, family: Evidence) -> tuple[Docs, Floats]:
    """Where another kind is far likelier, and the factor on the odds there. A ridden elephant hints at a horse."""
    docs = np.flatnonzero((family.probability > _SURE) & (thing.probability < _SURE) & (thing.source == 0))
    lead = _odds(family.probability[docs].clip(max=0.98)) / _odds(thing.probability[docs].clip(_BELOW_FLOOR))
    return docs, np.asarray((_FREE_LEAD / lead) ** 1.5)


def _odds(probability: Floats) -> Floats:
    return np.asarray(probability / (1 - probability))


def _of_all_words(snapshot: Snapshot, text: str, in_writing: Sequence[Term]) -> Evidence:
    """The photos whose text has each of the words. Pixels can stand in for those of the vocabulary."""
    size, parts = snapshot.state.next_doc, parts_of(text, snapshot.lexicon).parts
    # But not for the thing of an attribute: a bus in the folder `Red Sea` is no red bus.
    has_attribute = any(part.role in (Role.COLOUR, Role.MODIFIER) for part in parts[:-1])
    least, source = np.ones(size, np.float32), np.full(size, Source.TEXT, np.uint8)
    for part in parts:
        found = gather(snapshot, word := Term(part.text), with_writing=False)
        if word in in_writing:
            found.credit_writing(written(snapshot, word))
        seen = 0 if has_attribute else found.probability
        np.minimum(least, np.where(found.source > 0, np.maximum(seen, MATCH_PROBABILITY), seen), out=least)
        np.minimum(source, found.source, out=source)
        if not (least > 0).any():
            break
    probability = np.minimum(least, MATCH_PROBABILITY + (least - MATCH_PROBABILITY) * _LIST_SLOPE).clip(0)
    return Evidence(probability * bool(parts), source * bool(parts), np.zeros(size, bool))
