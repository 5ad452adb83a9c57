"""Running a query. Whatever is slow is done between reads, outside the lock that writers wait for."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from typing import TypeVar

from fwt_index.errors import DamagedTextIndexError, FwtSearchError
from fwt_index.forks import delaying_forks
from fwt_index.query.matching.execution import Execution, ScanKey, scan_key
from fwt_index.query.matching.phrases import PhraseSet
from fwt_index.query.matching.scan import Resolver, Scan
from fwt_index.query.parsing.knowledge import Knowledge, LibraryKnowledge
from fwt_index.query.parsing.parser import ParsedQuery
from fwt_index.query.results import Options
from fwt_index.query.tree import Like, leaves
from fwt_index.records import Docs, ModelInfo
from fwt_index.storage.cache import Cache
from fwt_index.storage.store import Store
from fwt_index.storage.vectors import Vectors
from fwt_index.text.segments import load_whoosh

T = TypeVar("T")

_MOST_REPAIRS = 2
_PHRASE_SEARCHED = "phrase searched"


@delaying_forks()
def execute(
    store: Store,
    read_query: Callable[[Knowledge], ParsedQuery],
    options: Options,
    resolver: Resolver,
    answer: Callable[[Execution], T],
) -> T:
    """Reads until no slow step is left. Each read sees the latest commit, in which the query may need other scans."""
    steps, repairs = _SlowSteps(store, resolver), 0
    while True:
        try:
            with store.reading() as snapshot:
                parsed = read_query(LibraryKnowledge(snapshot))
                keys = {x: key for x in leaves(parsed.query) if (key := scan_key(snapshot, x[0], options.cut(x[1])))}
                if (lacking := set(keys.values()) - steps.scans.keys()) and (model := snapshot.state.model):
                    step = partial(steps.make_scans, lacking, model, snapshot.vectors)
                else:
                    execution = Execution(snapshot, parsed, options, keys, steps.scans, steps.spare_copies)
                    if not steps.has_scanned and execution.phrases:
                        step = partial(steps.scan_phrases, execution.phrases)
                    elif options.unique and steps.spare_copies is None:
                        step = partial(steps.find_copies, execution.matching())
                    elif (idle := execution.taught_keys() - steps.scans.keys()) and (model := snapshot.state.model):
                        step = partial(steps.make_scanners, idle, model)
                    else:
                        return answer(execution)
        except DamagedTextIndexError as error:
            if (repairs := repairs + 1) > _MOST_REPAIRS:
                raise
            step = partial(store.repair_text, error)
        step()


class _SlowSteps:
    """The work of one search that is done between its reads, and what has come of it."""

    def __init__(self, store: Store, resolver: Resolver) -> None:
        self._store = store
        self._resolver = resolver
        self._likes = Cache()  # Not the store's, since a path may hold another picture next time.
        self.scans: dict[ScanKey, Scan | None] = {}
        self.has_scanned = False
        self.spare_copies: Docs | None = None

    def make_scans(self, keys: set[ScanKey], model: ModelInfo, vectors: Vectors) -> None:
        with ThreadPoolExecutor(1, "fwt-search") as pool:
            if any(key.is_phrase for key in keys):
                pool.submit(load_whoosh)  # The text is searched next, and the model leaves a core idle.
            for key in keys:
                scan = self.scans[key] = self._scan(key, model)
                if scan and not key.is_phrase:
                    scan.over(vectors)

    def make_scanners(self, keys: set[ScanKey], model: ModelInfo) -> None:
        """These only choose among a hit's frames, so the search can do without them."""
        for key in keys:
            self.scans[key] = None
            with suppress(FwtSearchError):
                self.scans[key] = self._scan(key, model)

    def scan_phrases(self, phrases: PhraseSet) -> None:
        phrases.matching()  # The scans remember their scores.
        self.has_scanned = True

    def find_copies(self, docs: Docs) -> None:
        self.spare_copies = self._resolver.spare_copies(docs)

    def _scan(self, key: ScanKey, model: ModelInfo) -> Scan | None:
        if isinstance(key.sought, Like):
            return Scan(self._resolver.likeness(model, key.sought), self._likes, key)
        scanner = self._resolver.scanner(model, key.sought, is_own=key.revision is not None)
        cache = self._store.cross_commit_cache
        return Scan(scanner, cache, key, key.is_phrase and self._stays_mapped) if scanner else None

    @cached_property
    def _stays_mapped(self) -> bool:
        """From an open library's second search for a phrase on, so that a single one takes little memory."""
        earlier = self._store.cross_commit_cache.get(_PHRASE_SEARCHED)
        self._store.cross_commit_cache.put(_PHRASE_SEARCHED, True)
        return bool(earlier)
