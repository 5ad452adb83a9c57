"""What can be done with a model and no library. `model` is a model, the path of one, or None for the default."""

import os

import numpy as np

from fwt_index.records import MATCH_PROBABILITY, PhotoRecord
from fwt_search.base.arguments import checked_count, checked_path
from fwt_search.base.arrays import largest
from fwt_search.base.atomic import output_path
from fwt_search.base.errors import InputError, UnreadablePhotoError
from fwt_search.base.paths import AnyPath, absolute
from fwt_search.models.files import save_model
from fwt_search.models.interface import Text
from fwt_search.models.loading import as_model
from fwt_search.models.model import Model
from fwt_search.models.stored import as_one, encode_frames, text_of
from fwt_search.photos.names import name_words
from fwt_search.photos.new_photo import ImageSource, read_source
from fwt_search.photos.read import read_photo
from fwt_search.photos.walk import photo_file


def export(model: Model | AnyPath | None, out: AnyPath) -> None:
    """Write a model as `.onnx` or `.npz`, by the ending of `out`."""
    path = output_path(out, (".onnx", ".npz"))
    save_model(as_model(model), path)


def annotate(
    photo: ImageSource, model: Model | AnyPath | None = None, *, words: int | None = None, text: bool = True
) -> dict[str, float]:
    """A photo's likeliest words with their probabilities, best first. By default those that match, or the best one.

    Unless `text` is false, its text is evidence as if its folder were indexed. Load a model once for many photos.
    """
    words = None if words is None else checked_count(words, "words")
    path = absolute(checked_path(photo, "a photo")) if isinstance(photo, str | os.PathLike) else None
    model = as_model(model)
    try:
        read = read_photo(photo_file(path)) if path else read_source(photo)
        codes = encode_frames(read, model)
    except UnreadablePhotoError as error:
        raise InputError(f"{path or 'the image'}: {error}") from error
    record = PhotoRecord(**vars(read.metadata), names=name_words(path, os.path.dirname(path)) if path else ())
    probabilities = as_one(model.annotate(codes, [text_of(record) if text else Text()] * len(codes)).fused)
    best = largest(probabilities, words or max(int((probabilities >= MATCH_PROBABILITY).sum()), 1))
    return {model.vocabulary.words[word]: float(probabilities[word]) for word in best if probabilities[word] > 0}


def topics(model: Model | AnyPath | None = None, *, words: int = 8) -> list[dict[str, float]]:
    """For each topic, its likeliest words with p(word | topic). Empty for a model without topics."""
    words = checked_count(words, "words")
    model = as_model(model)
    if (table := model.tables().get("word_given_topic")) is None:
        return []
    found: list[dict[str, float]] = [{} for _ in range(table["topic"].max() + 1)]
    for row in np.argsort(-table["probability"], kind="stable"):
        if len(topic := found[table["topic"][row]]) < words:
            topic[model.vocabulary.words[table["word"][row]]] = float(table["probability"][row])
    return found
