"""Running a query. Whatever is slow is done between reads, outside the lock that writers wait for."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from fwt_index.query.matching.execution import Execution, ScanKey
from fwt_index.query.matching.scan import Resolver, Scan
from fwt_index.query.parsing.knowledge import Knowledge, LibraryKnowledge
from fwt_index.query.parsing.parser import ParsedQuery
from fwt_index.query.results import Options, Page
from fwt_index.query.tree import Like
from fwt_index.records import ModelInfo
from fwt_index.storage.cache import Cache
from fwt_index.storage.snapshot import Snapshot
from fwt_index.storage.store import Store
from fwt_index.storage.vectors import Vectors
from fwt_index.text.segments import load_whoosh

T = TypeVar("T")

_PHRASE_SEARCHED = "phrase searched"


def search(store: Store, read_query: Callable[[Knowledge], ParsedQuery], options: Options, resolver: Resolver) -> Page:
    reads = _Reads(store, read_query, options, resolver)
    outcome = reads.read(lambda execution: execution.phrases or (None if options.unique else execution.results()))
    if isinstance(outcome, Page):
        return outcome
    if outcome:
        outcome.matching()
    spare = resolver.spare_copies(reads.read(Execution.matching)) if options.unique else None
    return reads.read(lambda execution: execution.results(without=spare))


@dataclass(frozen=True)
class _Unresolved:
    keys: set[ScanKey]
    model: ModelInfo
    vectors: Vectors


class _Reads:
    """The reads of one search. Each sees the latest commit, in which the query may need other scanners."""

    def __init__(
        self, store: Store, read_query: Callable[[Knowledge], ParsedQuery], options: Options, resolver: Resolver
    ) -> None:
        self._store = store
        self._read_query = read_query
        self._options = options
        self._resolver = resolver
        self._scans: dict[ScanKey, Scan | None] = {}
        self._likes = Cache()  # Not the store's, since a path may hold another picture next time.

    def read(self, use: Callable[[Execution], T]) -> T:
        def attempt(snapshot: Snapshot) -> T | _Unresolved:
            execution = Execution(snapshot, self._read_query(LibraryKnowledge(snapshot)), self._options, self._scans)
            if (keys := set(execution.keys.values()) - self._scans.keys()) and (model := snapshot.state.model):
                return _Unresolved(keys, model, snapshot.vectors)
            return use(execution)

        while isinstance(outcome := self._store.read(attempt), _Unresolved):
            with ThreadPoolExecutor(1, "fwt-search") as pool:
                if any(key.is_phrase for key in outcome.keys):
                    pool.submit(load_whoosh)  # The text is searched next, and the model leaves a core idle.
                for key in outcome.keys:
                    scan = self._scans[key] = self._scan(key, outcome.model)
                    if scan and not key.is_phrase:
                        scan.over(outcome.vectors)
        return outcome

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
