"""A phrase's first page in a large library: estimate every photo, and score only the likeliest exactly."""

from dataclasses import replace

import numpy as np

from fwt_index.query.algebra import Mask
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
SAMPLE_STEP = 256
_LONGEST_PAGE = 200


def is_allowed(options: Options) -> bool:
    is_first_page = options.sort == "score" and not options.offset and 0 < (options.limit or 0) <= _LONGEST_PAGE
    return is_first_page and not (options.exact or options.facets or options.unique)


def pays(phrases: PhraseSet) -> bool:
    scans = phrases.scans.values()
    pending = max(scan.pending(phrases.vectors, phrases.candidates) for scan in scans)
    if pending < LEAST_PENDING or not all(scan.has_estimate for scan in scans):
        return False
    if all(scan.stays_mapped for scan in scans):
        return True
    # Each pass maps the codes anew, so a shortlist that fell short would cost half as much again as the whole scan.
    return bool(phrases.matching(np.flatnonzero(phrases.candidates)[::SAMPLE_STEP]).any())


def likeliest(execution: Execution) -> Docs:
    """The best docs for each included phrase, those with it in their text, and the best for the whole query."""
    if not (phrases := execution.phrases):
        return np.empty(0, np.int64)
    candidates = phrases.candidates

    def estimates(scan: Scan) -> Floats:
        return scan.estimate.over(phrases.vectors, candidates)

    chosen = np.zeros_like(candidates)
    for (term, excluded), scan in phrases.scans.items():
        if isinstance(term, Term) and not excluded:
            chosen |= execution.evidence(term, excluded).source > 0
            chosen[candidates] |= _is_best(estimates(scan)[candidates])
    if not isinstance(execution.query, Term):
        chosen[candidates] |= _is_best(execution.scores(np.flatnonzero(candidates), estimates))
    return np.flatnonzero(chosen & candidates)


def first_page(execution: Execution, shortlist: Docs, limit: int | None) -> Page | None:
    """None unless it is full, since a short page would say that there are no more."""
    if not (phrases := execution.phrases):
        return None
    docs = np.flatnonzero(phrases.matching(shortlist))
    if limit is None or len(docs) < limit:
        return None
    return replace(execution.results(docs, Total(phrases.count)), shortlisted=True)


def _is_best(scores: Floats) -> Mask:
    rest = int(len(scores) * (1 - SHARE))
    return scores >= np.partition(scores, rest)[rest : rest + 1]
