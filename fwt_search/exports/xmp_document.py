"""Editing an XMP sidecar while keeping all that the user has in it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from lxml import etree

from fwt_search.photos.metadata import Metadata
from fwt_search.photos.tags import keywords, values
from fwt_search.photos.tags.ledger import (
    DIGIKAM,
    FLAT,
    LEDGER,
    LIGHTROOM,
    LISTS,
    OWN_BRANCH,
    Ledger,
    digest,
    digests,
    property_digests,
)
from fwt_search.photos.tags.rdf import EMPTY, Properties, parse_xml, qualified
from fwt_search.photos.tags.xmp import sidecar_ledger

_ARRAYS = {FLAT: "rdf:Bag", LIGHTROOM: "rdf:Bag", DIGIKAM: "rdf:Seq"}


class Document:
    """Raises ValueError for text that is not sound XMP, since writing back what a repair left would lose the rest."""

    def __init__(self, text: str | None, originals: Iterable[Properties] = ()) -> None:
        """None starts a new sidecar. `originals` are the XMP that it may be an old copy of."""
        problems: list[str] = []
        self._xmp = Properties(parse_xml(EMPTY if text is None else text, "damaged XML", problems, comments=True))
        if problems:
            raise ValueError(problems[0])
        if self._xmp.rdf is None:
            raise ValueError("not XMP")
        self._as_read = self._contents()
        self.ledger = Ledger(created=True) if text is None else sidecar_ledger(self._xmp, originals)
        self._typed = keywords.typed(self._xmp, self.ledger)
        # Left there, what an editor has made of our branch would pass for the user's once the branch changes.
        self._remove(FLAT, keywords.flattened_guesses(self._xmp, self.ledger).__contains__)

    @property
    def has_changed(self) -> bool:
        return self._contents() != self._as_read

    @property
    def keywords(self) -> set[str]:
        """The user's, with their ancestors."""
        return set(self._typed.all_keywords)

    def to_bytes(self) -> bytes:
        return etree.tostring(self._xmp.root.getroottree(), encoding="utf-8") + b"\n"

    def copy_fields(self, source: Properties) -> None:
        """Bring our copies up to date. A field that the user has edited or deleted here stays so."""
        present, wanted, copies = property_digests(self._xmp), property_digests(source), set()
        for tag, value in present.items():
            if value in self.ledger.copies and value != wanted.get(tag):
                self._xmp.remove(tag)
        remaining = set(self._xmp.tags())
        for tag, value in wanted.items():
            if value in self.ledger.copies and present.get(tag, value) == value:
                copies.add(value)
            elif tag not in remaining:
                self._xmp.copy_from(source, tag)
                copies.add(value)
        self.ledger = replace(self.ledger, copies=frozenset(copies))

    def copy_keywords(self, photo: Metadata, *, for_digikam: bool) -> None:
        """Any list in a sidecar hides the photo's, so ours must hold those too. One that the user began is theirs."""
        if not self.ledger.follows and any(map(self._xmp.has, LISTS)):
            return
        before, now = self._typed, keywords.followed(photo, self._typed, self.ledger)
        users = {x for x in (*before.keywords, *before.hierarchical) if digest(x) not in self.ledger.keywords}
        kept = {*now.keywords, *now.hierarchical}
        is_new_list = for_digikam and not self.ledger.follows
        for name in reversed(LISTS):  # digiKam's is read with the help of Lightroom's.
            self._remove(name, lambda path: digest(path) in self.ledger.keywords and path not in kept)
        self._add(FLAT, now.keywords)
        self._add(LIGHTROOM, now.hierarchical)
        if is_new_list or self._has_items(DIGIKAM):
            self._add(DIGIKAM, _placed(now))
        copied = {*photo.keywords, *photo.hierarchical} - users
        self._typed, self.ledger = now, replace(self.ledger, follows=True, keywords=digests(copied))

    def set_guesses(self, paths: Iterable[str]) -> None:
        """Replace our branch."""
        ours, ledger = [f"{OWN_BRANCH}|{path}" for path in paths], self.ledger
        # darktable never updates digiKam's list, which Immich and digiKam read first, so we never start one.
        for_digikam = self._has_items(DIGIKAM)
        # Immich and darktable ignore the flat keywords once there is a hierarchy, so ours must repeat them.
        theirs = [x for x in map(values.clean, self._xmp.texts(LIGHTROOM)) if x and not keywords.is_guess(x)]
        repeats = ledger.follows or ledger.mirrored or not theirs
        own_paths = {x for x in theirs if digest(x) not in ledger.mirrored}
        mirrored = [x for x in _placed(self._typed) if repeats and x not in own_paths]
        for name in (LIGHTROOM, DIGIKAM):
            self._remove(name, lambda path: keywords.is_guess(path) and path not in ours)
        self._remove(LIGHTROOM, lambda path: digest(path) in ledger.mirrored and path not in mirrored)
        self._add(LIGHTROOM, [*mirrored, *ours])
        if for_digikam:
            self._add(DIGIKAM, ours)
        self.ledger = replace(
            ledger,
            mirrored=digests(mirrored),
            guesses=digests(map(keywords.leaf, ours)),
            ever_guessed=(ledger.ever_guessed | digests(keywords.levels(ours))) - digests(self.keywords),
        )
        self._xmp.remove(qualified(LEDGER))
        self._xmp.add(qualified(LEDGER), "fwt").text = self.ledger.to_text()

    def _contents(self) -> dict[str, list[str]]:
        return {tag: self._xmp.contents(tag) for tag in self._xmp.tags()}

    def _has_items(self, name: str) -> bool:
        return any(map(str.strip, self._xmp.texts(name)))

    def _remove(self, name: str, is_unwanted: Callable[[str], bool]) -> None:
        if unwanted := {text for text, path in keywords.items(self._xmp, name).items() if is_unwanted(path)}:
            array = self._xmp.array(name, _ARRAYS[name])
            for item in list(array.iterchildren("*")):
                if item.text in unwanted:
                    array.remove(item)

    def _add(self, name: str, paths: Sequence[str]) -> None:
        """Append those that the list lacks."""
        present = set(map(values.clean, self._xmp.texts(name)))
        texts = (path.replace("|", "/") if name == DIGIKAM else path for path in paths)
        self._xmp.append(name, _ARRAYS[name], [text for text in texts if text not in present])


def _placed(typed: Metadata) -> list[str]:
    """Every keyword as a path."""
    levels = keywords.levels(typed.hierarchical)
    return [*typed.hierarchical, *(word for word in typed.keywords if word not in levels)]
