"""Keeping matrix products to one core each, while our own threads use every core."""

from contextlib import ExitStack

from threadpoolctl import threadpool_limits

from fwt_index.forks import thread_lock


class _OneThread:
    """The limit is the whole process's. Of two that overlap, the later would put back the earlier's, for good."""

    def __init__(self) -> None:
        self._users = 0
        self._limits = ExitStack()
        self._lock = thread_lock()

    def __enter__(self) -> None:
        with self._lock:
            self._limits.enter_context(threadpool_limits(1))
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limits.close()


one_blas_thread = _OneThread()
