"""Putting a search's photos in order, and making one page of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fwt_index.query.matching.execution import Execution
from fwt_index.query.matching.hits import hits_of
from fwt_index.query.matching.notes import meanings_of, notes_on
from fwt_index.query.parsing.knowledge import LibraryKnowledge
from fwt_index.query.parsing.suggestions import respelled
from fwt_index.query.results import Page
from fwt_index.records import Docs, Floats


def page_of(execution: Execution) -> Page:
    """The page that was asked for."""
    docs = execution.matching()
    snapshot, query, options = execution.snapshot, execution.query, execution.options
    scores = execution.scores(docs)
    page = _on_page(execution, docs, scores)
    hits = hits_of(execution, docs[page], scores[page])
    knowledge = LibraryKnowledge(snapshot, options.within)  # A suggestion must not give away others' words.
    corrected = respelled(knowledge, query, meanings_of(execution), found_any=len(docs) > 0)
    suggestion = None if corrected == query else corrected
    facets = None
    if options.facets:
        from fwt_index.query.matching.facets import count_facets

        facets = count_facets(snapshot, docs, options.threshold)
    notes, videos = notes_on(execution, docs), snapshot.photos.count_videos_among(docs)
    return Page(hits, len(docs), options.offset, query, notes, suggestion, facets, videos)


def position_of(execution: Execution, doc: int) -> int | None:
    """How many hits come before this one. None if it is no hit."""
    docs = execution.matching()
    if not (is_it := docs == doc).any():
        return None
    rank, ids = _rank(execution, docs, execution.scores(docs)), execution.snapshot.ids[docs]
    return int(np.count_nonzero((rank < rank[is_it]) | ((rank == rank[is_it]) & (ids < ids[is_it]))))


def _rank(execution: Execution, docs: Docs, scores: Floats) -> NDArray[Any]:
    """The lowest comes first, and the undated last."""
    if execution.options.sort == "score":
        return -scores
    sign = "" if execution.options.sort == "oldest" else "-"
    return execution.snapshot.column(f"{sign}epoch_ms(taken)", np.int64, missing=2**62)[docs]


def _on_page(execution: Execution, docs: Docs, scores: Floats) -> NDArray[np.intp]:
    """The indices in `docs` of the hits that were asked for, in order."""
    rank = _rank(execution, docs, scores)
    offset, limit = execution.options.offset, execution.options.limit
    stop = len(docs) if limit is None else min(offset + limit, len(docs))
    if offset >= stop:
        return np.empty(0, np.intp)
    contenders = np.flatnonzero(rank <= np.partition(rank, stop - 1)[stop - 1])
    return contenders[np.lexsort((execution.snapshot.ids[docs[contenders]], rank[contenders]))[offset:stop]]
