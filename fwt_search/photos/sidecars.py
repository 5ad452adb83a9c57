"""Which of a folder's files are a photo's sidecars. Names alone decide, in constant time a photo."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from fwt_search.photos import kinds

_SUPPLEMENT = "supplemental-metadata"
# Takeout cuts a sidecar's name to this many characters before it adds a copy number and ".json".
_TAKEOUT_LENGTH = 46
_COPY_NUMBER = re.compile(r"(.+?)(\(\d+\))")
_LANGUAGE = re.compile(r"[a-z]{2,3}(?:[-_]\w{2,8})?|forced|default")
# What Takeout adds to the name of an edited copy, which shares the sidecar of its original.
_EDITED = frozenset(
    {"edited", "effects", "smile", "mix", "bearbeitet", "bewerkt", "editado", "editada", "editat", "edytowane"}
    | {"modifié", "modificato", "ha editado", "redigerad", "redigeret", "redigert", "muokattu", "upraveno"}
    | {"szerkesztett", "düzenlendi", "изменено", "измененный", "編集済み", "수정됨", "已修改", "已編輯"}
)


class Sidecars:
    """The sidecars among the file names of one folder."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_key: defaultdict[str, list[str]] = defaultdict(list)
        self._subtitles: defaultdict[str, list[str]] = defaultdict(list)
        self._kinds = set()
        for name in sorted(names):
            stem, extension = kinds.split_extension(name)
            if extension in kinds.SUBTITLES:
                for key in {fold(stem), *_without_languages(fold(stem))}:
                    self._subtitles[key].append(name)
            elif extension in kinds.SIDECARS:
                self._kinds.add(extension)
                for key in _takeout_keys(fold(stem)) if extension == ".json" else [fold(stem)]:
                    self._by_key[key + extension].append(name)

    def of(self, photo: str, *, shares_stem: bool = False) -> list[str]:
        """`a.jpg.xmp`, `a.xmp`, and one of each other kind. `shares_stem` leaves `a.xmp` to another shot's RAW."""
        if not (self._kinds or self._subtitles):
            return []
        name = fold(photo)
        stem, extension = kinds.split_extension(name)
        wanted = (
            (".xmp", [name]),
            (".xmp", [] if shares_stem else [stem]),
            (".json", _takeout_candidates(stem, extension)),
            (".txt", [name, stem]),
        )
        found = (self._first(keys, kind, photo) for kind, keys in wanted if kind in self._kinds)
        return [*filter(None, found), *self._subtitles_of(name)]

    def _subtitles_of(self, name: str) -> list[str]:
        """A video's `a.srt`, `a.mp4.vtt` and `a.en.srt`."""
        stem, extension = kinds.split_extension(name)
        keys = (name, stem) if extension in kinds.VIDEOS else ()
        return list(dict.fromkeys(found for key in keys for found in self._subtitles.get(key, ())))

    def _first(self, keys: Iterable[str], kind: str, photo: str) -> str | None:
        for key in keys:
            if names := self._by_key.get(key + kind):
                # Where case tells files apart, `A.xmp` is `A.jpg`'s and `a.xmp` is `a.jpg`'s.
                stem = kinds.split_extension(photo)[0]
                return next((name for name in names if name.startswith(stem)), names[0])
        return None


def fold(name: str) -> str:
    """A name as file systems that ignore case and Unicode form compare it."""
    return unicodedata.normalize("NFC", name).lower()


def is_named_by_stem(sidecar: str, photo: str) -> bool:
    """Whether it is `a.xmp` for `a.jpg`, which other files of that stem share."""
    return fold(sidecar) == f"{fold(kinds.split_extension(photo)[0])}.xmp"


def _without_languages(stem: str) -> Iterator[str]:
    """`a.en.forced` without its last part, and without both."""
    for _ in range(2):
        stem, part = stem.rpartition(".")[::2]
        if not (stem and _LANGUAGE.fullmatch(part) and f".{part}" not in kinds.VIDEOS):
            return
        yield stem


def _split_copy_number(stem: str) -> tuple[str, str]:
    found = stem.endswith(")") and _COPY_NUMBER.fullmatch(stem)
    return (found[1], found[2]) if found else (stem, "")


def _takeout_keys(stem: str) -> Iterator[str]:
    """A sidecar's name as it is, and without what is left of `.supplemental-metadata`."""
    yield stem
    base, number = _split_copy_number(stem)
    name, dot, suffix = base.rpartition(".")
    is_cut = len(base) >= _TAKEOUT_LENGTH or kinds.split_extension(name)[1] in kinds.PHOTOS
    if dot and (suffix == _SUPPLEMENT or (is_cut and _SUPPLEMENT.startswith(suffix))):
        yield name + number


def _takeout_candidates(stem: str, extension: str) -> Iterator[str]:
    """The keys that a photo's sidecar may have, best first."""
    yield from _spellings(stem, [extension])
    base, number = _split_copy_number(stem)
    original, _, suffix = base.rpartition("-")
    is_cut = len(base) > _TAKEOUT_LENGTH and any(word.startswith(suffix) for word in _EDITED)
    if original and (suffix in _EDITED or is_cut):
        yield from _spellings(original + number, [extension, ".heic", ".jpg", ".jpeg", ".png"])


def _spellings(stem: str, extensions: list[str]) -> Iterator[str]:
    # `a(1).jpg` is either a name in its own right, or the second `a.jpg`, whose sidecar is `a.jpg(1).json`.
    readings = list(dict.fromkeys([(stem, ""), _split_copy_number(stem)]))
    for ending in (*extensions, ""):
        yield from (base + ending + number for base, number in readings)
        yield from ((base + ending)[:_TAKEOUT_LENGTH] + number for base, number in reversed(readings))
