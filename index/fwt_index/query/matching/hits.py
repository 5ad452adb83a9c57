"""What a search tells of each photo: its best frame, its writing, and how each term stands in it."""

from typing import NamedTuple

import numpy as np

from fwt_index.ids import photo_id
from fwt_index.query.matching.evidence import Evidence
from fwt_index.query.matching.execution import Execution, is_graded
from fwt_index.query.matching.moments import FrameEvidence
from fwt_index.query.matching.phrases import Leaf
from fwt_index.query.matching.speech import spoken_times
from fwt_index.query.matching.writing import lines_with, written
from fwt_index.query.results import Hit, Reason
from fwt_index.query.tree import Term, leaves, terms
from fwt_index.records import Docs, Floats, WrittenLine
from fwt_index.sources import Source
from fwt_index.storage.listing import page_rows
from fwt_index.storage.moments import Moments
from fwt_index.storage.snapshot import Snapshot


class Standing(NamedTuple):
    matched: bool
    score: float
    reason: Reason | None = None
    """For a term."""


def hits_of(execution: Execution, docs: Docs, scores: Floats) -> list[Hit]:
    snapshot = execution.snapshot
    photos = page_rows(snapshot, docs)
    explained = {leaf: execution.evidence(*leaf, docs) for leaf in terms(execution.query) if execution.options.explain}
    moments = {doc: Moments.unpacked(row[-1]) for doc, row in photos.items() if row[-1]}
    shown = FrameEvidence(snapshot, execution.query, moments, execution.frame_scan)
    best, lacking = shown.best(), shown.lacking(execution.options)
    spoken = spoken_times(snapshot, lacking) if lacking else {}
    writing = _writing(execution, docs)
    hits = []
    for doc, score, number in zip(docs.tolist(), scores.tolist(), snapshot.ids[docs].tolist(), strict=True):
        path, key, taken, precision, _ = photos[doc]
        frame = best.get(doc, 0)
        if (lines := writing.get(doc, ())) and doc in moments:
            frame = _frame_of(snapshot, doc, lines[0])
        time = moments[doc].time(frame) if doc in moments else None
        if doc in spoken and not lines:
            time, frame = spoken[doc], int(np.abs(moments[doc].times - spoken[doc]).argmin())
        reasons = tuple(_reason(execution, *leaf, evidence, doc) for leaf, evidence in explained.items())
        hits.append(Hit(path, score, photo_id(number, key), taken, False, reasons, precision, time, frame, lines))
    return hits


def standings(execution: Execution, doc: int) -> dict[Leaf, Standing]:
    """How each part of the query stands in one photo, be it a hit or not."""
    docs, found = np.array([doc]), dict[Leaf, Standing]()
    for leaf, excluded in leaves(execution.query):
        if isinstance(leaf, Term):
            reason = _reason(execution, leaf, excluded, evidence := execution.evidence(leaf, excluded, docs), doc)
            found[leaf, excluded] = Standing(reason.matched, float(evidence.scores(docs)[0]), reason)
        else:
            matched = bool(execution.mask(leaf, excluded)[doc])
            score = execution.graded(leaf)[doc] if is_graded(leaf) else matched
            found[leaf, excluded] = Standing(matched, float(score))
    return found


def frames_of(execution: Execution, doc: int) -> tuple[int, float | None, set[int]]:
    """One photo's best frame, its moment, and the frames that match."""
    docs = np.array([doc])
    if not (packed := page_rows(execution.snapshot, docs)[doc][-1]):
        return 0, None, set()
    evidence = FrameEvidence(execution.snapshot, execution.query, {doc: Moments.unpacked(packed)}, execution.frame_scan)
    [hit] = hits_of(execution, docs, np.zeros(1, np.float32))
    matching = set(np.flatnonzero(evidence.matching(execution.options)).tolist())
    return hit.frame, hit.time, matching | {hit.frame} if hit.writing else matching


def written_lines(execution: Execution, doc: int) -> tuple[WrittenLine, ...]:
    """As `Hit.writing`, be the photo a hit or not."""
    return _writing(execution, np.array([doc])).get(doc, ())


def _writing(execution: Execution, docs: Docs) -> dict[int, tuple[WrittenLine, ...]]:
    """For those of the docs whose writing has an included term that is looked for there."""
    snapshot = execution.snapshot
    included = (execution.in_writing(term, excluded) for term, excluded in terms(execution.query) if not excluded)
    sought: dict[int, list[Term]] = {}
    for part in dict.fromkeys(part for parts in included for part in parts):
        for doc in docs[written(snapshot, part).has[docs]].tolist():
            sought.setdefault(doc, []).append(part)
    return lines_with(snapshot, sought) if sought else {}


def _reason(execution: Execution, term: Term, excluded: bool, evidence: Evidence, doc: int) -> Reason:
    probability, source = evidence.probability[doc], Source(evidence.source[doc])
    matched = bool(source or probability >= np.float32(execution.options.cut(excluded)))
    if probability < 0:
        source = Source.CORRECTION if term.is_visual else Source.WRITING if term.scope == "written" else Source.TEXT
    return Reason(term, excluded, matched, source.name.lower(), max(float(probability), 0))


def _frame_of(snapshot: Snapshot, doc: int, line: WrittenLine) -> int:
    """The nearest, as another encoding may have sampled other moments. A whole picture comes before its tiles."""
    encoding = int(snapshot.column("encoding", np.int32)[doc])
    positions = snapshot.frames.positions([encoding]).get(encoding, [])
    gaps = [abs((x.time or x.page or 0) - (line.time or line.page or 0)) for x in positions]
    return gaps.index(min(gaps)) if gaps else 0
