"""Where a library's model is loaded from, and the copy that it keeps of a model's file.

A source is `default`, `object`, or a path: relative to the library for a copy that it keeps.
"""

import filecmp
import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from fwt_search.base.arguments import require
from fwt_search.base.atomic import replacing
from fwt_search.base.errors import ModelError
from fwt_search.base.paths import AnyPath, absolute
from fwt_search.base.progress import Progress
from fwt_search.models.interface import DEFAULT, Annotator

OBJECT = "object"
_FOLDER = "models"


@runtime_checkable
class _Annotates(Protocol):
    """Enough to tell an `Annotator`. A check of all its members would compute its identity."""

    annotate: Any


def checked_model(model: Annotator | AnyPath | None) -> Annotator | AnyPath | None:
    require(model, _Annotates | str | os.PathLike | None, "model is a path, 'default' or a model")
    return model


@dataclass(frozen=True)
class ModelSources:
    library: Path
    offline: bool
    progress: Progress | None

    def load(self, source: str) -> Annotator:
        if source == OBJECT:
            raise ModelError("this library's model was a Python object: pass it again as `model`, or choose another")
        from fwt_search.models.loading import load_model

        path = None if source == DEFAULT else str(self.library / source)
        return load_model(path, offline=self.offline, progress=self.progress)

    def keep(self, given: AnyPath | None) -> str:
        """The source of a model that the user has named. A file is copied into the library."""
        if given is None or given == DEFAULT:
            return DEFAULT
        self.load(path := absolute(given))  # So that a complaint names the user's file.
        if os.path.isdir(path):
            return path
        with open(path, "rb") as original:
            source = f"{_FOLDER}/{hashlib.file_digest(original, 'sha256').hexdigest()[:16]}{os.path.splitext(path)[1]}"
            if not ((kept := self.library / source).exists() and filecmp.cmp(path, kept, shallow=False)):
                kept.parent.mkdir(exist_ok=True)
                original.seek(0)
                with replacing(kept) as draft, draft.open("wb") as file:
                    shutil.copyfileobj(original, file)
        return source

    def check_copy(self, source: str) -> None:
        """Raises if the source is a copy that is lost or damaged."""
        if source.startswith(f"{_FOLDER}/"):
            try:
                self.load(source)
            except ModelError as error:
                raise ModelError(
                    f"the library's copy of its model cannot be used: run `fwt-search index --model FILE` ({error})"
                ) from error

    def delete_other_copies(self, source: str) -> None:
        for kept in (self.library / _FOLDER).glob("*"):
            if f"{_FOLDER}/{kept.name}" != source:
                kept.unlink()
