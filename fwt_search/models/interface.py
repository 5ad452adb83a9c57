"""What a library needs from a model. Importing this loads nothing heavy."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from fwt_index.text import Lexicon

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from PIL.Image import Image

    from fwt_search.features.interface import Floats, Records

Scanner = Callable[["Records", "Records"], "Floats"]
Table = Mapping[str, "NDArray[Any]"]

DEFAULT = "default"
"""Names the built-in model, wherever a path could name another."""
POSTING_FLOOR = 0.2
"""Probabilities from here up are stored as postings; a search with a lower threshold scans the codes."""


@dataclass(frozen=True)
class PhraseScanner:
    """A scanner for what is not in the vocabulary, with what else a search should know of it."""

    scan: Scanner
    note: str = ""
    """A word of explanation for the user."""
    things: tuple[str, ...] = ()
    """Words of the vocabulary that must be plausible in a photo that shows the phrase."""
    word: str | None = None
    """The vocabulary's for it, if it is a word of another language."""

    def __call__(self, codes: Records, summaries: Records) -> Floats:
        return self.scan(codes, summaries)


@dataclass(frozen=True)
class Vocabulary:
    """The words that a model annotates with. A word's id is its index in `words`."""

    words: tuple[str, ...]
    synonyms: Mapping[str, str] = field(default_factory=dict)
    """Another name → its word."""
    broader: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """A word → every word that it implies, nearest first."""

    def lexicon(self, *, inflect: bool = True) -> Lexicon:
        return Lexicon.build(self.words, self.synonyms, self.broader, inflect=inflect)


@dataclass(frozen=True)
class Text:
    """The text around one photo, as evidence of what it shows: no credits, and nothing that a sentence negates."""

    keywords: tuple[str, ...] = ()
    sentences: tuple[str, ...] = ()
    """Title, caption, supplied text and page text."""
    names: tuple[str, ...] = ()
    """The file's stem and each folder below the root, split into words."""


@dataclass(frozen=True)
class Annotations:
    """What a model says of a batch of photos."""

    seen: Floats
    """(photos, words): probabilities from the pixels and their topics."""
    fused: Floats
    """(photos, words): the same with the text as context. Equal to `seen` wherever it is under the floor."""
    topics: Floats
    """(photos, topics): p(topic | photo), zero for all but a photo's few main topics."""
    summaries: Records
    """(photos,): what a scanner needs beside the codes. Depends on the pixels and the model, not on the text."""
    tables: Mapping[str, Table] = field(default_factory=dict)
    """Further rows for DuckDB, by table name. The column `photo` holds indices in this batch."""


@dataclass(frozen=True)
class Location:
    """Where a word is in a photo. Coordinates run from 0 to 1, from the top left of the photo as displayed."""

    point: tuple[float, float]
    """(x, y)"""
    box: tuple[float, float, float, float]
    """(left, top, right, bottom)"""
    mask: NDArray[np.bool_] = field(compare=False, repr=False)
    """(rows, columns): a coarse grid over the whole photo."""
    frame: int = 0
    """As `Hit.frame`."""
    time: float | None = None
    """That frame's, in a video or an animation."""
    page: int | None = None
    """That frame's, from 1."""


@dataclass(frozen=True)
class Contributions:
    """A word's probability after each source of evidence in turn."""

    pixels: float
    topics: float
    text: float


class Annotator(Protocol):
    """A model as a library sees it. Every method may be called from many threads, and uses one core."""

    @property
    def identity(self) -> str:
        """Changes whenever annotations would."""

    @property
    def code_identity(self) -> str:
        """Models that agree on this can read each other's codes."""

    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def code_dtype(self) -> np.dtype[np.void]: ...

    @property
    def summary_dtype(self) -> np.dtype[np.void]: ...

    @property
    def decode_size(self) -> int:
        """`encode` gains nothing from an image whose shorter side is longer than this."""

    def prepare(self) -> None:
        """Fetch and load what `encode` needs, so that a failure comes before any work."""

    def encode(self, image: Image) -> Records:
        """(1,): the code of an upright RGB image. The only step that needs pixels."""

    def annotate(self, codes: Records, texts: Sequence[Text]) -> Annotations:
        """A photo's result depends on its own code and text, never on the rest of the batch."""

    def scanner(self, term: str) -> Scanner | None:
        """(codes, summaries) → `seen` for any word or phrase, or None if the model cannot see it."""

    def explain(self, code: Records, text: Text, term: str) -> Contributions | None:
        """How one photo's probability came about, or None if the model cannot see the term."""

    def locate(self, codes: Records, summaries: Records, term: str) -> list[Location] | None:
        """The likeliest location of the term in each photo, or None if the model cannot tell."""

    def tables(self) -> Mapping[str, Table]:
        """The model's own probability tables, for DuckDB, by name."""


@runtime_checkable
class HasQuality(Protocol):
    """A model that may offer a choice of how finely photos are encoded. `quality` is empty if it offers none."""

    quality: str

    def at_quality(self, quality: str) -> Annotator: ...
