"""Copying or linking photos into one folder, each with the files that belong to it. Nothing there is replaced."""

import filecmp
import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from fwt_index.query import Hit
from fwt_search.base.arguments import checked_path
from fwt_search.base.atomic import creating
from fwt_search.base.errors import InputError, UnreadablePhotoError
from fwt_search.base.paths import AnyPath, absolute
from fwt_search.base.progress import Progress, Step
from fwt_search.base.reports import CopyReport
from fwt_search.photos import kinds
from fwt_search.photos.problems import reason
from fwt_search.photos.sidecars import fold
from fwt_search.photos.walk import photo_file

_NUMBER = re.compile(r"-\d+$")


@dataclass
class _Family:
    """Files that belong together by their stem, and so have to keep a common one."""

    stem: str
    photos: list[str] = field(default_factory=list)
    endings: dict[str, str] = field(default_factory=dict)
    """What follows the stem in each new name → the file. The first is a photo's."""

    def add(self, photo: str) -> None:
        folder, name = os.path.split(photo)
        for member in (name, *photo_file(photo).companions.files):
            has_stem = fold(member[: len(self.stem) + 1]) == fold(f"{self.stem}.")
            # Takeout names its sidecars in other ways too, which would not lead to this photo under a new name.
            ending = member[len(self.stem) :] if has_stem else _extension(name) + _extension(member)
            self.endings[_extension(name) if member == name else ending] = os.path.join(folder, member)
        self.photos.append(photo)


def place_originals(hits: Iterable[Hit], folder: AnyPath, *, link: bool, progress: Progress) -> CopyReport:
    if not os.fspath(checked_path(folder, "the folder")):
        raise InputError("the folder's name is empty")
    report = CopyReport()
    hits = list(hits)
    report.without_file += (hit.id for hit in hits if hit.path is None)
    families = _families((hit.path for hit in hits if hit.path), report.failed)
    if not families:
        return report
    try:
        target = _Target(absolute(folder), link)
    except OSError as error:
        cause = "it is no folder" if isinstance(error, FileExistsError) else reason(error)
        raise InputError(f"cannot write to {absolute(folder)}: {cause}") from error
    stage = "Linking photos" if link else "Copying photos"
    for done, family in enumerate(families):
        progress(Step(stage, done, len(families)))
        target.place(family, report)
    return report


def distinct_names(photos: Iterable[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Name → file, as `place_originals` would fill an empty folder. And path → why it has none."""
    names, stems, failed = dict[str, str](), _Stems(), dict[str, str]()
    for family in _families(photos, failed):
        stem = stems.free_for(family)
        for ending, source in family.endings.items():
            stems.take(stem + ending)
            names[stem + ending] = source
    return names, failed


def _families(photos: Iterable[str], failed: dict[str, str]) -> list[_Family]:
    families: dict[tuple[str, str], _Family] = {}
    for path in photos:
        folder, name = os.path.split(path)
        stem = kinds.split_extension(name)[0]
        try:
            families.setdefault((folder, stem), _Family(stem)).add(path)
        except UnreadablePhotoError as error:
            failed[path] = str(error)
    return [family for family in families.values() if family.photos]


class _Stems:
    """A family needs a stem of its own: beside another's `a.xmp` or `a.CR2`, its `a.jpg` would take those on."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._last_number: Counter[str] = Counter()

    def take(self, name: str) -> None:
        self._taken.update(_stems(name))

    def free_for(self, family: _Family) -> str:
        stem, key = family.stem, fold(family.stem)
        while any(not self._taken.isdisjoint(_stems(stem + ending)) for ending in family.endings):
            self._last_number[key] += 1
            stem = f"{family.stem}-{self._last_number[key] + 1}"
        return stem


class _Target:
    def __init__(self, folder: str, link: bool) -> None:
        self._folder, self._link = folder, link
        os.makedirs(folder, exist_ok=True)
        self._stems = _Stems()
        # The stems that an earlier call may have given, by the original's name and size.
        self._earlier: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
        self._given: set[str] = set()
        for name in sorted(os.listdir(folder)):
            self._stems.take(name)
            stem = kinds.split_extension(name)[0]
            with suppress(OSError):
                size = os.path.getsize(os.path.join(folder, name))
                for original in {stem, _NUMBER.sub("", stem)}:
                    self._earlier[original + _extension(name), size].append(stem)

    def place(self, family: _Family, report: CopyReport) -> None:
        earlier = next(self._earlier_stems(family), None)
        stem = earlier or self._stems.free_for(family)
        self._given.add(stem)
        for ending, source in family.endings.items():
            path = os.path.join(self._folder, stem + ending)
            self._stems.take(stem + ending)
            try:
                if earlier and os.path.lexists(path):
                    report.already_there[path] = source
                    continue
                self._write(source, path)
                report.written[path] = source
                report.photos += source in family.photos
            except OSError as error:
                report.failed[source] = reason(error)

    def _earlier_stems(self, family: _Family) -> Iterator[str]:
        """Those under which the photo is there already, so that a second call only adds what is lacking."""
        photo = family.photos[0]
        with suppress(OSError):
            for stem in self._earlier[os.path.basename(photo), os.path.getsize(photo)]:
                pairs = ((source, os.path.join(self._folder, stem + x)) for x, source in family.endings.items())
                if stem not in self._given and all(self._agrees(*pair) for pair in pairs):
                    yield stem

    def _agrees(self, source: str, path: str) -> bool:
        if not os.path.lexists(path):
            return True
        if self._link:
            return os.path.exists(path) and os.path.samefile(source, path)
        return not os.path.islink(path) and filecmp.cmp(source, path, shallow=False)

    def _write(self, source: str, path: str) -> None:
        if self._link:
            os.symlink(source, path)
            return
        with creating(path) as draft:
            shutil.copyfile(source, draft)
            with suppress(OSError):  # A memory stick keeps no modes.
                shutil.copystat(source, draft)


def _extension(name: str) -> str:
    """In its own case."""
    return name[len(kinds.split_extension(name)[0]) :]


def _stems(name: str) -> set[str]:
    """Those of the photos that the file may be, or belong to: `a` for `a.jpg`, and also for `a.jpg.xmp`."""
    stem, extension = kinds.split_extension(fold(name))
    if extension not in kinds.SIDECARS:
        return {stem}
    inner = [stem[: dot.start()] for dot in re.finditer(r"\.\w+", stem) if dot[0] in kinds.PHOTOS]
    return {stem, *inner}
