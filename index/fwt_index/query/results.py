"""What a search is asked, and what it returns."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from numbers import Integral, Real
from typing import Literal, get_args, overload

from fwt_index.errors import LibraryError, QueryError
from fwt_index.ids import PhotoId
from fwt_index.query.tree import Query, Term
from fwt_index.records import Box, WrittenLine
from fwt_index.storage.id_sets import IdSet

Sort = Literal["score", "date", "newest", "oldest"]
"""`date` is the same as `newest`."""


@dataclass(frozen=True)
class Options:
    limit: int | None
    offset: int
    threshold: float
    exclude_threshold: float
    sort: Sort
    explain: bool
    facets: bool = False
    unique: bool = False
    within: IdSet | None = None

    def __post_init__(self) -> None:
        for name, count in (("limit", 0 if self.limit is None else self.limit), ("offset", self.offset)):
            if not isinstance(count, Integral) or count < 0:
                raise QueryError(f"{name} must be a whole number from 0 up, not {count!r}")
        for name, cut in (("threshold", self.threshold), ("exclude_threshold", self.exclude_threshold)):
            if not isinstance(cut, Real) or not 0 <= float(cut) <= 1:
                raise QueryError(f"{name} must be a probability from 0 to 1, not {cut!r}")
        if self.sort not in get_args(Sort):
            raise QueryError(f"sort must be 'score', 'newest' (or 'date') or 'oldest', not {self.sort!r}")

    def cut(self, excluded: bool) -> float:
        return self.exclude_threshold if excluded else self.threshold


@dataclass(frozen=True)
class Reason:
    """How one term of a query stands in one photo."""

    term: Term
    excluded: bool
    matched: bool
    source: str
    """The strongest evidence: `pixels`, `writing`, `name`, `text`, `keyword`, `camera`, `place` or `correction`."""
    probability: float
    """The model's probability. It reads 0 under the floor of the postings, unless the search scanned the codes."""


@dataclass(frozen=True)
class _HitFields:
    path: str | None
    """None for a photo that has no file."""
    score: float
    """From 0 to 1. It orders the results, and has no part in choosing them."""
    id: PhotoId
    """The id that was given to `add`. A file has one such as `fwt:12`, which lasts through edits and moves."""
    taken: datetime | None
    offline: bool = False
    """Whether its file is missing."""
    reasons: tuple[Reason, ...] = ()
    """One for each term, if the search was asked to explain."""
    taken_precision: str | None = None
    """`year`, `month`, `day` or `time`. `taken` is the start of that period."""
    time: float | None = None
    """The moment of a video or an animation that fits the query best, in seconds."""
    frame: int = 0
    """The number of the frame that fits best, from 0, as in the view `frames`."""
    writing: tuple[WrittenLine, ...] = ()
    """The lines of that frame in which the query's words were found."""


class Hit(_HitFields):
    """One photo that a search found. It compares, copies and pickles as its fields alone."""

    _boxes: Callable[[], Mapping[PhotoId, Box]] | None = None

    def set_box_source(self, boxes: Callable[[], Mapping[PhotoId, Box]]) -> None:
        self._boxes = boxes

    def defer_offline(self) -> None:
        """The file is looked for when `offline` is first read, so that a search itself waits for no photo's disk."""
        del vars(self)["offline"]

    @cached_property
    def offline(self) -> bool:
        return self.path is not None and not os.path.exists(self.path)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_boxes": None, "offline": self.offline}

    @property
    def box(self) -> Box | None:
        """(left, top, right, bottom) of the first included term, from 0 to 1, or None if it has no location.

        Reading it loads the model, and needs the library to be still open.
        """
        if self._boxes is None:
            raise LibraryError("a copy of a hit has no box: use `Library.locate`")
        return self._boxes().get(self.id)


@dataclass(frozen=True)
class Facets:
    """How many photos of a result, on all its pages, have each value."""

    words: dict[str, int]
    """The commonest first. A count is the total of the same search with that word required."""
    years: dict[int, int]
    """The newest first, without undated photos."""
    folders: dict[str, int]
    """The folder that each file lies directly in, the fullest first."""


@dataclass(frozen=True)
class Page(Sequence[Hit]):
    """One page of hits, as a sequence."""

    hits: list[Hit]
    total: int
    """How many photos matched, on all pages together."""
    offset: int
    query: Query
    """The query as it was read."""
    notes: tuple[str, ...] = ()
    """Choices in reading the query, and ways in which the answer falls short, to be shown to the user."""
    suggestion: Query | None = None
    """The query in another spelling, if a word of it is unknown and close to one that the library has."""
    facets: Facets | None = None
    """Counts over all pages, if the search was asked for them."""
    videos: int = 0
    """How many of `total` are videos."""

    def __len__(self) -> int:
        return len(self.hits)

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | list[Hit]:
        return self.hits[index]

    def __eq__(self, other: object) -> bool:
        """Equal to any sequence of the same hits, so that `results == []` means what it says."""
        return self.hits == list(other) if isinstance(other, Sequence) else NotImplemented
