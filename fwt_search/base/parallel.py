"""Running jobs on every core, with their results in order and their memory in bounds."""

import threading
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TypeVar

from fwt_index.forks import in_child

T = TypeVar("T")
R = TypeVar("R")

AHEAD = 128
"""Jobs queued for each thread: enough that none stands idle during a commit."""


def thread_count(threads: int | None) -> int:
    if threads is not None:
        return threads
    from joblib import cpu_count  # It knows a container's quota as well as the affinity mask.

    return int(cpu_count()) + 1  # It fills in while another waits for a file or for the GIL.


def run_in_order(jobs: Iterable[Callable[[], T]], threads: int | None) -> Generator[T, None, None]:
    """Their results, from threads that keep a bounded number of jobs ahead."""
    pool = ThreadPoolExecutor(threads := thread_count(threads), "fwt-search")
    try:
        futures = map(pool.submit, jobs)
        running = deque(islice(futures, AHEAD * threads))
        while running:
            yield running.popleft().result()
            running.extend(islice(futures, 1))
    finally:
        pool.shutdown(cancel_futures=True)


def map_with_help(work: Callable[[T], R], items: Iterator[T], pool: ThreadPoolExecutor | None) -> list[R]:
    """Works on this thread, and on those of a pool that have nothing else to do. Each holds one item at a time."""
    numbered, lock, results = enumerate(items), threading.Lock(), dict[int, R]()
    helpers: list[Future[None]] = []

    def take() -> tuple[int, T] | None:
        with lock:
            item = next(numbered, None)
            # From the second item on, one offer waits in the pool's queue. The thread that takes it makes the next.
            if pool and item and item[0] > 0 and (not helpers or helpers[-1].running()):
                with suppress(RuntimeError):  # The pool is shutting down.
                    helpers.append(pool.submit(run))
            return item

    def run() -> None:
        nonlocal numbered
        try:
            for number, item in iter(take, None):
                results[number] = work(item)
        finally:
            with lock:
                numbered = enumerate(())  # One that fails stops the others.

    try:
        run()
    finally:
        wait(begun := [helper for helper in helpers if not helper.cancel()])
    for helper in begun:
        helper.result()
    return [results.pop(number) for number in range(len(results))]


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
