"""The folder for what can be fetched or computed again."""

import os
from collections.abc import Callable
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
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_name(f"{path.name}.lock").open("ab") as lock:
            portalocker.lock(lock, portalocker.LockFlags.EXCLUSIVE)
            if not path.exists():
                write(draft)
                with draft.open("ab") as file:
                    os.fsync(file.fileno())
                draft.replace(path)
    except OSError as error:
        advice = f"make room there, or set {CACHE_VARIABLE} to another folder"
        raise ModelError(f"cannot write {path} ({error.strerror or error}): {advice}") from error
    return path
