"""Running jobs on every core, with their results in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

_AHEAD = 128
"""Jobs queued for each thread: enough that none stands idle during a commit."""


def run_in_order(jobs: Iterable[Callable[[], T]], threads: int | None) -> Generator[T | None, None, None]:
    """Yields None for every half second of waiting, so that one slow file holds up no commit.

    The order makes the ids of a library independent of timing.
    """
    if threads is None:
        from joblib import cpu_count  # It knows a container's quota as well as the affinity mask.

        threads = cpu_count()
    jobs = iter(jobs)
    pool = ThreadPoolExecutor(threads, "fwt-search")
    try:
        running: deque[Future[T]] = deque(pool.submit(job) for job in islice(jobs, _AHEAD * threads))
        while running:
            if wait([running[0]], timeout=0.5).done:
                running.extend(pool.submit(job) for job in islice(jobs, 1))
                yield running.popleft().result()
            else:
                yield None
    finally:
        pool.shutdown(cancel_futures=True)
