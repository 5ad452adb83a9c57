"""Running a query: set algebra chooses the photos, and scores order them."""

import os
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fwt_index.ids import photo_id
from fwt_index.query.evidence import Evidence, Source, gather, needs_scan
from fwt_index.query.facets import count_facets
from fwt_index.query.filters import filtered_docs
from fwt_index.query.results import Hit, Options, Page, Reason
from fwt_index.query.scan import Resolver, Scanner, scan
from fwt_index.query.spelling import suggested
from fwt_index.query.tree import And, Filter, Like, Not, Or, Query, Term, leaves, terms
from fwt_index.records import Docs, Floats
from fwt_index.storage.cache import Cache
from fwt_index.storage.listing import listed
from fwt_index.storage.snapshot import Snapshot
from fwt_index.storage.store import Store
from fwt_index.text.lexicon import Lexicon
from fwt_index.text.tokens import tokenize

EXCLUSION_POWER = 1.5
"""`-b` multiplies a score by (1 − p(b)) to this power, so that doubtful exclusions sink."""

Mask = NDArray[np.bool_]


class ScanKey(NamedTuple):
    generation: int
    sought: str | Like
    """A term's key, or a photo."""
    revision: str = ""
    """Of a word that the user has taught."""


Scanners = Mapping[ScanKey, Scanner | None]


def search(store: Store, read_query: Callable[[Lexicon], Query], options: Options, resolver: Resolver) -> Page:
    scanners: dict[ScanKey, Scanner | None] = {}
    likes = Cache()  # Not the store's, since a path may hold another picture next time.
    spare: list[Docs] = []

    def attempt(snapshot: Snapshot) -> Page | Callable[[], None]:
        """The results, or else the slow work that has to come first, outside the lock that writers wait for."""
        query = read_query(snapshot.lexicon)
        execution = Execution(snapshot, options, scanners, store.lasting, likes)
        missing = {key for leaf in leaves(query) if (key := execution.scan_key(*leaf)) and key not in scanners}
        if not missing:
            if options.unique and not spare:
                docs = execution.matching(query)
                return lambda: spare.append(resolver.spare_copies(docs))
            return execution.results(query, *spare)
        model, vectors = snapshot.state.model, snapshot.vectors

        def prepare() -> None:
            assert model is not None
            for key in missing:
                if isinstance(key.sought, Like):
                    scanner = scanners[key] = resolver.likeness(model, key.sought)
                    scan(vectors, key, scanner, likes)
                elif found := scanners.setdefault(key, resolver.scanner(model, key.sought)):
                    scan(vectors, key, found, store.lasting)

        return prepare

    while not isinstance(outcome := store.read(attempt), Page):
        outcome()
    return outcome


class Execution:
    """One search over one commit."""

    def __init__(self, snapshot: Snapshot, options: Options, scanners: Scanners, scans: Cache, likes: Cache) -> None:
        self._snapshot = snapshot
        self._options = options
        self._scanners = scanners
        self._scans = scans
        self._likes = likes

    def results(self, query: Query, without: Docs | None = None) -> Page:
        docs = self.matching(query)
        if without is not None:
            docs = np.setdiff1d(docs, without)
        scores = self._scores(query, docs, excluded=False)
        page = self._page(docs, scores)
        hits = self._hits(query, docs[page], scores[page])
        suggestion = query if len(docs) else suggested(self._snapshot, query)
        offset, notes = self._options.offset, self._notes(query)
        facets = count_facets(self._snapshot, docs, self._options.threshold) if self._options.facets else None
        return Page(hits, len(docs), offset, query, notes, None if suggestion == query else suggestion, facets)

    def matching(self, query: Query) -> Docs:
        return np.flatnonzero(self._mask(query, excluded=False) & self._snapshot.present)

    def scan_key(self, leaf: Query, excluded: bool) -> ScanKey | None:
        """The scanner that a part of a query needs, if any."""
        snapshot = self._snapshot
        if isinstance(leaf, Like) and snapshot.state.next_doc:
            return ScanKey(snapshot.state.generation, leaf)
        if isinstance(leaf, Term) and needs_scan(snapshot, leaf, self._options.cut(excluded)):
            own = snapshot.own_words.get(key := snapshot.lexicon.key(leaf.text))
            return ScanKey(snapshot.state.generation, key, own.revision if own else "")
        return None

    def _likeness(self, like: Like) -> Floats:
        if (key := self.scan_key(like, False)) and (scanner := self._scanners[key]):
            return scan(self._snapshot.vectors, key, scanner, self._likes)
        return np.empty(0, np.float32)

    def _evidence(self, term: Term, excluded: bool) -> Evidence:
        snapshot, run_scan = self._snapshot, None
        if (key := self.scan_key(term, excluded)) and (scanner := self._scanners[key]):
            run_scan = partial(scan, snapshot.vectors, key, scanner, self._scans)
        return snapshot.cached((term, run_scan is None), lambda: gather(snapshot, term, run_scan))

    def _mask(self, query: Query, excluded: bool) -> Mask:
        snapshot = self._snapshot
        match query:
            case Term():
                return self._evidence(query, excluded).matches(self._options.cut(excluded))
            case Like():
                return self._likeness(query) >= np.float32(self._options.cut(excluded))
            case Filter(name, value):
                return snapshot.cached(query, lambda: snapshot.mask(filtered_docs(snapshot.sql, name, value)))
            case Not(part):
                return ~self._mask(part, not excluded)
            case And(parts):
                return reduce(np.logical_and, (self._mask(part, excluded) for part in parts), snapshot.present)
            case Or(parts):
                return reduce(
                    np.logical_or, (self._mask(part, excluded) for part in parts), np.zeros_like(snapshot.present)
                )
        raise TypeError(f"not a query: {query!r}")

    def _scores(self, query: Query, docs: Docs, excluded: bool) -> Floats:
        match query:
            case Term():
                return self._evidence(query, excluded).scores(docs)
            case Like():
                return self._likeness(query)[docs]
            case Not(part):
                return (1 - self._scores(part, docs, not excluded)) ** np.float32(EXCLUSION_POWER)
            case And(parts):
                scores = (self._scores(part, docs, excluded) for part in parts)
                return reduce(np.multiply, scores, np.ones(len(docs), np.float32))
            case Or(parts):
                scores = (self._scores(part, docs, excluded) for part in parts)
                return reduce(np.maximum, scores, np.zeros(len(docs), np.float32))
        return self._mask(query, excluded)[docs].astype(np.float32)

    def _page(self, docs: Docs, scores: Floats) -> NDArray[np.intp]:
        """The places in `docs` of the hits that were asked for, in order."""
        rank = -scores
        if self._options.sort == "date":
            rank = -self._snapshot.column("epoch_ms(taken)", np.int64, missing=-(2**62))[docs]
        offset, limit = self._options.offset, self._options.limit
        stop = len(docs) if limit is None else min(offset + limit, len(docs))
        if offset >= stop:
            return np.empty(0, np.intp)
        contenders = np.flatnonzero(rank <= np.partition(rank, stop - 1)[stop - 1])
        return contenders[np.lexsort((self._snapshot.ids[docs[contenders]], rank[contenders]))[offset:stop]]

    def _hits(self, query: Query, docs: Docs, scores: Floats) -> list[Hit]:
        snapshot = self._snapshot
        photos = listed(snapshot, docs)
        offline = snapshot.cached(
            "offline", lambda: tuple(os.path.join(root.path, "") for root in snapshot.roots() if root.offline)
        )
        explained = {leaf: self._evidence(*leaf) for leaf in terms(query) if self._options.explain}
        hits = []
        for doc, score, number in zip(docs.tolist(), scores.tolist(), snapshot.ids[docs].tolist(), strict=True):
            path, key, taken = photos[doc]
            reasons = tuple(self._reason(*leaf, evidence, doc) for leaf, evidence in explained.items())
            hits.append(Hit(path, score, photo_id(number, key), taken, (path or "").startswith(offline), reasons))
        return hits

    def _reason(self, term: Term, excluded: bool, evidence: Evidence, doc: int) -> Reason:
        probability, source = evidence.probability[doc], Source(evidence.source[doc])
        matched = bool(source or probability >= np.float32(self._options.cut(excluded)))
        if probability < 0:
            source = Source.TEXT if term.scope == "text" else Source.CORRECTION
        return Reason(term, excluded, matched, source.name.lower(), max(float(probability), 0))

    def _notes(self, query: Query) -> tuple[str, ...]:
        keys = {leaf[0].text: key for leaf in terms(query) if (key := self.scan_key(*leaf))}
        notes = [
            f"the model cannot see '{text}', so only the text was searched for it"
            for text, key in keys.items()
            if self._scanners[key] is None and not self._snapshot.lexicon.word(tokenize(text))
        ]
        notes += [note for key in keys.values() if (note := getattr(self._scanners[key], "note", None))]
        if undecodable := len(self._snapshot.undecodable):
            notes.append(f"{undecodable} of the photos have no file and an earlier model's words: add them again")
        if outdated := self._snapshot.outdated - undecodable:
            notes.append(f"{outdated} of the photos are not annotated by this model yet: run `fwt-search index`")
        return tuple(notes)
