"""What a library tells about a run, a photo and itself."""

from collections import Counter
from dataclasses import dataclass, field

from fwt_index.records import Record, Root, Skipped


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


@dataclass(frozen=True)
class PhotoInfo(Record):
    """One photo's metadata and words."""

    annotations: dict[str, float] = field(default_factory=dict)
    """Word → probability, the likeliest first."""


@dataclass(frozen=True)
class Status:
    photos: int
    vanished: int
    """Photos whose files have gone. They are recognised if they come back, until `Library.forget`."""
    outdated: int
    """Photos that still have an earlier model's annotations."""
    model: str | None
    roots: dict[Root, int]
    """Each indexed folder, and the number of photos below it."""
    skipped: list[Skipped]
    problems: list[Skipped]
    """Metadata and sidecars that were left out of photos that are indexed."""
