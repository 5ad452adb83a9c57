"""Writing a file so that it appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fwt_search.base.arguments import checked_path
from fwt_search.base.errors import InputError
from fwt_search.base.paths import AnyPath, absolute


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden name to write to, which then takes the file's place and keeps its permissions. Links are followed."""
    ending, path = path.suffix.lower(), Path(os.path.realpath(path))  # Writers choose their format by the ending.
    draft = path.with_name(f".{os.urandom(6).hex()}{ending}")
    try:
        yield draft
        with draft.open("ab") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def draft_of(file: AnyPath, endings: Sequence[str]) -> Iterator[Path]:
    """As `replacing`, for a file that the user has named. Raises InputError."""
    path = output_path(file, endings)
    try:
        with replacing(path) as draft:
            yield draft
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def output_path(file: AnyPath, endings: Sequence[str]) -> Path:
    path = Path(absolute(checked_path(file, "the file to write")))
    if path.suffix.lower() not in endings:
        raise InputError(f"{path} must end in {' or '.join(filter(None, (', '.join(endings[:-1]), endings[-1])))}")
    return path
