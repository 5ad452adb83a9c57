"""The words in a photo's file name and folder names."""

import os
import unicodedata
from functools import lru_cache
from pathlib import PurePath

from fwt_search.photos.tags.values import clean, field_text


def name_words(path: str, root: str) -> tuple[str, ...]:
    """The stem, then each folder below `root` from the top down, as words joined by spaces."""
    file = PurePath(path)
    folders = file.parent.relative_to(root).parts if file.parent.is_relative_to(root) else ()
    return tuple(words for name in (file.stem, *folders) if (words := split_name(name)))


@lru_cache(maxsize=256)  # Neighbouring photos share their folders.
def split_name(name: str) -> str:
    """`myNYCTrip_2019-05` becomes `my NYC Trip 2019 05`."""
    name = clean(field_text(os.fsencode(name)))
    pieces = []
    for before, letter, after in zip(f" {name}", name, f"{name[1:]} ", strict=False):
        # Marks are the vowels of Indic scripts and Thai; an apostrophe holds "Anna's" together.
        if letter.isalnum() or unicodedata.category(letter)[0] == "M":
            pieces.append(f" {letter}" if _starts_word(before, letter, after) else letter)
        else:
            pieces.append(letter if letter in "'’" and before.isalpha() and after.isalpha() else " ")
    return " ".join("".join(pieces).split())


def _starts_word(before: str, letter: str, after: str) -> bool:
    if before.isdigit() != letter.isdigit():
        return True
    return letter.isupper() and (before.islower() or (before.isupper() and after.islower()))
