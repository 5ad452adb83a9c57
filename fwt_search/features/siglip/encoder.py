"""The two towers, ready to run: exported on first use, then read from the cache."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fwt_exporters.npz import digest
from fwt_index.forks import abandon, in_child, thread_lock
from fwt_search.base.cache import cache_folder, cached_file, verified
from fwt_search.base.progress import Progress
from fwt_search.base.runtime import Session, open_session
from fwt_search.features.interface import Floats
from fwt_search.features.siglip.checkpoint import DEFAULT_CHECKPOINT, Checkpoint
from fwt_search.features.siglip.geometry import Geometry
from fwt_search.features.siglip.qualities import plan_of
from fwt_search.features.siglip.token_table import TokenTable
from fwt_search.features.siglip.tokenizer import Tokenizer

if TYPE_CHECKING:
    from PIL import Image

VERSION = "siglip2-base-224-v1"
"""What a stored code means. With another, libraries encode every photo again, and model files are refused."""
_GRAPHS = 7
"""Raise this whenever the graphs, their ranges or the distilled weights change. Stored codes stay valid."""
RANGES_FILE = Path(__file__).parents[2] / "data" / "ranges.npz"


def resized(image: Image.Image, geometry: Geometry, grid: int) -> Image.Image:
    side = geometry.image_size + (grid - geometry.grid) * geometry.patch_size
    return image.resize((side, side), geometry.resampling, reducing_gap=2.0)


def pixels_of(image: Image.Image, geometry: Geometry, grid: int) -> NDArray[np.uint8]:
    seen = grid * geometry.patch_size
    return np.asarray(resized(image, geometry, grid))[:seen, :seen]


class Encoder:
    """Loads each tower when it is first needed. Any number of threads may use it at once.

    Every checkpoint but the default needs `ranges`, as `measuring.run_in_float` gives them.
    """

    def __init__(
        self,
        checkpoint: Checkpoint = DEFAULT_CHECKPOINT,
        ranges: Mapping[str, Floats] | None = None,
        *,
        offline: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self.checkpoint = checkpoint
        contents = (VERSION, checkpoint.geometry, checkpoint.weights, checkpoint.tokenizer, ranges)
        self.identity = VERSION if ranges is None else f"siglip-{digest(contents)}"
        self._ranges = ranges
        self.folder = cache_folder() / f"{self.identity}-graphs{_GRAPHS}"
        self._offline = offline
        self._progress = progress
        self._sessions: dict[str, Session] = {}
        self._lock = thread_lock()
        in_child(self, lambda encoder: abandon(encoder._sessions.pop("text.phrase.onnx", None)))  # It has threads.

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy uses the cache of the machine that it arrives on, and reports no progress."""
        return partial(Encoder, offline=self._offline), (self.checkpoint, self._ranges)

    def prepare(self, quality: str) -> None:
        self._session("vision", quality)

    def regions(self, image: Image.Image, quality: str) -> tuple[Floats, NDArray[np.int64]]:
        """Unit vectors (1 + REGIONS, width), the whole photo's first; and each patch's region (patches,)."""
        pixels = pixels_of(image, self.checkpoint.geometry, plan_of(quality, self.checkpoint).grid)
        vectors, layout = self._session("vision", quality).run(None, {"pixels": pixels})
        return vectors, layout

    def embed(self, text: str) -> Floats:
        """(width,): a unit vector. Text beyond the checkpoint's length, mostly 63 tokens, is not read."""
        return self._run_text(self._token_table.embeddings(self._tokenizer.ids(text)))

    def embed_all(self, texts: Sequence[str]) -> list[Floats]:
        """As `embed`, for a few texts side by side."""
        table = self._token_table  # On this thread, where Ctrl-C can stop a download.
        with ThreadPoolExecutor(len(texts), "fwt-search") as pool:
            loading = pool.submit(self._session, "text", "phrase")  # Meanwhile the tokenizer loads.
            tokens = [table.embeddings(self._tokenizer.ids(text)) for text in texts]
            loading.result()
            return list(pool.map(self._run_text, tokens))

    def _run_text(self, tokens: Floats) -> Floats:
        (vector,) = self._session("text", "phrase").run(None, {"tokens": tokens})
        return np.asarray(vector[0])

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self._file(self.checkpoint.tokenizer.name), self.checkpoint.geometry.text_length)

    @cached_property
    def _token_table(self) -> TokenTable:
        return TokenTable(self._file("tokens.npy"))

    def _session(self, tower: str, graph: str) -> Session:
        with self._lock:
            if (name := f"{tower}.{graph}.onnx") not in self._sessions:
                self._sessions[name] = open_session(self._file(name, f"{tower}.weights"), as_stored=tower == "text")
            return self._sessions[name]

    def _file(self, name: str, *needed: str) -> Path:
        """Exported first, if it or a file that it needs is missing."""
        paths = [self.folder / x for x in (name, *needed)]
        cached_file(self.folder / "complete", self._export, *paths, progress=self._progress)
        path, *_ = map(verified, paths)
        return path

    def _export(self, marker: Path) -> None:
        from fwt_search.features.siglip.exporting import export

        ranges = self._ranges or dict(np.load(RANGES_FILE))
        export(self.checkpoint, ranges, self.folder, offline=self._offline, progress=self._progress)
        marker.touch()
