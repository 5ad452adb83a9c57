"""The two towers, ready to run: exported on first use, then read from the cache."""

import shutil
import threading
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fwt_search.cache import cache_folder, cached_file
from fwt_search.errors import ModelError
from fwt_search.features.interface import Floats
from fwt_search.features.siglip.checkpoint import TOKENIZER, WEIGHTS, fetch
from fwt_search.features.siglip.geometry import IMAGE_SIZE, TEXT_LENGTH
from fwt_search.progress import Progress, Step
from fwt_search.runtime import Session, open_session

VERSION = "siglip2-base-224-v1"
"""Raise this whenever the graphs or their ranges change."""
RANGES_FILE = Path(__file__).parents[2] / "data" / "ranges.npz"

_END_OF_TEXT = 1
_LONGEST_TEXT = 2_000


def pixels_of(image: Image.Image) -> NDArray[np.uint8]:
    return np.asarray(image.resize((IMAGE_SIZE, IMAGE_SIZE), Image.Resampling.BILINEAR, reducing_gap=2.0))


class Encoder:
    """Loads each tower when it is first needed. Any number of threads may use it at once."""

    def __init__(self, *, offline: bool = False, progress: Progress | None = None) -> None:
        self._folder = cache_folder() / VERSION
        self._offline = offline
        self._progress = progress
        self._sessions: dict[str, Session] = {}
        self._lock = threading.Lock()

    def prepare(self) -> None:
        self._session("vision.onnx")

    def regions(self, image: Image.Image, merges: NDArray[np.int64]) -> tuple[Floats, NDArray[np.int64]]:
        """Unit vectors (1 + REGIONS, WIDTH), the whole photo's first; and each patch's region (PATCHES,)."""
        vectors, layout = self._session("vision.onnx").run(None, {"pixels": pixels_of(image), "merges": merges})
        return vectors, layout

    def embed(self, text: str) -> Floats:
        """(WIDTH,): a unit vector. Text beyond the first 63 tokens is not read."""
        (vector,) = self._session("text.onnx").run(None, {"tokens": self.token_embeddings(text)})
        return np.asarray(vector[0])

    def token_embeddings(self, text: str) -> Floats:
        """(1, TEXT_LENGTH, WIDTH)"""
        tokens = np.zeros(TEXT_LENGTH, np.int64)
        pieces = self._tokenizer.encode(text[:_LONGEST_TEXT].lower().encode(errors="replace"))[: TEXT_LENGTH - 1]
        tokens[: len(pieces) + 1] = [*pieces, _END_OF_TEXT]
        rows = self._token_table[tokens]
        return np.asarray(rows["levels"] * rows["scale"][:, None])[None]

    @cached_property
    def _tokenizer(self) -> Any:
        import sentencepiece

        return self._load(TOKENIZER.name, lambda path: sentencepiece.SentencePieceProcessor(str(path)))

    @cached_property
    def _token_table(self) -> Any:
        return self._load("tokens.npy", partial(np.load, mmap_mode="r"))

    def _session(self, name: str) -> Session:
        with self._lock:
            if name not in self._sessions:
                self._sessions[name] = self._load(name, open_session)
            return self._sessions[name]

    def _load(self, name: str, read: Callable[[Path], Any]) -> Any:
        path = self._folder / name
        if not (path.exists() and (self._folder / "complete").exists()):
            (self._folder / "complete").unlink(missing_ok=True)
            cached_file(self._folder / "complete", self._export)
        try:
            return read(path)
        except ModelError:
            raise
        except Exception as error:  # The runtime's errors share no narrower base.
            raise ModelError(f"cannot load {path}: delete that file and run again") from error

    def _export(self, marker: Path) -> None:
        """Everything at once, so that no later use needs the network. An interrupted export keeps what it finished."""
        from fwt_search.features.siglip.text_graph import build_text_graph, write_token_table
        from fwt_search.features.siglip.vision_graph import build_vision_graph

        downloads = self._folder / "downloads"
        tokenizer, weights = (
            fetch(file, downloads, offline=self._offline, progress=self._progress) for file in (TOKENIZER, WEIGHTS)
        )
        ranges = dict(np.load(RANGES_FILE))
        steps: dict[str, Callable[[Path], object]] = {
            "vision.onnx": lambda path: path.write_bytes(build_vision_graph(weights, ranges).SerializeToString()),
            "text.onnx": lambda path: path.write_bytes(build_text_graph(weights, ranges).SerializeToString()),
            "tokens.npy": partial(write_token_table, weights),
            TOKENIZER.name: partial(shutil.copyfile, tokenizer),
        }
        for done, (name, write) in enumerate(steps.items(), 1):
            cached_file(self._folder / name, write)
            if self._progress:
                self._progress(Step("Converting the model", done, len(steps)))
        shutil.rmtree(downloads, ignore_errors=True)
        marker.touch()
