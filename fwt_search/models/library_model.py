"""The model that belongs to a library: finding it again, and changing it."""

import os

from fwt_index.errors import LibraryError
from fwt_index.forks import thread_lock
from fwt_index.records import ModelInfo
from fwt_index.storage import Store
from fwt_search.base.errors import InputError, ModelError
from fwt_search.base.paths import AnyPath, absolute
from fwt_search.base.progress import Progress
from fwt_search.models.interface import DEFAULT, POSTING_FLOOR, Annotator, HasQuality
from fwt_search.models.sources import OBJECT, ModelSources
from fwt_search.models.stored import quality_of


class LibraryModel:
    def __init__(
        self, store: Store, given: Annotator | AnyPath | None, offline: bool, progress: Progress | None
    ) -> None:
        self._store = store
        self._given = given
        self._sources = ModelSources(store.layout.folder, offline, progress)
        self._loaded = None if isinstance(given, str | os.PathLike) else given
        self._extended: tuple[Annotator, str, Annotator] | None = None
        self._found: tuple[Annotator, ModelInfo, Annotator | None] | None = None
        self._lock = thread_lock()
        self._choosing = thread_lock()

    def stored(self, info: ModelInfo) -> Annotator:
        """The very model that made the library's annotations."""
        if (model := self._as_stored(self._from_source(info), info)) is None:
            raise ModelError("the model has changed since this library was indexed: run `fwt-search index`")
        return model

    def current(self) -> Annotator:
        if (info := self._info()) is None:
            raise LibraryError("this library has no photos yet: run `fwt-search index FOLDER`")
        return self.stored(info)

    def check_file(self) -> None:
        """Raises if the library's copy of its model file is lost or damaged."""
        if info := self._info():
            self._sources.check_copy(info.source)

    def for_adding(self) -> Annotator:
        """The library's model, ready to encode. Only an empty library takes on the one that it was opened with."""
        with self._choosing:
            with self._store.reading() as snapshot:
                info, is_empty = snapshot.state.model, not snapshot.photos.count()
            given = self._given
            if info is None or (is_empty and given is not None):
                model = self.for_indexing(None)[0]
            elif given is None:
                model = self.stored(info)
            else:
                if isinstance(given, str | os.PathLike):
                    given = self._sources.load(DEFAULT if given == DEFAULT else absolute(given))
                if not self._is(given, info):
                    raise ModelError("this library was made with another model: call `index()` first to change it")
                self._given, self._loaded = None, given
                model = self.stored(info)
        model.prepare()
        return model

    def for_indexing(
        self, chosen: Annotator | AnyPath | None, thesaurus: str | None = None, quality: str | None = None
    ) -> tuple[Annotator, bool]:
        """The model to index with, made the library's own; and whether all the photos have to be done again."""
        with self._choosing:
            return self._choose(chosen, thesaurus, quality)

    def _choose(
        self, chosen: Annotator | AnyPath | None, thesaurus: str | None, quality: str | None
    ) -> tuple[Annotator, bool]:
        old = self._info()
        chosen = self._given if chosen is None else chosen
        if chosen is None and old is not None:
            model, source = self._from_source(old), old.source
        elif chosen is None or isinstance(chosen, str | os.PathLike):
            source = self._sources.keep(chosen)
            model = self._sources.load(source)
        else:
            model, source = chosen, old.source if old and self._is(chosen, old) else OBJECT
        if thesaurus is None:
            thesaurus = old.thesaurus if old else ""
        if quality is None:
            quality = (old and quality_of(model) and old.quality) or quality_of(model)
        elif not quality_of(model):
            raise InputError("only a model on siglip features has a quality")
        plain = _at_quality(model, quality)
        model = self._with(plain, thesaurus)
        sizes = (model.code_dtype.itemsize, model.summary_dtype.itemsize)
        new = ModelInfo(model.identity, model.code_identity, *sizes, POSTING_FLOOR, source, thesaurus, quality)
        if new != old:
            self._adopt(model, new, old)
        self._given, self._loaded = None, plain
        return model, old is not None and (old.identity, old.quality) != (new.identity, quality)

    def _adopt(self, model: Annotator, new: ModelInfo, old: ModelInfo | None) -> None:
        is_same = old is not None and (old.identity, old.code_identity) == (new.identity, new.code_identity)
        if not (is_same and old and old.quality == new.quality):
            model.prepare()  # A model that cannot run must not displace one that can.
        with self._store.writing() as writer:
            if (present := self._info()) == new:  # Another process may have been first.
                return
            if present != old:
                raise LibraryError("the library's model was changed meanwhile: try again")
            if is_same:
                writer.set_model_options(new)
            else:
                writer.adopt(new, model.vocabulary.words, model.vocabulary.lexicon(), model.tables())
            self._sources.delete_other_copies(new.source)

    def _info(self) -> ModelInfo | None:
        with self._store.reading() as snapshot:
            return snapshot.state.model

    def _from_source(self, info: ModelInfo) -> Annotator:
        with self._lock:
            if self._loaded is None or not self._is(self._loaded, info):
                self._loaded = self._sources.load(info.source)
            if info.quality:
                self._loaded = _at_quality(self._loaded, info.quality)
            return self._loaded

    def _is(self, model: Annotator, info: ModelInfo) -> bool:
        return self._as_stored(model, info) is not None

    def _as_stored(self, model: Annotator, info: ModelInfo) -> Annotator | None:
        """The model with the library's thesaurus, in the version that made the annotations, if one did."""
        if (last := self._found) is None or last[0] is not model or last[1] != info:
            if (found := self._with(model, info.thesaurus)).identity != info.identity:
                from fwt_search.models.loading import in_first_version

                found = self._with(in_first_version(model), info.thesaurus)
            last = self._found = model, info, found if found.identity == info.identity else None
        return last[2]

    def _with(self, model: Annotator, thesaurus: str) -> Annotator:
        if not thesaurus:
            return model
        if (last := self._extended) is None or last[0] is not model or last[1] != thesaurus:
            from fwt_search.models.thesaurus import with_thesaurus

            last = self._extended = model, thesaurus, with_thesaurus(model, thesaurus)
        return last[2]


def _at_quality(model: Annotator, quality: str) -> Annotator:
    return model.at_quality(quality) if isinstance(model, HasQuality) and quality != model.quality else model
