"""Writing a file so that it appears whole or not at all."""

import os
import re
import shutil
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from fwt_search.base.arguments import checked_path
from fwt_search.base.errors import InputError
from fwt_search.base.paths import AnyPath, absolute


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden name to write to, which then takes the file's place and keeps its permissions. Links are followed."""
    ending, path = path.suffix.lower(), Path(os.path.realpath(path))  # Writers choose their format by the ending.
    draft = _draft_beside(path, ending)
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
def creating(path: str) -> Iterator[Path]:
    """As `replacing`, but it raises FileExistsError where that would replace."""
    draft = _draft_beside(Path(path), ".part")
    try:
        yield draft
        Path(path).touch(exist_ok=False)  # A hard link would do both steps at once, but FAT has none.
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


def write_keeping(file: str, data: bytes, *, like: str) -> None:
    """Write an XML file of the user's, which keeps its owner, mode, links and extended attributes.

    A new one gets the owner and the mode of the file `like`.
    """
    path = Path(os.path.realpath(file))
    # Only on Linux can Python hand extended attributes on to another file.
    if path.exists() and (path.stat().st_nlink > 1 or sys.platform != "linux"):
        return _overwrite(path, data)
    is_new, draft = not path.exists(), _draft_beside(path, Path(file).suffix.lower())
    model = os.stat(like if is_new else path)
    try:
        with _private_draft(draft) as descriptor:
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
            now = _give_owner(descriptor, model)
            if is_new:
                bits = 0o666 if now.st_gid == model.st_gid else 0o606  # Another group was given no rights.
                os.chmod(descriptor if os.chmod in os.supports_fd else draft, model.st_mode & bits | stat.S_IWUSR)
            elif (now.st_uid, now.st_gid) != (model.st_uid, model.st_gid):
                return _overwrite(path, data)
            else:
                _copy_attributes(path, descriptor)
            os.fsync(descriptor)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(folder: str, ending: str) -> None:
    """Those that a killed process has left."""
    with suppress(OSError):
        for name in filter(re.compile(rf"\.[0-9a-f]{{12}}{re.escape(ending)}").fullmatch, os.listdir(folder)):
            os.unlink(os.path.join(folder, name))


def _draft_beside(path: Path, ending: str) -> Path:
    return path.with_name(f".{os.urandom(6).hex()}{ending}")


@contextmanager
def _private_draft(draft: Path) -> Iterator[int]:
    """Where the system allows it, the file gets its name only at the end, so that a kill leaves nothing."""
    try:
        descriptor, is_named = os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, 0o600), False
    except (AttributeError, OSError):
        descriptor, is_named = os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600), True
    try:
        yield descriptor
        if not is_named:  # Python follows the link only if it is given a folder, though this path needs none.
            os.link(f"/proc/self/fd/{descriptor}", draft, src_dir_fd=descriptor)
    finally:
        os.close(descriptor)


def _give_owner(descriptor: int, model: os.stat_result) -> os.stat_result:
    """As far as this account may."""
    if sys.platform != "win32":
        for owner in ((-1, model.st_gid), (model.st_uid, -1)):
            with suppress(OSError):
                os.fchown(descriptor, *owner)
    return os.fstat(descriptor)


def _copy_attributes(path: Path, descriptor: int) -> None:
    shutil.copystat(path, f"/proc/self/fd/{descriptor}")
    os.utime(descriptor)  # Other programs notice the change by its time.


def _overwrite(path: Path, data: bytes) -> None:
    """XML may end in blanks. So the file grows first, and a full disk or a kill between the steps leaves it sound."""
    with path.open("r+b") as file:
        size = file.seek(0, os.SEEK_END)
        file.write(b" " * (len(data) - size))
        file.seek(0)
        file.write(data.ljust(size))
        file.truncate(len(data))
        os.fsync(file.fileno())


def output_path(file: AnyPath, endings: Sequence[str]) -> Path:
    path = Path(absolute(checked_path(file, "the file to write")))
    if path.suffix.lower() not in endings:
        raise InputError(f"{path} must end in {' or '.join(filter(None, (', '.join(endings[:-1]), endings[-1])))}")
    return path
