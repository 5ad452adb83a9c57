"""A phrase's first page in a large library: estimate every photo, and score only the likeliest exactly."""

import numpy as np

from fwt_index.query.execution import Execution
from fwt_index.query.phrases import PhraseSet
from fwt_index.query.results import Options, Page, Total
from fwt_index.query.scan import Scan
from fwt_index.query.tree import Term
from fwt_index.records import Docs, Floats

SHARE = 1 / 16
"""Of the candidates. `scripts/first_page_recall.py` measures what it misses."""
LEAST_PENDING = 200_000
"""With fewer photos to scan, a shortlist would save under a tenth of a second."""
_LONGEST_PAGE = 200


def pays(phrases: PhraseSet, options: Options) -> bool:
    is_first_page = options.sort == "score" and not options.offset and 0 < (options.limit or 0) <= _LONGEST_PAGE
    return (
        is_first_page
        and not (options.exact or options.facets or options.unique)
        and all(scan.estimate is not scan for scan in phrases.scans.values())
        and any(scan.pending(phrases.vectors, phrases.candidates) >= LEAST_PENDING for scan in phrases.scans.values())
    )


def likeliest(execution: Execution) -> Docs:
    """The best docs for each included phrase, those with it in their text, and the best for the whole query."""
    if not (phrases := execution.phrases):
        return np.empty(0, np.int64)
    candidates = phrases.candidates
    docs = np.flatnonzero(candidates)

    def estimates(scan: Scan) -> Floats:
        return scan.estimate.over(phrases.vectors, candidates)

    chosen = np.zeros_like(candidates)
    for (term, excluded), scan in phrases.scans.items():
        if isinstance(term, Term) and not excluded:
            chosen |= execution.evidence(term, excluded).source > 0
            chosen[docs[_best(estimates(scan)[docs])]] = True
    if not isinstance(execution.query, Term):
        chosen[docs[_best(execution.scores(docs, estimates))]] = True
    return np.flatnonzero(chosen & candidates)


def first_page(execution: Execution, shortlist: Docs, limit: int | None) -> Page | None:
    """None unless it is full, since a short page would say that there are no more."""
    if not (phrases := execution.phrases):
        return None
    docs = np.flatnonzero(phrases.matching(shortlist))
    return execution.results(docs, Total(phrases.count)) if limit and len(docs) >= limit else None


def _best(scores: Floats) -> Docs:
    rest = int(len(scores) * (1 - SHARE))
    return np.argpartition(scores, rest)[rest:] if len(scores) else np.empty(0, np.int64)
