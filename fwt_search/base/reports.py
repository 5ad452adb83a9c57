"""What a library tells about a run, a photo and itself."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fwt_index.ids import PhotoId
from fwt_index.records import Metadata, Root, Skipped, WrittenLine
from fwt_search.base.errors import FwtSearchError


@dataclass
class IndexReport:
    """What one run of `Library.index` did."""

    added: int = 0
    changed: int = 0
    moved: int = 0
    removed: int = 0
    skipped: int = 0
    """Files and folders that this run could not read. `Library.status` names them."""
    reannotated: int = 0
    """Photos that are unchanged but for the model."""
    photos: int = 0
    """How many the library has now."""
    with_problems: int = 0
    """Photos indexed in spite of broken metadata. `Library.status` gives the details."""
    offline: list[str] = field(default_factory=list)
    """Roots that are missing or empty. Their photos stay."""
    unmatched_text: list[str] = field(default_factory=list)
    """The files in the text CSV that are not photos of the library."""
    unread_kinds: Counter[str] = field(default_factory=Counter)
    """Files that are no photos, by extension."""
    add_again: list[PhotoId] = field(default_factory=list)
    """As `Status.add_again`."""
    library: str = ""
    """The folder of the library that was written."""
    read: int = 0
    """Photos in which this run read writing."""
    videos: int = 0
    """How many of `photos` are videos."""


@dataclass
class RefineReport:
    """What `Library.refine` did."""

    refined: int = 0
    left: int = 0
    """Files among those asked for that are still to be refined."""
    unreadable: int = 0
    """Those of them that were missing or had changed."""


@dataclass
class CheckReport:
    """What `Library.check` found, and what it did about it."""

    damaged: dict[str, int] = field(default_factory=dict)
    """Bad parts by kind, if any: `text`, `codes`, `summaries`, `sketches` (perceptual hashes) and `thumbnails`."""
    decoded: int = 0
    """Pictures that were decoded again."""
    reannotated: int = 0
    """Photos that were annotated again."""
    waiting: list[str] = field(default_factory=list)
    """Files that are needed, but are missing or have changed. The first `index` that finds them mends them."""
    without_thumbnail: list[PhotoId] = field(default_factory=list)
    """Photos without files whose thumbnails were damaged, and are now deleted. Adding them again makes new ones."""
    add_again: list[PhotoId] = field(default_factory=list)
    """As `Status.add_again`."""


@dataclass
class XmpReport:
    """What `Library.write_xmp` did, or in a dry run would do. Paths are those of the sidecars."""

    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    """Path → why it was left as it is."""
    words: dict[str, list[str]] = field(default_factory=dict)
    """The guesses in each sidecar that is created or updated."""


@dataclass
class CopyReport:
    """What `Results.copy_to` or `Results.link_to` did."""

    photos: int = 0
    """How many of the files that were written are hits. The rest are their sidecars and twins."""
    written: dict[str, str] = field(default_factory=dict)
    """Each new file → its original."""
    already_there: dict[str, str] = field(default_factory=dict)
    """The same for files that the folder had, with the same contents."""
    failed: dict[str, str] = field(default_factory=dict)
    """An original → why it was left out."""
    without_file: list[PhotoId] = field(default_factory=list)


@dataclass(frozen=True)
class Rejected:
    """An item that `Library.add_many` could not use."""

    place: int
    """In the input, from 0."""
    id: PhotoId | None
    error: FwtSearchError


@dataclass
class AddReport:
    """What one call of `Library.add_many` did."""

    added: int = 0
    """Items that were stored, whether new or in another's place."""
    rejected: list[Rejected] = field(default_factory=list)


@dataclass(frozen=True)
class PhotoInfo(Metadata):
    """One photo's metadata and words."""

    id: PhotoId = field(kw_only=True)
    annotations: dict[str, float] = field(default_factory=dict)
    """Word → probability, the likeliest first."""
    writing: tuple[WrittenLine, ...] = ()
    """What has been read in it, in reading order."""


class Rows(list[dict[str, Any]]):
    """The answer to SQL: a dictionary for each row. `columns` holds their names, even if there are no rows."""

    def __init__(self, columns: list[str], rows: Iterable[Sequence[Any]]) -> None:
        super().__init__(dict(zip(columns, row, strict=True)) for row in rows)
        self.columns = columns


@dataclass(frozen=True)
class RootStatus(Root):
    """An indexed folder as it is now. It is `offline` if none of its photos is there."""

    photos: int = 0
    missing: int = 0
    videos: int = 0


@dataclass(frozen=True)
class Status:
    """What a library holds."""

    library: str
    """Its folder."""
    photos: int
    missing: int
    """Photos whose files are not there now. Searches find them until an `index` sees that they were deleted."""
    vanished: int
    """Photos whose files have gone. They are recognised if they come back, until `Library.forget`."""
    outdated: int
    """Photos that still have an earlier model's annotations."""
    model: str | None
    quality: str | None
    """`fast`, `balanced` or `best`, or None if the model offers no choice."""
    qualities: dict[str, int]
    """How many frames have each quality. A plain photo has one frame."""
    roots: list[RootStatus]
    skipped: list[Skipped]
    problems: list[Skipped]
    """Metadata and sidecars that were left out of photos that are indexed."""
    add_again: list[PhotoId]
    """Photos without files that need their pixels for the present encoder or quality. They keep their words."""
    ocr: bool
    """Whether indexing reads the writing in pictures."""
    with_writing: int
    """Photos in which writing has been read."""
    unread_writing: int
    """Photos in which the model sees writing that has not been read."""
    writing_problems: list[Skipped]
    """Photos that the reader failed on."""
    videos: int = 0
    """How many of `photos` are videos."""


@dataclass(frozen=True)
class TeachReport:
    """How a word stands after `Library.teach` or `Library.unteach`."""

    word: str
    """As the library spells it."""
    existed: bool
    examples: int
    counter_examples: int
    matches: int
    """How many photos have the word now."""
    notes: tuple[str, ...] = ()
    """To be shown to the user."""


@dataclass(frozen=True)
class TaughtWord:
    """A word of the user's own. An example is given by its present path or id, or else by where it last was."""

    word: str
    examples: tuple[PhotoId, ...]
    counter_examples: tuple[PhotoId, ...]
    learned: bool
    """Whether `Library.learn` adopted it."""


@dataclass(frozen=True)
class LearnedWord:
    """What `Library.learn` made of one keyword."""

    word: str
    photos: int
    """How many have it as a keyword."""
    precision: float | None = None
    recall: float | None = None
    """Both by leave-one-out among the photos with keywords, or None for a word that was not tried."""
    skipped: str | None = None
    """Why it was not adopted."""


class WordCount(NamedTuple):
    """A word, and how many photos a search for it finds."""

    word: str
    photos: int


@dataclass(frozen=True)
class Topic:
    """A theme of a collection. The filter `topic:N` finds its photos."""

    number: int
    words: dict[str, float]
    """The words that mark it out, the most telling first, with the share of its photos that have each."""
    photos: int
    examples: tuple[PhotoId, ...]


@dataclass(frozen=True)
class Copy:
    """One photo in a group of duplicates."""

    id: PhotoId
    path: str | None
    width: int
    height: int
    exact: bool
    """Whether it has the very picture of the group's first."""


class Copies(list[Copy]):
    """A group of duplicates, the best photo first."""
