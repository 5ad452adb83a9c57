"""The entry point of the Python API."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Self, TypeVar

from fwt_index.forks import delaying_forks
from fwt_index.ids import PhotoId
from fwt_index.query import (
    Execution,
    Hit,
    Knowledge,
    LibraryKnowledge,
    Options,
    ParsedQuery,
    Query,
    Sort,
    Term,
    all_of,
    check_size,
    execute,
    page_of,
    parse,
)
from fwt_index.records import MATCH_PROBABILITY
from fwt_index.storage import Snapshot, Store
from fwt_search.base.arguments import as_list, checked_count, checked_path, checked_paths, checked_strings, require
from fwt_search.base.lookup import PhotoRef, find, id_set
from fwt_search.base.paths import AnyPath, real
from fwt_search.base.progress import Progress, Step, cancellable, reporting_waits
from fwt_search.library.resolver import LibraryResolver
from fwt_search.library.results import Results, results_of
from fwt_search.library.viewing import Viewer
from fwt_search.models.library_model import LibraryModel
from fwt_search.models.sources import checked_model
from fwt_search.photos.new_photo import ImageSource, NewPhoto

if TYPE_CHECKING:
    from distributed import Client

    from fwt_search.base import reports
    from fwt_search.indexing.adding import Adder
    from fwt_search.models.interface import Annotator, Contributions, Location
    from fwt_search.teaching.teacher import Teacher

T = TypeVar("T")


class Library:
    """A searchable collection of photos, kept in one folder.

    Any number of threads may share one, and it sees what other processes commit.

    `model` is what `index` will annotate with: a model file, `"default"` or an `Annotator`. Without it a library keeps
    the model that it has. `offline` forbids downloads, and `threads` is the most cores that indexing may use.
    Without `thumbnails`, `add` keeps no small copy of a photo.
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
        thumbnails: bool = True,
    ) -> None:
        require(progress, Callable | None, "progress is a function")
        self._threads = None if threads is None else checked_count(threads, "threads")
        self._progress = progress
        self._thumbnails = thumbnails
        model = checked_model(model)
        self.path = Path(real(checked_path(path, "a library")))
        upgrading = partial(cancellable(progress, None), Step("Upgrading the library", 0, None))
        waiting = reporting_waits(progress)
        self._store = Store(self.path, create=create, read_only=read_only, on_upgrade=upgrading, on_wait=waiting)
        self._model = LibraryModel(self._store, model, offline, progress)
        self._viewer = Viewer(self._store, self._model)

    def index(
        self,
        *folders: AnyPath | Iterable[AnyPath],
        changed: AnyPath | Iterable[AnyPath] | None = None,
        text: AnyPath | None = None,
        model: Annotator | AnyPath | None = None,
        exclude: str | Iterable[str] | None = None,
        unexclude: str | Iterable[str] = (),
        thesaurus: AnyPath | None = None,
        quality: str | None = None,
        ocr: bool | None = None,
        cluster: str | Client | None = None,
        cancel: Event | None = None,
    ) -> reports.IndexReport:
        """Bring the library up to date with the folders, or with all its roots if none is given.

        `changed` limits it to these files and folders, which may have gone, and spares it the walk of their roots.
        `text` is a CSV with the columns `file` and `text`. `exclude` adds globs to the folders', `unexclude` takes
        some away, and `exclude=[]` all.
        `thesaurus` is a word list to lay over the model's, or `""` for none. `quality` is `fast`, `balanced` or
        `best`, and changing it decodes every photo again. With `ocr`, it goes on to read the writing in the pictures
        that show some. All of these persist.

        `cluster` is the address of a Dask scheduler, or a client, whose workers are to read and annotate the photos.
        Setting `cancel` stops the run, as does an exception from the progress callback; what has been done is kept.
        """
        from fwt_search.indexing.run import Request, run_indexing

        require(quality, str | None, "quality is 'fast', 'balanced' or 'best'")
        require(ocr, bool | None, "ocr is True or False")
        request = Request(
            folders=checked_paths(folders, "a folder"),
            threads=self._threads,
            progress=cancellable(self._progress, cancel),
            changed=None if changed is None else checked_paths((changed,), "a changed path"),
            text=None if text is None else checked_path(text, "text"),
            model=checked_model(model),
            exclude=() if exclude is None else checked_strings(exclude, "exclude") or ("",),
            unexclude=checked_strings(unexclude, "unexclude"),
            thesaurus=None if thesaurus is None else checked_path(thesaurus, "thesaurus"),
            quality=quality,
            ocr=ocr,
            cluster=cluster,
        )
        return run_indexing(self._store, self._model, request)

    def watch(
        self,
        *folders: AnyPath | Iterable[AnyPath],
        rescan_minutes: float = 15,
        refine: bool = False,
        on_report: Callable[[reports.IndexReport], object] | None = None,
        warn: Callable[[str], object] | None = None,
        cancel: Event | None = None,
    ) -> None:
        """Index the folders, and then keep all the roots up to date until `cancel` is set.

        A scan every `rescan_minutes` finds what no event told of. `on_report` gets the report of the first run, and
        of each that changed something. `warn` is told if events cannot be followed, so that only scans are left.
        With `refine`, it refines photos at low priority while nothing is new.
        """
        from fwt_search.indexing.run import Request
        from fwt_search.indexing.watching import Settings, Watcher

        request = Request(checked_paths(folders, "a folder"), self._threads, cancellable(self._progress, cancel))
        settings = Settings(rescan_minutes, refine, on_report, warn, cancel or Event())
        Watcher(self._store, self._model, request, settings).run()

    def refine(
        self, query: str | Query | None = None, *, minutes: float | None = None, cancel: Event | None = None
    ) -> reports.RefineReport:
        """Look at the files again more closely, newest first: all of them, or those that may match the query.

        It stops after `minutes`, or when `cancel` is set, and the next call goes on from there.
        """
        from fwt_search.indexing.refining import refine
        from fwt_search.models.interface import POSTING_FLOOR

        require(minutes, int | float | None, "minutes is a number")
        # A closer look is for the photos in which a small thing has been missed, and not only for the hits.
        ids = None if query is None else {hit.id for hit in self.search(query, threshold=POSTING_FLOOR)}
        seconds = float("inf") if minutes is None else minutes * 60
        progress = cancellable(self._progress, cancel)
        return refine(self._store, self._model.current(), ids, seconds, self._threads, progress)

    @delaying_forks()
    def add(
        self,
        id: PhotoId,
        image: ImageSource,
        *,
        text: str | None = None,
        keywords: str | Iterable[str] | None = None,
        taken: date | str | None = None,
    ) -> None:
        """Store a photo that has no file, in place of any with this id. It can be found once this returns.

        `image` is bytes, an open file, a PIL image or an RGB array. `keywords` and `taken` override its own metadata.
        """
        self._adder().add(NewPhoto(id, image, text, keywords, taken))

    def add_many(self, photos: Iterable[NewPhoto | Sequence[Any]], *, cancel: Event | None = None) -> reports.AddReport:
        """As `add`, on every core, for any number of `NewPhoto`s or rows `(id, image[, text, keywords, taken])`.

        An item that cannot be used is listed in the report, and the rest go on. Only the calling thread iterates.
        """
        return self._adder().add_many(photos, self._threads, cancellable(self._progress, cancel))

    def update(
        self,
        photo: Hit | PhotoId,
        *,
        text: str | None = None,
        keywords: str | Iterable[str] | None = None,
        taken: date | str | None = None,
    ) -> None:
        """Change an added photo's text without its pixels. None leaves a field as it is, and `""` clears it."""
        self._adder().update(photo, text, keywords, taken)

    def remove(self, *photos: Hit | PhotoId | Iterable[Hit | PhotoId]) -> None:
        """Remove added photos: all of them, or none if one is unknown."""
        self._adder().remove(tuple(photo for group in photos for photo in as_list(group)))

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
        facets: bool = False,
        unique: bool = False,
        read_files: bool | None = None,
        within: Hit | PhotoId | Iterable[Hit | PhotoId] | None = None,
    ) -> Results:
        """The photos that match the query and every term in `include`, and none in `exclude`.

        Only a string given as `query` is parsed; each item of the lists is one word or phrase. With no terms at all,
        every photo matches. Without a `limit` all hits are returned. `explain` fills in their `reasons`, and
        `facets` counts all the matches by word, year and folder. `unique` keeps the best of each group of copies.
        `within` limits the search and its facets to these ids or hits. Without `read_files`, `like:` takes only photos
        that are searched. That is the default with `within`, and is what queries from strangers need.
        """
        require(query, str | Query | None, "a query is a string, a Term or a Filter")
        included, excluded = checked_strings(include, "include"), checked_strings(exclude, "exclude")
        terms = [*map(Term, included), *(~Term(term) for term in excluded)]
        check_size(all_of(query, *terms) if isinstance(query, Query) else all_of(*terms))

        def read(knowledge: Knowledge) -> ParsedQuery:
            reading = parse(query, knowledge) if isinstance(query, str) else ParsedQuery(query or all_of())
            return replace(reading, query=all_of(reading.query, *terms))

        ids = None if within is None else id_set(within)
        options = Options(limit, offset, threshold, exclude_threshold, sort, explain, facets, unique, ids)
        resolver = LibraryResolver(self._store, self._model, ids is None if read_files is None else read_files, ids)
        return results_of(execute(self._store, read, options, resolver, page_of), self._viewer)

    @delaying_forks()
    def teach(
        self, word: str, photos: PhotoRef | Iterable[PhotoRef] = (), *, not_photos: PhotoRef | Iterable[PhotoRef] = ()
    ) -> reports.TeachReport:
        """Teach a new word or correct a known one, from photos that show it and photos that do not.

        They add to the word's earlier examples, and a later verdict on a photo replaces an earlier one.
        """
        return self._teacher().teach(word, photos, not_photos)

    @delaying_forks()
    def unteach(self, word: str, photos: PhotoRef | Iterable[PhotoRef] = ()) -> reports.TeachReport:
        """Take back the verdicts on these photos, or else all that was taught about the word.

        A word that `learn` adopted is dropped if it has no verdicts to take back.
        """
        return self._teacher().unteach(word, photos)

    def learn(self, *, people: bool = False, cancel: Event | None = None) -> list[reports.LearnedWord]:
        """Learn the photos' keywords, in place of what was learned before.

        Only the words that pixels predict are adopted. People's names are left out unless `people` is set.
        """
        from fwt_search.teaching.learning import learn

        return learn(self._store, self._model.current(), people, cancellable(self._progress, cancel))

    def unlearn(self) -> int:
        """Undo `learn`, and return how many words it had adopted. What was taught stays."""
        from fwt_search.teaching.learning import unlearn

        return unlearn(self._store, self._model.current())

    def taught(self) -> list[reports.TaughtWord]:
        """The taught, corrected and learned words, with their examples."""
        from fwt_search.teaching.exchange import taught_words

        return self._store.read(taught_words)

    def export_words(self, file: AnyPath) -> int:
        """Write those words to a `.json` file, and return how many there are."""
        from fwt_search.teaching.exchange import export_words

        return export_words(self._store, file)

    def import_words(self, file: AnyPath) -> int:
        """Add the words that `export_words` wrote. The library need not hold their examples."""
        from fwt_search.teaching.exchange import import_words

        return import_words(self._store, self._model.current(), checked_path(file, "the file to read"))

    def duplicates(self) -> list[reports.Copies]:
        """Groups of exact and near copies: the largest groups first, and the best photo first in each."""
        from fwt_search.browsing.copies import duplicates

        return duplicates(self._store)

    def words(self, prefix: str = "", limit: int | None = None) -> list[reports.WordCount]:
        """The words that photos have, the commonest first. Each count is the total of a search for the word."""
        from fwt_search.browsing.overview import words

        require(prefix, str, "prefix is a string")
        return _first(self._store.read(lambda snapshot: words(snapshot, prefix)), limit)

    def topics(self, limit: int | None = None) -> list[reports.Topic]:
        """The collection's themes, the largest first. `topic:N` finds the photos of one, the most typical first."""
        from fwt_search.browsing.overview import topics

        return _first(self._store.read(topics), limit)

    def show(self, photo: PhotoRef) -> reports.PhotoInfo:
        """A photo's metadata, and its words with their probabilities."""
        from fwt_search.browsing.overview import photo_info

        return self._store.read(lambda snapshot: photo_info(snapshot, find(snapshot, photo)))

    @delaying_forks()
    def locate(self, photo: PhotoRef, word: str) -> Location:
        """The likeliest location of a word or phrase in a photo, whether or not it is there."""
        return self._viewer.locate(photo, word)

    @delaying_forks()
    def explain(self, photo: PhotoRef, word: str) -> Contributions | None:
        """What pixels, topics and text each gave to a word's probability, or None if the model cannot see it."""
        return self._viewer.explain(photo, word)

    def thumbnail(self, photo: PhotoRef, size: int = 256) -> bytes | None:
        """An upright JPEG of at most `size` pixels a side. None for a photo that was added without a thumbnail."""
        return self._viewer.thumbnail(photo, checked_count(size, "size"))

    def sql(self, query: str, *parameters: Any) -> reports.Rows:
        """The rows of one SELECT over the library's views. Each `?` takes a parameter. It can change nothing."""
        from fwt_search.exports.table_files import query_rows

        return query_rows(self._store, query, parameters)

    def export(self, file: AnyPath, query: str = "FROM annotations", *parameters: Any) -> None:
        """Write all annotations, or the rows of another SELECT, to a `.csv`, `.jsonl` or `.parquet` file."""
        from fwt_search.exports.table_files import export_query

        export_query(file, self._store, query, parameters)

    def write_xmp(
        self,
        query: str | Query | None = None,
        *,
        threshold: float = 0.8,
        own_words: bool = False,
        vocabulary: AnyPath | None = None,
        dry_run: bool = False,
    ) -> reports.XmpReport:
        """Put the sure words of all photos, or of a query's hits, in XMP sidecars, under the keyword `fwt-search`.

        `own_words` allows only the library's keywords, thesaurus and taught words, and `vocabulary` those in a file.
        """
        from fwt_search.exports.sidecars import Request, write_xmp

        file = None if vocabulary is None else checked_path(vocabulary, "vocabulary")
        request = Request(threshold, file, own_words, dry_run)
        return write_xmp(self._store, lambda: self.search(query), request, self._progress)

    def status(self) -> reports.Status:
        """What the library holds, what it could not read, and how many of its files are missing now."""
        from fwt_search.library.status import status_of

        return status_of(self._store)

    def forget(self, *roots: AnyPath | Iterable[AnyPath]) -> int:
        """Drop the roots with their photos; with none given, drop what is kept about vanished photos.

        Returns how many photos were forgotten. No photo's file is touched.
        """
        from fwt_search.indexing.forgetting import forget_roots

        return forget_roots(self._store, checked_paths(roots, "a root"))

    def forget_writing(self) -> int:
        """Erase all the writing that has been read in pictures, and read no more. Returns how many photos had some."""
        with self._store.indexing(reporting_waits(self._progress)), self._store.writing() as writer:
            count = self._store.read(lambda snapshot: snapshot.writing.count())
            writer.forget_writing()
        return count

    def check(self, *, cancel: Event | None = None) -> reports.CheckReport:
        """Verify the library's files, and rebuild what is damaged. Raises LibraryError if that is the catalog."""
        from fwt_search.indexing.checking import check_library

        return check_library(self._store, self._model, self._threads, cancellable(self._progress, cancel))

    def close(self) -> None:
        """Let go of its files. Any further use raises LibraryClosedError."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Library({str(self.path)!r})"

    def _teacher(self) -> Teacher:
        from fwt_search.teaching.teacher import Teacher

        return Teacher(self._store, self._model)

    def _adder(self) -> Adder:
        from fwt_search.indexing.adding import Adder

        self._store.check_writable()
        return Adder(self._store, self._model, self._thumbnails)


def snapshot_of(library: Library) -> AbstractContextManager[Snapshot]:
    """For this package's own pages and pictures, which need more than the public calls give."""
    return library._store.reading()


def read_query(library: Library, text: str) -> ParsedQuery:
    return library._store.read(lambda snapshot: parse(text, LibraryKnowledge(snapshot)))


def examine(library: Library, query: Query, options: Options, answer: Callable[[Execution], T]) -> T:
    """Answer from a search that is under way. It reads no file outside the library."""
    resolver = LibraryResolver(library._store, library._model, read_files=False)
    return execute(library._store, lambda _: ParsedQuery(query), options, resolver, answer)


def indexing_step(library: Library) -> Step | None:
    """How far `index` is, in whichever process it runs."""
    from fwt_search.indexing.activity import current_step

    return current_step(library._store)


def viewer_of(library: Library) -> Viewer:
    return library._viewer


def _first(items: list[T], limit: int | None) -> list[T]:
    return items if limit is None else items[: checked_count(limit, "limit")]
