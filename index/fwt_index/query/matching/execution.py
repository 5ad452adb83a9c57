"""One search over one commit."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fwt_index.ids import photo_id
from fwt_index.query.filters.conditions import filter_mask
from fwt_index.query.matching import algebra
from fwt_index.query.matching.algebra import Mask
from fwt_index.query.matching.descriptions import PhraseEvidence, phrase_evidence
from fwt_index.query.matching.evidence import Evidence, PostingsEvidence, gather, needs_scan, postings_evidence
from fwt_index.query.matching.moments import FrameEvidence
from fwt_index.query.matching.phrases import Leaf, PhraseSet
from fwt_index.query.matching.scan import Scan
from fwt_index.query.matching.speech import spoken_times
from fwt_index.query.matching.writing import lines_with, other_meanings, sought_in_writing, written
from fwt_index.query.parsing.knowledge import LibraryKnowledge
from fwt_index.query.parsing.parser import ParsedQuery
from fwt_index.query.parsing.suggestions import respelled
from fwt_index.query.results import Hit, Options, Page, Reason
from fwt_index.query.tree import Filter, Like, Query, Term, leaves, terms
from fwt_index.records import MATCH_PROBABILITY, Docs, Floats, WrittenLine
from fwt_index.sources import Source
from fwt_index.storage.id_sets import searched
from fwt_index.storage.listing import page_rows
from fwt_index.storage.moments import Moments
from fwt_index.storage.snapshot import Snapshot


class ScanKey(NamedTuple):
    generation: int
    sought: str | Like
    """A term's key, or a photo."""
    revision: str | None = None
    """None unless it is a word of the user's own."""
    is_phrase: bool = False
    """Whether it is neither the model's word nor the user's. Any other scan is of all docs."""


class Standing(NamedTuple):
    matched: bool
    score: float
    reason: Reason | None = None
    """For a term."""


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


def _frame_of(snapshot: Snapshot, doc: int, line: WrittenLine) -> int:
    """The nearest, as another encoding may have sampled other moments. A whole picture comes before its tiles."""
    encoding = int(snapshot.column("encoding", np.int32)[doc])
    positions = snapshot.frames.positions([encoding]).get(encoding, [])
    gaps = [abs((x.time or x.page or 0) - (line.time or line.page or 0)) for x in positions]
    return gaps.index(min(gaps)) if gaps else 0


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
        self._parsing_notes = parsed.notes
        self._options = options
        self._scans = scans
        self._spare_copies = spare_copies
        self._postings: dict[Leaf, PostingsEvidence | None] = {}
        for term, excluded in terms(self.query):
            if (term, excluded) not in keys and term.scope != "about":
                self._postings[term, excluded] = postings_evidence(snapshot, term)

    @cached_property
    def phrases(self) -> PhraseSet | None:
        scans = {leaf: scan for leaf, key in self.keys.items() if key.is_phrase and (scan := self._scans[key])}
        if not scans:
            return None
        masks = {leaf: self._mask(*leaf) for leaf in leaves(self.query) if leaf not in scans}
        phrases = {
            leaf: (scan, self._phrase(term, scan)) for leaf, scan in scans.items() if isinstance(term := leaf[0], Term)
        }
        return PhraseSet(self.snapshot, self.query, self._options, phrases, masks)

    def matching(self) -> Docs:
        among = searched(self.snapshot, self._options.within)
        mask = self.phrases.matching() if self.phrases else algebra.matches(self.query, self._mask, among)
        docs = np.flatnonzero(mask)
        return docs if self._spare_copies is None else np.setdiff1d(docs, self._spare_copies)

    def place_of(self, doc: int) -> int | None:
        """How many hits come before this one. None if it is no hit."""
        docs = self.matching()
        if not (is_it := docs == doc).any():
            return None
        rank, ids = self._rank(docs, self.scores(docs)), self.snapshot.ids[docs]
        return int(np.count_nonzero((rank < rank[is_it]) | ((rank == rank[is_it]) & (ids < ids[is_it]))))

    def scores(self, docs: Docs) -> Floats:
        def of_leaf(leaf: Query, excluded: bool) -> Floats:
            if isinstance(leaf, Term):
                return (self._postings.get((leaf, excluded)) or self.evidence(leaf, excluded, docs)).scores(docs)
            values = self._graded(leaf) if is_graded(leaf) else self._mask(leaf, excluded)
            return values[docs].astype(np.float32)

        return algebra.scores(self.query, of_leaf, len(docs))

    def evidence(self, term: Term, excluded: bool, docs: Docs | None = None) -> Evidence:
        """A phrase is looked for in the pixels of `docs` alone."""
        snapshot, key = self.snapshot, self.keys.get((term, excluded))
        scan = self._scans[key] if key else None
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

    def results(self) -> Page:
        """The page that was asked for."""
        docs = self.matching()
        snapshot, query, options = self.snapshot, self.query, self._options
        scores = self.scores(docs)
        page = self._page(docs, scores)
        hits = self._hits(docs[page], scores[page])
        knowledge = LibraryKnowledge(snapshot, options.within)  # A suggestion must not give away others' words.
        suggestion = respelled(knowledge, query, self._meanings(), found_any=len(docs) > 0)
        facets = None
        if options.facets:
            from fwt_index.query.matching.facets import count_facets

            facets = count_facets(snapshot, docs, options.threshold)
        notes = (*self._notes(), *self._writing_notes(docs))
        other, videos = None if suggestion == query else suggestion, snapshot.photos.count_videos_among(docs)
        return Page(hits, len(docs), options.offset, query, notes, other, facets, videos)

    def standings(self, doc: int) -> dict[Leaf, Standing]:
        """How each part of the query stands in one photo, be it a hit or not."""
        docs, found = np.array([doc]), dict[Leaf, Standing]()
        for leaf, excluded in leaves(self.query):
            if isinstance(leaf, Term):
                reason = self._reason(leaf, excluded, evidence := self.evidence(leaf, excluded, docs), doc)
                found[leaf, excluded] = Standing(reason.matched, float(evidence.scores(docs)[0]), reason)
            else:
                matched = bool(self._mask(leaf, excluded)[doc])
                found[leaf, excluded] = Standing(
                    matched, float(self._graded(leaf)[doc] if is_graded(leaf) else matched)
                )
        return found

    def frames(self, doc: int) -> tuple[int, float | None, set[int]]:
        """One photo's best frame, its moment, and the frames that match."""
        docs = np.array([doc])
        if not (packed := page_rows(self.snapshot, docs)[doc][-1]):
            return 0, None, set()
        evidence = FrameEvidence(self.snapshot, self.query, {doc: Moments.unpacked(packed)}, self._frame_scan)
        [hit] = self._hits(docs, np.zeros(1, np.float32))
        matching = set(np.flatnonzero(evidence.matching(self._options)).tolist())
        return hit.frame, hit.time, matching | {hit.frame} if hit.writing else matching

    def written_lines(self, doc: int) -> tuple[WrittenLine, ...]:
        """As `Hit.writing`, be the photo a hit or not."""
        return self._writing(np.array([doc])).get(doc, ())

    def taught_keys(self) -> set[ScanKey]:
        """The scans that would find the user's own words among the frames of the hits. Their postings name no frame."""
        keys = {key for leaf in terms(self.query) if leaf not in self.keys and (key := self._taught_key(leaf[0]))}
        return keys if keys and self.snapshot.column("moments IS NOT NULL", np.bool_)[self.matching()].any() else set()

    def _taught_key(self, term: Term) -> ScanKey | None:
        own = self.snapshot.taught.words.get(key := self.snapshot.lexicon.key(term.text))
        is_seen = own and not term.prefix and term.is_visual
        return ScanKey(self.snapshot.state.generation, key, own.revision) if own and is_seen else None

    def _frame_scan(self, leaf: Query, excluded: bool) -> Scan | None:
        key = self.keys.get((leaf, excluded)) or (self._taught_key(leaf) if isinstance(leaf, Term) else None)
        return self._scans.get(key) if key else None

    def _graded(self, leaf: Query) -> Floats:
        """(docs,): the scores of a likeness or a topic."""
        snapshot = self.snapshot
        if isinstance(leaf, Like) and (scan := self._scans.get(ScanKey(snapshot.state.generation, leaf))):
            return _with_nearest(scan.over(snapshot.vectors), snapshot.present, scan.scanner.fewest)
        scores = np.zeros(snapshot.state.next_doc, np.float32)
        if isinstance(leaf, Filter):
            from fwt_index.query.matching.themes import theme_of

            theme = theme_of(snapshot, int(leaf.value))
            scores[theme.docs] = theme.scores
        return scores

    def _mask(self, leaf: Query, excluded: bool) -> Mask:
        match leaf:
            case Term():
                evidence = self._postings.get((leaf, excluded)) or self.evidence(leaf, excluded)
                return evidence.matches(self._options.cut(excluded))
            case Like():
                return self._graded(leaf) >= np.float32(self._options.cut(excluded))
            case Filter("topic"):
                return self._graded(leaf) > 0
            case Filter(name, value):
                return filter_mask(self.snapshot, name, value)
        raise TypeError(f"not a query: {leaf!r}")

    def _rank(self, docs: Docs, scores: Floats) -> NDArray[Any]:
        """The lowest comes first, and the undated last."""
        if self._options.sort == "score":
            return -scores
        sign = "" if self._options.sort == "oldest" else "-"
        return self.snapshot.column(f"{sign}epoch_ms(taken)", np.int64, missing=2**62)[docs]

    def _page(self, docs: Docs, scores: Floats) -> NDArray[np.intp]:
        """The indices in `docs` of the hits that were asked for, in order."""
        rank = self._rank(docs, scores)
        offset, limit = self._options.offset, self._options.limit
        stop = len(docs) if limit is None else min(offset + limit, len(docs))
        if offset >= stop:
            return np.empty(0, np.intp)
        contenders = np.flatnonzero(rank <= np.partition(rank, stop - 1)[stop - 1])
        return contenders[np.lexsort((self.snapshot.ids[docs[contenders]], rank[contenders]))[offset:stop]]

    def _hits(self, docs: Docs, scores: Floats) -> list[Hit]:
        snapshot = self.snapshot
        photos = page_rows(snapshot, docs)
        explained = {leaf: self.evidence(*leaf, docs) for leaf in terms(self.query) if self._options.explain}
        moments = {doc: Moments.unpacked(row[-1]) for doc, row in photos.items() if row[-1]}
        shown = FrameEvidence(snapshot, self.query, moments, self._frame_scan)
        best, lacking = shown.best(), shown.lacking(self._options)
        spoken = spoken_times(snapshot, lacking) if lacking else {}
        writing = self._writing(docs)
        hits = []
        for doc, score, number in zip(docs.tolist(), scores.tolist(), snapshot.ids[docs].tolist(), strict=True):
            path, key, taken, precision, _ = photos[doc]
            frame = best.get(doc, 0)
            if (lines := writing.get(doc, ())) and doc in moments:
                frame = _frame_of(snapshot, doc, lines[0])
            time = moments[doc].time(frame) if doc in moments else None
            if doc in spoken and not lines:
                time, frame = spoken[doc], int(np.abs(moments[doc].times - spoken[doc]).argmin())
            reasons = tuple(self._reason(*leaf, evidence, doc) for leaf, evidence in explained.items())
            hits.append(Hit(path, score, photo_id(number, key), taken, False, reasons, precision, time, frame, lines))
        return hits

    def _writing(self, docs: Docs) -> dict[int, tuple[WrittenLine, ...]]:
        """For those of the docs whose writing has an included term that is looked for there."""
        snapshot = self.snapshot
        included = (self._in_writing(term, excluded) for term, excluded in terms(self.query) if not excluded)
        sought: dict[int, list[Term]] = {}
        for part in dict.fromkeys(part for parts in included for part in parts):
            for doc in docs[written(snapshot, part).has[docs]].tolist():
                sought.setdefault(doc, []).append(part)
        return lines_with(snapshot, sought) if sought else {}

    def _in_writing(self, term: Term, excluded: bool) -> list[Term]:
        key = self.keys.get((term, excluded))
        return sought_in_writing(self.snapshot, term, *_meant(self._scans[key] if key else None))

    def _writing_notes(self, docs: Docs) -> Iterator[str]:
        snapshot, state = self.snapshot, self.snapshot.state
        if state.has_writing:
            is_hit, among = snapshot.mask(docs), searched(snapshot, self._options.within)
            for term, excluded in dict.fromkeys(terms(self.query)):
                if term not in self._in_writing(term, excluded):
                    yield from other_meanings(snapshot, term, is_hit if excluded else ~is_hit, among)
        elif not state.ocr and any(term.scope == "written" for term, _ in terms(self.query)):
            yield "the writing in this library's pictures has not been read: run `fwt-search index --ocr`"

    def _reason(self, term: Term, excluded: bool, evidence: Evidence, doc: int) -> Reason:
        probability, source = evidence.probability[doc], Source(evidence.source[doc])
        matched = bool(source or probability >= np.float32(self._options.cut(excluded)))
        if probability < 0:
            source = Source.CORRECTION if term.is_visual else Source.WRITING if term.scope == "written" else Source.TEXT
        return Reason(term, excluded, matched, source.name.lower(), max(float(probability), 0))

    def _meanings(self) -> dict[str, str]:
        """The terms that the model took for a word of its vocabulary."""
        scans = {leaf.text: self._scans[key] for (leaf, _), key in self.keys.items() if isinstance(leaf, Term)}
        return {text: scan.scanner.word for text, scan in scans.items() if scan and scan.scanner.word}

    def _notes(self) -> tuple[str, ...]:
        snapshot = self.snapshot
        keys = {leaf.text: key for (leaf, _), key in self.keys.items() if isinstance(leaf, Term)}
        notes = [
            f"the model cannot see '{text}', so only the text was searched for it"
            for text, key in keys.items()
            if key.is_phrase and self._scans[key] is None
        ]
        notes += [scan.scanner.note for key in keys.values() if (scan := self._scans[key]) and scan.scanner.note]
        notes += [f"'{text}' also finds '{word}'" for text, word in self._meanings().items()]
        if outdated := snapshot.photos.outdated:
            also = ", and if they have no file, add them again" if snapshot.photos.undecodable else ""
            notes.append(f"{outdated} of the photos are not annotated by this model yet: run `fwt-search index`{also}")
        return (*self._parsing_notes, *notes)
