"""The folder for what can be fetched or computed again."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
from xxhash import xxh3_128

from fwt_index.storage import file_lock
from fwt_search.base.errors import CancelledError, ModelError
from fwt_search.base.progress import Progress, Step, Waiting, reporting_waits

CACHE_VARIABLE = "FWT_SEARCH_CACHE"


def cache_folder() -> Path:
    """Private, unless the user has named a folder that was there already: they may be sharing the model through it."""
    named = os.environ.get(CACHE_VARIABLE)
    folder = Path(named or platformdirs.user_cache_dir("fwt-search")).expanduser()
    if not (named and os.path.exists(folder)):
        _make_private(folder)
    return folder


def private_folder(name: str) -> Path:
    """The part of the cache for something that comes from the user's photos or words. No other account can open it."""
    shared = cache_folder() / name
    for folder in (shared, shared.with_name(f"{name}-{_user()}")):
        if not os.path.lexists(folder) or is_own(folder):
            _make_private(folder)
            return folder
    raise ModelError(f"{folder} belongs to another account: set {CACHE_VARIABLE} to a folder of your own")


def is_own(path: Path) -> bool:
    return path.lstat().st_uid == _user()


def is_private(path: Path) -> bool:
    """Windows has no modes to ask: a file there is as private as its folder."""
    return is_own(path) and (os.name == "nt" or not path.stat().st_mode & 0o077)


def _make_private(folder: Path) -> None:
    with suppress(OSError):  # A cache that is only read may be read-only, and whoever writes reports the fault.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if is_own(folder.resolve()) and not is_private(folder):
            folder.chmod(0o700)


def _user() -> int:
    return 0 if sys.platform == "win32" else os.geteuid()


def cached_file(path: Path, write: Callable[[Path], object], *others: Path, progress: Progress | None = None) -> Path:
    """The file, written by `write` unless it is there. It appears whole or not at all, and one process writes it.

    `write` finds whatever an interrupted call left at its path. It is called again if one of `others` is missing,
    which it caches on the way.
    """
    if not all(map(is_cached, (path, *others))):
        with cache_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with file_lock(_beside(path, "lock"), reporting_waits(progress)):
                if not all(map(is_cached, (path, *others))):
                    _write(path, write)
    return verified(path)


def cached_bytes(path: Path, build: Callable[[], bytes]) -> bytes:
    """For what takes seconds to build: if the process that is writing it is suspended, this one builds its own."""

    def give_up(step: Step) -> None:
        if isinstance(step, Waiting) and step.is_stopped:
            raise CancelledError(step.stage)

    try:
        return cached_file(path, lambda draft: draft.write_bytes(build()), progress=give_up).read_bytes()
    except CancelledError:
        return build()


def is_cached(path: Path) -> bool:
    return path.exists() and _beside(path, "sum").exists()


def verified(path: Path) -> Path:
    """A file of the cache, if it is as it was written. Damaged weights would load, and give wrong vectors.

    It is read only if its size or time has changed, since a search needs a few rows of 140 MB.
    """
    stamp, _, checksum = _beside(path, "sum").read_bytes().rpartition(b" ")
    if stamp != _stamp(path) and checksum != _checksum(path):
        raise ModelError(f"{path} is damaged: delete that file and run again")
    return path


@contextmanager
def cache_errors(path: Path) -> Iterator[None]:
    """Turns a failure to write this file of the cache into one line."""
    try:
        yield
    except OSError as error:
        advice = f"make room there, or set {CACHE_VARIABLE} to another folder"
        raise ModelError(f"cannot write {path} ({error.strerror or error}): {advice}") from error


def _write(path: Path, write: Callable[[Path], object]) -> None:
    path.unlink(missing_ok=True)  # An old one must not be seen beside the new checksum.
    write(draft := _beside(path, "part"))
    (record := _beside(path, "sum")).write_bytes(b"%b %b" % (_stamp(draft), _checksum(draft)))
    for written in (draft, record):
        with written.open("ab") as file:
            os.fsync(file.fileno())
    draft.replace(path)


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name}.{suffix}")


def _stamp(path: Path) -> bytes:
    status = path.stat()
    return b"%d %d" % (status.st_size, status.st_mtime_ns)


def _checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest().encode()
