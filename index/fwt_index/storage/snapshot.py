"""A library as one commit left it."""

from fwt_index.storage.reads.annotations import Annotations
from fwt_index.storage.reads.files import Files
from fwt_index.storage.reads.frames import Frames
from fwt_index.storage.reads.photos import Photos
from fwt_index.storage.reads.pictures import Pictures
from fwt_index.storage.reads.read import Read
from fwt_index.storage.reads.taught import Taught
from fwt_index.storage.reads.words import Words
from fwt_index.storage.reads.writing import Writing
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
    def frames(self) -> Frames:
        return Frames(self)

    @property
    def annotations(self) -> Annotations:
        return Annotations(self)

    @property
    def words(self) -> Words:
        return Words(self)

    @property
    def writing(self) -> Writing:
        return Writing(self)

    @property
    def taught(self) -> Taught:
        return Taught(self)

    @property
    def lexicon(self) -> Lexicon:
        return self.taught.lexicon

    @property
    def vectors(self) -> Vectors:
        return self.cached("vectors", self.frames.vectors)
