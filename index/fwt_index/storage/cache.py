"""What an open library keeps in memory between searches."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from cachetools import LRUCache

from fwt_index.forks import thread_lock

T = TypeVar("T")


class Cache:
    """The most recently used values, up to a size in bytes. Safe for threads."""

    def __init__(self, limit: int = 160 << 20) -> None:
        self._values: LRUCache[Hashable, Any] = LRUCache(limit, lambda value: getattr(value, "nbytes", 0) + 4096)
        self._lock = thread_lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            return self._values.get(key)

    def computed(self, key: Hashable, compute: Callable[[], T]) -> T:
        if (value := self.get(key)) is None:
            self.put(key, value := compute())
        return cast(T, value)

    def put(self, key: Hashable, value: Any) -> None:
        with self._lock:
            if self._values.getsizeof(value) <= self._values.maxsize:
                self._values[key] = value
