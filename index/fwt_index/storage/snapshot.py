"""A library as one commit left it."""

import numpy as np

from fwt_index.storage.reads.files import Files
from fwt_index.storage.reads.photos import Photos
from fwt_index.storage.reads.pictures import Pictures
from fwt_index.storage.reads.read import Read
from fwt_index.storage.reads.taught import Taught
from fwt_index.storage.reads.themes import Themes
from fwt_index.storage.reads.words import Words
from fwt_index.storage.vectors import Vectors
from fwt_index.text.lexicon import Lexicon


class Snapshot(Read):
    """Each subject has its own queries. Only `fwt_index` may use `sql`."""

    @property
    def photos(self) -> Photos:
        return Photos(self)

    @property
    def files(self) -> Files:
        return Files(self)

    @property
    def pictures(self) -> Pictures:
        return Pictures(self)

    @property
    def words(self) -> Words:
        return Words(self)

    @property
    def taught(self) -> Taught:
        return Taught(self)

    @property
    def themes(self) -> Themes:
        return Themes(self)

    @property
    def lexicon(self) -> Lexicon:
        return self.taught.lexicon

    @property
    def vectors(self) -> Vectors:
        def load() -> Vectors:
            model, generation = self.state.model, self.state.generation
            assert model is not None, "a library with photos has a model"
            rows = self.column(f"if(generation = {generation}, picture, NULL)", np.int32, missing=-1)
            count = int(rows.max(initial=-1)) + 1
            codes, summaries = self.layout.codes(model), self.layout.summaries(model, generation)
            quota = self.sql.value("SELECT current_setting('threads')")
            return Vectors(generation, rows, codes.map(count), summaries.map(count), codes, codes.identity(), quota)

        return self.cached("vectors", load)
