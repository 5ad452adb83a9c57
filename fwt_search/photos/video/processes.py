"""The decoding processes. `multiprocessing` would run a caller's script again, and is barred on a Dask worker."""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Generator
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from fwt_index.forks import abandon, in_child, thread_lock
from fwt_search.base.errors import NoPictureError, UnreadablePhotoError
from fwt_search.photos.video.messages import DONE, HEARTBEAT, Request

PATIENCE = 30
"""Seconds without progress, after which a decoder counts as hung."""
COMMAND = [sys.executable, "-P", "-m", "fwt_search.photos.video.decoder"]
_IDLE_SECONDS = 10
_KILLED = -9


class _Process:
    def __init__(self) -> None:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(COMMAND, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)
        self.is_awaited = self.has_hung = False
        self.quiet_seconds = 0

    @property
    def is_running(self) -> bool:
        return self._child.poll() is None

    def send(self, request: Request) -> None:
        assert self._child.stdin
        with suppress(OSError):  # It has died, which `receive` reports.
            pickle.dump(request, self._child.stdin)
            self._child.stdin.flush()

    def receive(self) -> Any:
        assert self._child.stdout
        self.quiet_seconds, self.is_awaited = 0, True
        try:
            return pickle.load(self._child.stdout)
        except (EOFError, pickle.UnpicklingError) as error:
            if self.has_hung:
                raise UnreadablePhotoError(f"its decoder made no progress for {PATIENCE} seconds") from error
            # A fault in the file ends the process by another signal than a lack of memory or a shutdown does.
            is_stopped = self._child.wait() in (_KILLED, -15, 1)
            raise UnreadablePhotoError("its decoder crashed", retry=is_stopped) from error
        finally:
            self.quiet_seconds, self.is_awaited = 0, False

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._child:
            pass


class _Pool:
    """Starting a process takes as long as reading a short clip, so one that is idle stays for a while."""

    def __init__(self) -> None:
        self._lock = thread_lock()
        self._busy: set[_Process] = set()
        self._idle: list[_Process] = []
        self._is_watched = False
        in_child(self, _Pool._disown)
        atexit.register(self.close_idle)

    def take(self) -> _Process:
        with self._lock:
            while self._idle and not self._idle[-1].is_running:
                self._idle.pop().close()
            self._busy.add(process := self._idle.pop() if self._idle else _Process())
            if not self._is_watched:
                self._is_watched = True
                threading.Thread(target=self._watch, name="fwt-search decoders", daemon=True).start()
        return process

    def give_back(self, process: _Process, *, is_sound: bool) -> None:
        with self._lock:
            self._busy.discard(process)
            self._idle += [process] * is_sound
        if not is_sound:
            process.close()

    def close_idle(self, seconds: int = 0) -> None:
        with self._lock:
            for process in [x for x in self._idle if x.quiet_seconds >= seconds]:
                self._idle.remove(process)
                process.close()

    def _watch(self) -> None:
        """It counts its own ticks, so that the time in which the program was suspended is not held against a file."""
        while True:
            time.sleep(1)
            with self._lock:
                for process in (*self._busy, *self._idle):
                    process.quiet_seconds += 1
                    if process.is_awaited and process.quiet_seconds > PATIENCE:
                        process.has_hung = True
                        process.kill()
                self.close_idle(_IDLE_SECONDS)
                if not (self._busy or self._idle):
                    self._is_watched = False
                    return

    def _disown(self) -> None:
        abandon((self._busy, self._idle))
        self._busy, self._idle, self._is_watched = set(), [], False


POOL = _Pool()


def ask(request: Request) -> Generator[Any, None, None]:
    """The answers, among which is `HEARTBEAT` while there is nothing else to say. Raises UnreadablePhotoError."""
    if find_spec("av") is None:
        raise NoPictureError("videos need the extra `video`: pip install av", retry=True)
    process, is_sound = POOL.take(), False
    try:
        process.send(request)
        while not isinstance(answer := process.receive(), UnreadablePhotoError) and answer != DONE:
            yield answer
        is_sound = True
        if answer != DONE:
            raise answer
    finally:
        POOL.give_back(process, is_sound=is_sound)


def ask_one(request: Request) -> Any:
    [answer] = (x for x in ask(request) if x != HEARTBEAT)
    return answer
