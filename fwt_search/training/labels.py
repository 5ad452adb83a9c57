"""Which photo shows which words: from a CSV, or from a folder's own keywords or sub-folders."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fwt_index.records import PhotoRecord
from fwt_index.text import Tokens, tokenize
from fwt_search.base.errors import InputError, UnreadablePhotoError
from fwt_search.base.paths import AnyPath, absolute
from fwt_search.models.interface import Text
from fwt_search.models.stored import text_of
from fwt_search.photos.read import read_photo
from fwt_search.photos.tables import read_table
from fwt_search.photos.walk import PhotoFile, Walk, walk
from fwt_search.training.options import TrainingOptions

_MOST_LISTED = 8


@dataclass(frozen=True)
class Labelled:
    file: str
    words: tuple[str, ...]
    text: Text


def read_labels(source: AnyPath, options: TrainingOptions) -> list[Labelled]:
    """Each photo once, in the order of the CSV or of the folder."""
    path = absolute(source)
    photos = _from_folder(path, options) if os.path.isdir(path) else _from_table(path)
    if not any(photo.words for photo in photos):
        what = "no photo has keywords or lies in a sub-folder" if os.path.isdir(path) else "no row has keywords"
        raise InputError(f"{path}: {what}")
    return _spelled_alike(photos, options)


def searched_as(word: str) -> Tokens:
    """The same for words that no search can tell apart, such as `café` and `cafe`."""
    return tokenize(word) or (word,)


def as_word(keyword: str) -> str:
    return " ".join(keyword.lower().split())


def as_words(keywords: Iterable[str]) -> tuple[str, ...]:
    """Each once."""
    return tuple(dict.fromkeys(filter(None, map(as_word, keywords))))


def quoted(words: Sequence[str]) -> str:
    more = f" and {len(words) - _MOST_LISTED:,} more" if len(words) > _MOST_LISTED else ""
    return ", ".join(map(repr, words[:_MOST_LISTED])) + more


def _spelled_alike(photos: list[Labelled], options: TrainingOptions) -> list[Labelled]:
    """Each word in its commonest spelling. Kept apart, each spelling's photos would count against the other."""
    usual: dict[Tokens, str] = {}
    counts = Counter(word for photo in photos for word in photo.words)
    spellings = {word: usual.setdefault(searched_as(word), word) for word, _ in counts.most_common()}
    if changed := [f"{word} = {spelling}" for word, spelling in spellings.items() if word != spelling]:
        options.warn(f"A search cannot tell these apart, so each pair is one word: {quoted(changed)}.")
    return [replace(photo, words=as_words(spellings[word] for word in photo.words)) for photo in photos]


def _from_table(path: str) -> list[Labelled]:
    keywords: dict[str, list[str]] = {}
    texts: dict[str, list[str]] = {}
    missing = []
    for row in read_table(path, ("file", "keywords"), ("text",)):
        keywords.setdefault(row.file, []).extend(row.values["keywords"].split(";"))
        texts.setdefault(row.file, []).append(row.values["text"])
        if not os.path.isfile(row.file):
            missing.append(row)
    if missing:
        others = f", nor {len(missing) - 1:,} more" if len(missing) > 1 else ""
        raise InputError(
            f"{path}: line {missing[0].line}: cannot find {missing[0].file}{others}; paths are relative to the CSV"
        )
    said = {file: text_of(PhotoRecord(page_text=tuple(texts[file]))) for file in texts}
    return [Labelled(file, as_words(keywords[file]), said[file]) for file in keywords]


def _from_folder(root: str, options: TrainingOptions) -> list[Labelled]:
    """A photo with neither keywords nor a sub-folder says nothing, and is left out."""

    def label(file: PhotoFile) -> Labelled:
        try:
            metadata = read_photo(file).metadata
        except UnreadablePhotoError as error:
            options.warn(f"Left out {file.path}: {error}")
            return Labelled(file.path, (), Text())
        words = as_words(metadata.keywords or Path(file.path).relative_to(root).parts[:-1])
        # Its keywords and the names in its path would give the labels away.
        return Labelled(file.path, words, replace(text_of(PhotoRecord(**vars(metadata))), keywords=()))

    return [photo for photo in options.map("Reading labels", label, list(walk(root, Walk()))) if photo.words]
