"""What keeps a process usable on both sides of a `fork`, after which the child has only the thread that called it.

A fork first lets other threads finish what must not be cut in two. The child then replaces whatever belongs to the
parent's threads or shares its open files.
"""

# Hooks run in the reverse order of their imports. This one's stops all thread pools, so ours must run before it.
import concurrent.futures.thread  # noqa: F401
import ctypes
import gc
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from traceback import walk_stack
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")

LONGEST_DELAY = 5.0
"""Seconds. Work that takes longer is mostly waiting, and may be waiting for the very thread that forks."""
_LOCKING_CALLS = ("_find_and_load", "cached_property.__get__")
"""Python holds a lock of its own during an import, and in 3.11 during a cached property."""

_renewals: WeakKeyDictionary[Any, Callable[[Any], object]] = WeakKeyDictionary()
_busy_threads: set[int] = set()
_cut_short = False


def in_child(owner: T, renew: Callable[[T], object]) -> T:
    """Has every forked child call `renew(owner)`, for as long as the owner lives."""
    _renewals[owner] = renew
    return owner


def thread_lock() -> "threading.RLock":
    """A lock that a child finds free, unless its own thread holds it."""
    return in_child(threading.RLock(), _free)


def abandon(value: object) -> None:
    """Never destroy this, even at exit: it would wait for threads that the child does not have, or crash."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))


@contextmanager
def delaying_forks() -> Iterator[None]:
    """Around short work in native libraries, whose locks we cannot free. It may nest, and is a decorator too."""
    if (thread := threading.get_ident()) in _busy_threads:
        yield
        return
    try:
        with _gate:
            _busy_threads.add(thread)
        yield
    finally:
        _busy_threads.discard(thread)


def _free(lock: Any) -> None:
    if lock.acquire(blocking=False):
        lock.release()
    else:
        lock._at_fork_reinit()


def _others_are_busy() -> bool:
    own = threading.get_ident()
    stacks = (walk_stack(frame) for thread, frame in sys._current_frames().items() if thread != own)
    calls = (frame.f_code.co_qualname for stack in stacks for frame, _ in stack)
    return bool(_busy_threads - {own}) or any(call in _LOCKING_CALLS for call in calls)


def _before_fork() -> None:
    global _cut_short
    _gate.acquire()
    end = time.monotonic() + LONGEST_DELAY
    while (_cut_short := _others_are_busy()) and time.monotonic() < end:
        time.sleep(0.002)


def _start_child() -> None:
    _gate.release()
    _busy_threads.intersection_update({threading.get_ident()})
    for owner, renew in list(_renewals.items()):
        renew(owner)
    if _cut_short and sys.version_info < (3, 12):
        for value in gc.get_objects():
            if type(value) is cached_property:
                _free(vars(value)["lock"])


_gate = threading.RLock()
if sys.platform != "win32":
    os.register_at_fork(before=_before_fork, after_in_parent=_gate.release, after_in_child=_start_child)
