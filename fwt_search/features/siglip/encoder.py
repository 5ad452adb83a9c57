"""The two towers, ready to run: exported on first use, then read from the cache."""

from __future__ import annotations

import shutil
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fwt_exporters.npz import digest
from fwt_search.cache import cache_folder, cached_file
from fwt_search.errors import ModelError
from fwt_search.features.interface import Floats, Records
from fwt_search.features.siglip.checkpoint import DEFAULT_CHECKPOINT, Checkpoint
from fwt_search.features.siglip.geometry import BASE, Geometry
from fwt_search.features.siglip.tokenizer import Tokenizer
from fwt_search.progress import Progress, Step
from fwt_search.runtime import Session, open_session

if TYPE_CHECKING:
    from PIL import Image

VERSION = "siglip2-base-224-v1"
"""Raise this whenever the graphs or their ranges change."""
RANGES_FILE = Path(__file__).parents[2] / "data" / "ranges.npz"


def resized(image: Image.Image, geometry: Geometry) -> Image.Image:
    return image.resize((geometry.image_size, geometry.image_size), geometry.resampling, reducing_gap=2.0)


def pixels_of(image: Image.Image, geometry: Geometry = BASE) -> NDArray[np.uint8]:
    seen = geometry.grid * geometry.patch_size
    return np.asarray(resized(image, geometry))[:seen, :seen]


def embeddings_of(rows: Records) -> Floats:
    """A text's rows of the token table → (1, text length, width)."""
    return np.asarray(rows["levels"] * rows["scale"][:, None])[None]


def _constants_of(graph: Path) -> Path:
    """The same for a graph's draft."""
    return graph.with_name(f"{graph.name.partition('.')[0]}.weights")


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
        self._folder = cache_folder() / self.identity
        self._offline = offline
        self._progress = progress
        self._sessions: dict[str, Session] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy uses the cache of the machine that it arrives on, and reports no progress."""
        return partial(Encoder, offline=self._offline), (self.checkpoint, self._ranges)

    def prepare(self) -> None:
        self._session("vision.onnx")

    def regions(self, image: Image.Image, merges: NDArray[np.int64]) -> tuple[Floats, NDArray[np.int64]]:
        """Unit vectors (1 + REGIONS, width), the whole photo's first; and each patch's region (patches,)."""
        pixels = pixels_of(image, self.checkpoint.geometry)
        vectors, layout = self._session("vision.onnx").run(None, {"pixels": pixels, "merges": merges})
        return vectors, layout

    def embed(self, text: str) -> Floats:
        """(width,): a unit vector. Text beyond the checkpoint's length, mostly 63 tokens, is not read."""
        return self._run_text(embeddings_of(self._token_table[self._tokenizer.ids(text)]))

    def embed_all(self, texts: Sequence[str]) -> list[Floats]:
        """As `embed`, for a few texts side by side."""
        table = self._token_table  # On this thread, where Ctrl-C can stop a download.
        with ThreadPoolExecutor(len(texts), "fwt-search") as pool:
            loading = pool.submit(self._session, "text.onnx")  # Meanwhile the tokenizer loads.
            tokens = [embeddings_of(table[self._tokenizer.ids(text)]) for text in texts]
            loading.result()
            return list(pool.map(self._run_text, tokens))

    def _run_text(self, tokens: Floats) -> Floats:
        (vector,) = self._session("text.onnx").run(None, {"tokens": tokens})
        return np.asarray(vector[0])

    @cached_property
    def _tokenizer(self) -> Any:
        length = self.checkpoint.geometry.text_length
        return self._load(self.checkpoint.tokenizer.name, lambda path: Tokenizer(path, length))

    @cached_property
    def _token_table(self) -> Any:
        return self._load("tokens.npy", partial(np.load, mmap_mode="r"))

    def _session(self, name: str) -> Session:
        with self._lock:
            if name not in self._sessions:
                if not _constants_of(self._folder / name).exists():
                    (self._folder / name).unlink(missing_ok=True)  # The two are made together.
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
        from fwt_exporters.graph import move_constants
        from fwt_search.features.siglip.text_graph import build_text_graph, write_token_table
        from fwt_search.features.siglip.vision_graph import build_vision_graph

        checkpoint, geometry = self.checkpoint, self.checkpoint.geometry
        tokenizer, weights = checkpoint.files(offline=self._offline, progress=self._progress)
        ranges = self._ranges or dict(np.load(RANGES_FILE))

        def write_graph(build: Callable[..., Any], path: Path) -> None:
            graph, constants = build(weights, ranges, geometry), _constants_of(path)
            constants.unlink(missing_ok=True)
            cached_file(constants, partial(move_constants, graph, constants.name))
            path.write_bytes(graph.SerializeToString())

        steps: dict[str, Callable[[Path], object]] = {
            "vision.onnx": partial(write_graph, build_vision_graph),
            "text.onnx": partial(write_graph, build_text_graph),
            "tokens.npy": partial(write_token_table, weights, geometry),
            checkpoint.tokenizer.name: partial(shutil.copyfile, tokenizer),
        }
        for done, (name, write) in enumerate(steps.items(), 1):
            cached_file(self._folder / name, write)
            if self._progress:
                self._progress(Step("Converting the model", done, len(steps)))
        shutil.rmtree(checkpoint.downloads, ignore_errors=True)
        marker.touch()
