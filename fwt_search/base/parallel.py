"""Running jobs on every core, with their results in order and their memory in bounds."""

import threading
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from fwt_index.forks import delaying_forks, in_child

T = TypeVar("T")


AHEAD = 128
"""Jobs queued for each thread: enough that none stands idle during a commit."""


def run_in_order(
    jobs: Iterable[Callable[[], T]], threads: int | None, ahead: int = AHEAD
) -> Generator[T | None, None, None]:
    """As `in_order`, on threads."""
    if threads is None:
        from joblib import cpu_count  # It knows a container's quota as well as the affinity mask.

        threads = cpu_count() + 1  # It fills in while another waits for a file or for the GIL.
    pool = ThreadPoolExecutor(threads, "fwt-search")
    try:
        yield from in_order(map(pool.submit, map(delaying_forks(), jobs)), lambda: ahead * threads)
    finally:
        pool.shutdown(cancel_futures=True)


def in_order(futures: Iterator[Future[T]], window: Callable[[], int]) -> Generator[T | None, None, None]:
    """Results, with at most `window()` futures drawn ahead. The order makes a library's ids independent of timing.

    Yields None for every half second of waiting, so that one slow file holds up no commit.
    """
    running: deque[Future[T]] = deque()
    while True:
        running.extend(islice(futures, max(window() - len(running), 0)))
        if not running:
            return
        yield running.popleft().result() if wait([running[0]], timeout=0.5).done else None


def chunked(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


class Budget:
    """Bytes of memory that all threads of the process share."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._reset()
        in_child(self, Budget._reset)  # It has none of the threads that would give their share back.

    @contextmanager
    def room(self, amount: int) -> Iterator[None]:
        """Waits its turn. Work that needs more than the whole budget runs alone."""
        with self._turn, self._changed:
            self._changed.wait_for(lambda: self._used <= 0 or self._used + amount <= self.size)
            self._used += amount
        try:
            yield
        finally:
            self._give_back(amount)

    def hold(self, amount: int, owner: object) -> bool:
        """Takes the amount for as long as `owner` lives, if it is free now."""
        with self._changed:
            if fits := self._used + amount <= self.size:
                self._used += amount
                weakref.finalize(owner, self._give_back, amount)
            return fits

    def _give_back(self, amount: int) -> None:
        with self._changed:
            self._used -= amount
            self._changed.notify_all()

    def _reset(self) -> None:
        self._used = 0
        self._turn = threading.Lock()  # Without it, small amounts would pass a large one for ever.
        self._changed = threading.Condition()
