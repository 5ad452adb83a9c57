"""From an image to all its words, for a host that stores them itself."""

import os

from fwt_index.forks import delaying_forks
from fwt_search.base.arrays import largest
from fwt_search.base.paths import AnyPath
from fwt_search.base.progress import Progress
from fwt_search.models.interface import POSTING_FLOOR, Annotator, Text
from fwt_search.models.sources import checked_model
from fwt_search.models.stored import as_one, encode_frames
from fwt_search.photos.new_photo import ImageSource, read_source


class Tagger:
    """Annotates images without a library. Any number of threads may share one. The arguments are as for `Library`."""

    def __init__(
        self, model: Annotator | AnyPath | None = None, *, offline: bool = False, progress: Progress | None = None
    ) -> None:
        model = checked_model(model)
        if model is None or isinstance(model, str | os.PathLike):
            from fwt_search.models.loading import load_model

            model = load_model(model, offline=offline, progress=progress)
        self.model: Annotator = model
        self.lexicon = model.vocabulary.lexicon()

    @delaying_forks()
    def words(self, image: ImageSource) -> dict[str, float]:
        """Every word from probability 0.2 up, by the pixels alone, the likeliest first. Exclusions need them all."""
        codes = encode_frames(read_source(image), self.model)
        seen = as_one(self.model.annotate(codes, [Text()] * len(codes)).seen)
        likeliest = largest(seen, int((seen >= POSTING_FLOOR).sum()))
        return {self.model.vocabulary.words[index]: float(seen[index]) for index in likeliest}
