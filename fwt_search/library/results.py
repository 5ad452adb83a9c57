"""A page of hits, with the ways to take it elsewhere."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from fwt_index.errors import LibraryError
from fwt_index.ids import PhotoId
from fwt_index.query import Hit, Page, terms
from fwt_index.records import Box, Metadata
from fwt_index.text import tokenize
from fwt_search.base.paths import AnyPath
from fwt_search.base.progress import Progress, cancellable
from fwt_search.library.viewing import Viewer

if TYPE_CHECKING:
    from fwt_search.base.reports import CopyReport

_COLUMNS = {"id": "VARCHAR", "path": "VARCHAR", "score": "DOUBLE", "taken": "TIMESTAMP"}
_METADATA = {
    "title": "VARCHAR",
    "caption": "VARCHAR",
    "keywords": "VARCHAR[]",
    "place": "VARCHAR",
    "time": "DOUBLE",
    "writing": "VARCHAR",
}
_BOXES_AT_ONCE = 200


class Results(Page):
    """One page of hits, as a sequence. A notebook shows it as thumbnails."""

    _viewer: Viewer | None = None

    def rows(self, *, metadata: bool = False) -> list[dict[str, Any]]:
        """`id`, `path`, `score` and `taken` of each hit, for `pandas.DataFrame` or `pyarrow.Table.from_pylist`.

        `metadata` adds `title`, `caption`, `keywords`, `place`, `time` and `writing`, and needs the library to be open.
        """
        rows = [{name: getattr(hit, name) for name in _COLUMNS} for hit in self.hits]
        if not metadata:
            return rows
        if self._viewer is None:
            raise LibraryError("a copy of results has no metadata: use `Library.show`")
        ids = [hit.id for hit in self.hits]
        described = zip(rows, self._viewer.records(ids), self.hits, self._viewer.writing(ids), strict=True)
        return [row | _described(record) | {"time": hit.time, "writing": text} for row, record, hit, text in described]

    def export(self, file: AnyPath, *, metadata: bool = False) -> None:
        """Write the rows to a `.csv`, `.jsonl` or `.parquet` file."""
        from fwt_search.exports.table_files import export_rows

        columns = _COLUMNS | _METADATA if metadata else _COLUMNS
        numbered = self.hits and all(isinstance(hit.id, int) and hit.id.bit_length() < 64 for hit in self.hits)
        export_rows(file, columns | {"id": "BIGINT"} if numbered else columns, self.rows(metadata=metadata))

    def copy_to(self, folder: AnyPath, *, progress: Progress | None = None) -> CopyReport:
        """Copy the hits' files into a folder, with their sidecars and RAW twins. A name that is taken gets a number."""
        from fwt_search.exports.originals import place_originals

        return place_originals(self.hits, folder, link=False, progress=cancellable(progress, None))

    def link_to(self, folder: AnyPath, *, progress: Progress | None = None) -> CopyReport:
        """As `copy_to`, with symbolic links."""
        from fwt_search.exports.originals import place_originals

        return place_originals(self.hits, folder, link=True, progress=cancellable(progress, None))

    def _repr_html_(self) -> str:
        from fwt_search.library.notebook import as_html

        return as_html(self, self._viewer)

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle holds the data, without the open library."""
        return vars(self) | {"_viewer": None}


def _described(photo: Metadata) -> dict[str, Any]:
    from fwt_search.photos.address import address

    place = ", ".join(address(photo.places)) or None
    return {"title": photo.title, "caption": photo.caption, "keywords": list(photo.keywords), "place": place}


def results_of(page: Page, viewer: Viewer) -> Results:
    """The page as results whose thumbnails and boxes come from the library when they are asked for."""
    results = Results(**vars(page))
    results._viewer = viewer
    visible = (term for term, excluded in terms(page.query) if term.is_visual and not (excluded or term.prefix))
    word = next((term.text for term in visible), None)
    for start in range(0, len(page), _BOXES_AT_ONCE):
        _give_boxes(page.hits[start : start + _BOXES_AT_ONCE], word, viewer)
    return results


def _give_boxes(hits: Sequence[Hit], word: str | None, viewer: Viewer) -> None:
    frames, writing = {hit.id: hit.frame for hit in hits}, {hit.id: hit.writing for hit in hits if hit.writing}

    @cache
    def boxes() -> dict[PhotoId, Box]:
        tokens = set(tokenize(word or ""))
        written = {
            id_: line.box
            for id_, lines in writing.items()
            for line in reversed(lines)
            if not word or tokens.intersection(tokenize(line.text))
        }
        rest = {id_: frame for id_, frame in frames.items() if id_ not in written}
        return (viewer.boxes(rest, word) if word and rest else {}) | written

    for hit in hits:
        hit.set_box_source(boxes)
        hit.defer_offline()
