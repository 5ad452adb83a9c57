"""The folder for what can be fetched or computed again."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
import portalocker

from fwt_search.errors import ModelError

CACHE_VARIABLE = "FWT_SEARCH_CACHE"


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("fwt-search")).expanduser()


def cached_file(path: Path, write: Callable[[Path], object]) -> Path:
    """The file, written by `write` unless it is there. It appears whole or not at all, and one process writes it.

    `write` finds whatever an interrupted call left at its path.
    """
    if path.exists():
        return path
    draft = path.with_name(f"{path.name}.part")
    with cache_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        # It polls, because on Windows a blocking lock gives up after ten seconds, and a download takes longer.
        with portalocker.Lock(path.with_name(f"{path.name}.lock"), "ab", timeout=math.inf, check_interval=0.05):
            if not path.exists():
                write(draft)
                with draft.open("ab") as file:
                    os.fsync(file.fileno())
                draft.replace(path)
    return path


@contextmanager
def cache_errors(path: Path) -> Iterator[None]:
    """Turns a failure to write this file of the cache into one line."""
    try:
        yield
    except (OSError, portalocker.LockException) as error:
        advice = f"make room there, or set {CACHE_VARIABLE} to another folder"
        raise ModelError(f"cannot write {path} ({error.strerror or error}): {advice}") from error
