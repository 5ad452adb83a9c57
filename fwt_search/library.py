"""The entry point of the Python API."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from fwt_index.errors import QueryError
from fwt_index.query.parser import parse
from fwt_index.query.results import Hit, Options, Results, Sort
from fwt_index.query.search import search
from fwt_index.query.tree import Query, Term, all_of
from fwt_index.records import MATCH_PROBABILITY, Record
from fwt_index.storage.snapshot import Snapshot, Stored
from fwt_index.storage.sql import below
from fwt_index.storage.store import Store
from fwt_index.text.lexicon import Lexicon
from fwt_search.errors import InputError, ModelError, UnknownPhotoError
from fwt_search.library_model import LibraryModel, as_records, text_of
from fwt_search.paths import AnyPath, Speller, absolute, enclosing, real
from fwt_search.progress import Progress
from fwt_search.reports import IndexReport, PhotoInfo, Status

if TYPE_CHECKING:
    from fwt_search.models.interface import Annotator, Contributions, Location, Records

PhotoRef = AnyPath | Hit | int
"""A photo's path, a hit, or a hit's id."""


class Library:
    """A searchable collection of photos, kept in one folder.

    Any number of threads may share one, and it sees what other processes commit.

    `model` is what `index` will annotate with: a model file, `"default"` or an `Annotator`. Without it a library keeps
    the model that it has. `offline` forbids downloads, and `threads` is the most cores that indexing may use.
    """

    def __init__(
        self,
        path: AnyPath,
        *,
        model: Annotator | AnyPath | None = None,
        create: bool = True,
        read_only: bool = False,
        offline: bool = False,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        if threads is not None and threads < 1:
            raise InputError(f"threads must be 1 or more, not {threads}")
        self.path = Path(real(path))
        self._store = Store(self.path, create=create, read_only=read_only)
        self._model = LibraryModel(self._store, model, offline, progress)
        self._threads = threads
        self._progress = progress

    def index(
        self,
        *folders: AnyPath | Iterable[AnyPath],
        text: AnyPath | None = None,
        model: Annotator | AnyPath | None = None,
        exclude: str | Iterable[str] | None = None,
    ) -> IndexReport:
        """Bring the library up to date with the folders, or with all its roots if none is given.

        `text` is a CSV with the columns `file` and `text`. `exclude` holds globs, which replace the folders' earlier
        ones. Roots, globs, text and model all persist. An exception from the progress callback cancels the run; what
        has been done is kept.
        """
        from fwt_search.indexing.run import Request, run_indexing

        paths = [path for item in folders for path in ([item] if isinstance(item, str | os.PathLike) else item)]
        globs = None if exclude is None else tuple(filter(None, _listed(exclude)))
        request = Request(paths, text, model, globs, self._threads, self._progress or (lambda step: None))
        return run_indexing(self._store, self._model, request)

    def search(
        self,
        query: str | Query | None = None,
        *,
        include: str | Iterable[str] = (),
        exclude: str | Iterable[str] = (),
        limit: int | None = None,
        offset: int = 0,
        threshold: float = MATCH_PROBABILITY,
        exclude_threshold: float = MATCH_PROBABILITY,
        sort: Sort = "score",
        explain: bool = False,
    ) -> Results:
        """The photos that match the query and every term in `include`, and none in `exclude`.

        Only a string given as `query` is parsed; each item of the lists is one word or phrase. With no terms at all,
        every photo matches. Without a `limit` all hits are returned. `explain` fills in their `reasons`.
        """
        if not isinstance(query, str | Query | None):
            raise QueryError(f"a query is a string, a Term or a Filter, not {type(query).__name__}")
        listed = [*map(Term, _listed(include)), *(~Term(term) for term in _listed(exclude))]

        def read(lexicon: Lexicon) -> Query:
            if query is None:
                return all_of(*listed)
            return all_of(parse(query, lexicon) if isinstance(query, str) else query, *listed)

        options = Options(limit, offset, threshold, exclude_threshold, sort, explain)
        return search(self._store, read, options, self._model.scanner)

    def show(self, photo: PhotoRef) -> PhotoInfo:
        """A photo's metadata, and its words with their probabilities."""
        with self._store.reading() as snapshot:
            stored = _find(snapshot, photo)
            return PhotoInfo(**vars(stored.record), annotations=snapshot.annotations(stored.doc))

    def locate(self, photo: PhotoRef, word: str) -> Location:
        """The likeliest place of a word or phrase in a photo, whether or not it is there."""
        view = self._view(photo, word)
        if (locations := view.model.locate(view.code, view.summary, view.term)) is None:
            raise ModelError(f"this library's model cannot tell where '{word}' is")
        return locations[0]

    def explain(self, photo: PhotoRef, word: str) -> Contributions | None:
        """What pixels, topics and text each gave to a word's probability, or None if the model cannot see it."""
        view = self._view(photo, word)
        return view.model.explain(view.code, text_of(view.record), view.term)

    def status(self) -> Status:
        """What the library holds, and what it could not read."""
        with self._store.reading() as snapshot:
            model = snapshot.state.model
            return Status(
                photos=snapshot.count(),
                vanished=snapshot.sql.value("SELECT count(*) FROM vanished"),
                outdated=snapshot.outdated,
                model=model.identity if model else None,
                roots={root: snapshot.count(root.path) for root in snapshot.roots()},
                skipped=snapshot.skipped(),
                problems=snapshot.problems(),
            )

    def forget(self, *roots: AnyPath) -> int:
        """Drop the roots with their photos; with none given, drop what is kept about vanished photos.

        Returns how many photos were forgotten. No photo's file is touched.
        """
        with self._store.indexing():
            with self._store.reading() as snapshot:
                known = [root.path for root in snapshot.roots()]
                folders = list(map(Speller(known).spell_folder, roots))
                for folder in folders:
                    if not snapshot.sql.rows(f"FROM roots WHERE {below([folder])}"):
                        advice = "exclude it instead" if enclosing(folder, known) else "`fwt-search status` lists them"
                        raise InputError(f"{folder} is not a root of this library: {advice}")
            with self._store.writing() as writer:
                return writer.forget(folders or None)

    def repair(self) -> None:
        """Check the Whoosh index, and rebuild from the catalog what is missing or damaged."""
        with self._store.writing() as writer:
            writer.text.repair()

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Library({str(self.path)!r})"

    def _view(self, photo: PhotoRef, word: str) -> _ModelView:
        with self._store.reading() as snapshot:
            stored, info, vectors = _find(snapshot, photo), snapshot.state.model, snapshot.vectors
            term = snapshot.lexicon.key(Term(word).text)
        if info is None or stored.generation != vectors.generation:
            raise ModelError(f"{stored.record.path} is not annotated by this model yet: run `fwt-search index`")
        model = self._model.stored(info)
        code = as_records(vectors.codes[[stored.picture]], model.code_dtype)
        summary = as_records(vectors.summaries[[stored.picture]], model.summary_dtype)
        return _ModelView(model, stored.record, code, summary, term)


@dataclass(frozen=True)
class _ModelView:
    """One photo and one term, as the model takes them."""

    model: Annotator
    record: Record
    code: Records
    summary: Records
    term: str


def _find(snapshot: Snapshot, photo: PhotoRef) -> Stored:
    if isinstance(photo, Hit | int):
        name = f"photo {photo}" if isinstance(photo, int) else photo.path
        found = snapshot.photos("id = ?", photo if isinstance(photo, int) else photo.id)
    else:
        name = absolute(photo)
        spelled = Speller(root.path for root in snapshot.roots()).spell(photo)
        found = snapshot.photos("path = ?", spelled) or snapshot.photos("path = ?", real(photo))
        if not found and (skipped := snapshot.sql.rows("SELECT reason FROM skipped WHERE path = ?", spelled)):
            raise UnknownPhotoError(f"{name} was skipped: {skipped[0][0]}")
    if not found:
        raise UnknownPhotoError(f"{name} is not in the library")
    return found[0]


def _listed(items: str | Iterable[str]) -> Iterable[str]:
    """A lone string is one item, not its letters."""
    return [items] if isinstance(items, str) else items
