"""One search over one commit: which photos match, and their scores."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from fwt_index.query.filters.conditions import filter_mask
from fwt_index.query.matching import algebra
from fwt_index.query.matching.algebra import Mask
from fwt_index.query.matching.descriptions import PhraseEvidence, phrase_evidence
from fwt_index.query.matching.evidence import Evidence, PostingsEvidence, gather, needs_scan, postings_evidence
from fwt_index.query.matching.phrases import Leaf, PhraseSet
from fwt_index.query.matching.scan import Scan
from fwt_index.query.matching.writing import sought_in_writing
from fwt_index.query.parsing.parser import ParsedQuery
from fwt_index.query.results import Options
from fwt_index.query.tree import Filter, Like, Query, Term, leaves, terms
from fwt_index.records import MATCH_PROBABILITY, Docs, Floats
from fwt_index.storage.id_sets import searched
from fwt_index.storage.snapshot import Snapshot


class ScanKey(NamedTuple):
    generation: int
    sought: str | Like
    """A term's key, or a photo."""
    revision: str | None = None
    """None unless it is a word of the user's own."""
    is_phrase: bool = False
    """Whether it is neither the model's word nor the user's. Any other scan is of all docs."""


def is_graded(leaf: Query) -> bool:
    """Whether it orders its photos, though it is no term."""
    return isinstance(leaf, Like) or (isinstance(leaf, Filter) and leaf.name == "topic")


def _with_nearest(likeness: Floats, present: Mask, fewest: int) -> Floats:
    """With all odds raised alike, if that is needed for so many photos to match."""
    if np.count_nonzero((likeness >= MATCH_PROBABILITY) & present) >= (fewest := min(fewest, int(present.sum()))):
        return likeness
    last = max(float(np.partition(likeness[present], -fewest)[-fewest]), 1e-9)
    raised = likeness * np.float32(1.0001 * (1 - last) / last)
    return np.asarray(raised / (raised + (1 - likeness)))


def _meant(scan: Scan | None) -> tuple[tuple[str, ...], str | None]:
    """The things that the model finds named in a term, and the word that it takes the term for."""
    return (scan.scanner.things, scan.scanner.word) if scan else ((), None)


def scan_key(snapshot: Snapshot, leaf: Query, threshold: float) -> ScanKey | None:
    """What the codes must be scanned for, unless the index answers for the leaf."""
    generation = snapshot.state.generation
    if isinstance(leaf, Like) and snapshot.state.next_doc:
        return ScanKey(generation, leaf)
    if not isinstance(leaf, Term):
        return None
    if leaf.scope == "about" and snapshot.state.next_doc and snapshot.lexicon.is_foreign(leaf.text):
        return ScanKey(generation, snapshot.lexicon.prompt(leaf.text), is_phrase=True)
    if not needs_scan(snapshot, leaf, threshold):
        return None
    if own := snapshot.taught.words.get(key := snapshot.lexicon.key(leaf.text)):
        return ScanKey(generation, key, own.revision)
    prompt = snapshot.lexicon.prompt(leaf.text)
    return ScanKey(generation, prompt, is_phrase=prompt not in snapshot.words.ids)


class Execution:
    """`scans` holds each of `keys`: None where the model cannot see the term."""

    def __init__(
        self,
        snapshot: Snapshot,
        parsed: ParsedQuery,
        options: Options,
        keys: Mapping[Leaf, ScanKey],
        scans: Mapping[ScanKey, Scan | None],
        spare_copies: Docs | None = None,
    ) -> None:
        self.snapshot = snapshot
        self.query = parsed.query
        self.keys = keys
        self.parsing_notes = parsed.notes
        self.options = options
        self.scans = scans
        self._spare_copies = spare_copies
        self._postings: dict[Leaf, PostingsEvidence | None] = {}
        for term, excluded in terms(self.query):
            if (term, excluded) not in keys and term.scope != "about":
                self._postings[term, excluded] = postings_evidence(snapshot, term)

    @cached_property
    def phrases(self) -> PhraseSet | None:
        scans = {leaf: scan for leaf, key in self.keys.items() if key.is_phrase and (scan := self.scans[key])}
        if not scans:
            return None
        masks = {leaf: self.mask(*leaf) for leaf in leaves(self.query) if leaf not in scans}
        phrases = {
            leaf: (scan, self._phrase(term, scan)) for leaf, scan in scans.items() if isinstance(term := leaf[0], Term)
        }
        return PhraseSet(self.snapshot, self.query, self.options, phrases, masks)

    def matching(self) -> Docs:
        among = searched(self.snapshot, self.options.within)
        mask = self.phrases.matching() if self.phrases else algebra.matches(self.query, self.mask, among)
        docs = np.flatnonzero(mask)
        return docs if self._spare_copies is None else np.setdiff1d(docs, self._spare_copies)

    def scores(self, docs: Docs) -> Floats:
        def of_leaf(leaf: Query, excluded: bool) -> Floats:
            if isinstance(leaf, Term):
                return (self._postings.get((leaf, excluded)) or self.evidence(leaf, excluded, docs)).scores(docs)
            values = self.graded(leaf) if is_graded(leaf) else self.mask(leaf, excluded)
            return values[docs].astype(np.float32)

        return algebra.scores(self.query, of_leaf, len(docs))

    def evidence(self, term: Term, excluded: bool, docs: Docs | None = None) -> Evidence:
        """A phrase is looked for in the pixels of `docs` alone."""
        snapshot, key, scan = self.snapshot, self.keys.get((term, excluded)), self._scan(term, excluded)
        if key.is_phrase if key else term.scope == "about":
            phrase = self._phrase(term, scan)
            if scan is None or docs is None:
                return phrase.known
            return phrase.with_pixels(scan.over(snapshot.vectors, snapshot.mask(docs)))
        run_scan = partial(scan.over, snapshot.vectors) if scan else None
        plain = replace(term, scope="any") if term.scope == "about" else term
        return snapshot.cached((plain, run_scan is None), lambda: gather(snapshot, plain, run_scan))

    def _phrase(self, term: Term, scan: Scan | None) -> PhraseEvidence:
        known = _meant(scan)
        return self.snapshot.cached((term, known), lambda: phrase_evidence(self.snapshot, term, *known))

    def taught_keys(self) -> set[ScanKey]:
        """The scans that would find the user's own words among the frames of the hits. Their postings name no frame."""
        keys = {key for leaf in terms(self.query) if leaf not in self.keys and (key := self._taught_key(leaf[0]))}
        return keys if keys and self.snapshot.column("moments IS NOT NULL", np.bool_)[self.matching()].any() else set()

    def _taught_key(self, term: Term) -> ScanKey | None:
        own = self.snapshot.taught.words.get(key := self.snapshot.lexicon.key(term.text))
        is_seen = own and not term.prefix and term.is_visual
        return ScanKey(self.snapshot.state.generation, key, own.revision) if own and is_seen else None

    def frame_scan(self, leaf: Query, excluded: bool) -> Scan | None:
        key = self.keys.get((leaf, excluded)) or (self._taught_key(leaf) if isinstance(leaf, Term) else None)
        return self.scans.get(key) if key else None

    def graded(self, leaf: Query) -> Floats:
        """(docs,): the scores of a likeness or a topic."""
        snapshot = self.snapshot
        if isinstance(leaf, Like) and (scan := self.scans.get(ScanKey(snapshot.state.generation, leaf))):
            return _with_nearest(scan.over(snapshot.vectors), snapshot.present, scan.scanner.fewest)
        scores = np.zeros(snapshot.state.next_doc, np.float32)
        if isinstance(leaf, Filter):
            from fwt_index.query.matching.themes import theme_of

            theme = theme_of(snapshot, int(leaf.value))
            scores[theme.docs] = theme.scores
        return scores

    def mask(self, leaf: Query, excluded: bool) -> Mask:
        match leaf:
            case Term():
                evidence = self._postings.get((leaf, excluded)) or self.evidence(leaf, excluded)
                return evidence.matches(self.options.cut(excluded))
            case Like():
                return self.graded(leaf) >= np.float32(self.options.cut(excluded))
            case Filter("topic"):
                return self.graded(leaf) > 0
            case Filter(name, value):
                return filter_mask(self.snapshot, name, value)
        raise TypeError(f"not a query: {leaf!r}")

    def in_writing(self, term: Term, excluded: bool) -> list[Term]:
        return sought_in_writing(self.snapshot, term, *_meant(self._scan(term, excluded)))

    def _scan(self, term: Term, excluded: bool) -> Scan | None:
        return self.scans[key] if (key := self.keys.get((term, excluded))) else None
