"""Gathering a photo's metadata from all its sources, in their order of precedence."""

import os
from dataclasses import replace
from datetime import datetime, time

from fwt_search.photos import kinds
from fwt_search.photos.containers import split
from fwt_search.photos.containers.parts import Parts
from fwt_search.photos.containers.sliceable import FileBytes
from fwt_search.photos.gazetteer import place_names
from fwt_search.photos.metadata import Metadata, merge
from fwt_search.photos.plain_text import read_text
from fwt_search.photos.problems import reported
from fwt_search.photos.tags import values
from fwt_search.photos.tags.exif import parse_exif
from fwt_search.photos.tags.iptc import parse_iptc
from fwt_search.photos.tags.takeout import parse_takeout
from fwt_search.photos.tags.xmp import parse_xmp
from fwt_search.photos.walk import Companions

# The branch of hierarchical keywords that holds our own exported guesses.
OWN_BRANCH = "fwt-search"
_MAX_CAPTION_LENGTH = 10_000
_NOTHING = values.Tags(Metadata())


def embedded(parts: Parts, problems: list[str]) -> tuple[Metadata, int]:
    """The metadata inside a file, and its orientation."""
    exif, iptc, packets = _NOTHING, Metadata(), []
    if parts.exif:
        with reported("EXIF", problems):
            exif = parse_exif(parts.exif, parts.gps)
    if parts.iptc:
        with reported("IPTC", problems):
            iptc = parse_iptc(parts.iptc, problems)
    for packet in parts.xmp:
        with reported("XMP", problems):
            packets.append(parse_xmp(values.field_text(packet), "XMP", problems))
    claimed = (exif.metadata.taken, *(xmp.metadata.taken for xmp in packets), iptc.taken)
    taken = _best_time(*claimed, *(tags.digitized for tags in (exif, *packets)))
    metadata = merge(
        Metadata(taken=taken, camera=exif.metadata.camera),
        *(xmp.metadata for xmp in packets),
        iptc,
        exif.metadata,
        Metadata(page_text=values.distinct(values.prose([values.field_text(note)]) or "" for note in parts.notes)),
    )
    orientation = next((tags.orientation for tags in (exif, *packets) if tags.orientation), 1)
    return without_guesses(metadata), orientation


def with_companions(own: Metadata, folder: str, companions: Companions, problems: list[str]) -> Metadata:
    metadata = _with_sidecars(own, folder, companions.sidecars, problems)
    if companions.twin:
        twin = Metadata()
        with reported(companions.twin, problems), open(os.path.join(folder, companions.twin), "rb") as stream:
            twin, _ = embedded(split(FileBytes(stream), named_raw=True), problems)
        twin = _with_sidecars(twin, folder, companions.twin_sidecars, problems)
        twin_type = kinds.split_extension(companions.twin)[1].lstrip(".")
        metadata = merge(Metadata(favorite=twin.favorite or None, twin_type=twin_type), metadata, twin)
        # Where both files have a title or a caption, the RAW's can still be searched for.
        kept = (None, metadata.title, metadata.caption, metadata.headline)
        others = tuple(text or "" for text in (twin.title, twin.caption, twin.headline) if text not in kept)
        metadata = merge(metadata, Metadata(page_text=others))
    return merge(metadata, Metadata(page_text=companions.page_text)) if companions.page_text else metadata


def with_place_names(metadata: Metadata, problems: list[str]) -> Metadata:
    if metadata.lat is not None and metadata.lon is not None:
        with reported("gazetteer", problems):
            return merge(metadata, Metadata(places=place_names(metadata.lat, metadata.lon)))
    return metadata


def _with_sidecars(metadata: Metadata, folder: str, names: tuple[str, ...], problems: list[str]) -> Metadata:
    for name in names:
        with reported(name, problems):
            text = read_text(os.path.join(folder, name))
            match kinds.split_extension(name)[1]:
                case ".xmp":
                    xmp = parse_xmp(text, name, problems)
                    taken = _best_time(xmp.metadata.taken, xmp.digitized, metadata.taken)
                    metadata = merge(Metadata(taken=taken), without_guesses(xmp.metadata), metadata)
                case ".json":
                    # Its description is the user's latest edit, but its time is UTC and its position may be a guess.
                    takeout = parse_takeout(text, name, problems)
                    metadata = merge(Metadata(caption=takeout.caption, favorite=takeout.favorite), metadata, takeout)
                case _:
                    metadata = merge(metadata, Metadata(page_text=values.distinct([text[:_MAX_CAPTION_LENGTH]])))
    return metadata


def _best_time(*times: datetime | None) -> datetime | None:
    """The first. Editors often write only the day, and then a later source may add the time of that day."""
    known = [moment for moment in times if moment]
    same_day = (moment for moment in known if moment.date() == known[0].date() and moment.time() != time.min)
    return next(same_day, known[0] if known else None)


def without_guesses(metadata: Metadata) -> Metadata:
    """Drops our own branch, and the flat keywords that editors copy from it when they save the file."""

    def is_ours(path: str) -> bool:
        return path.partition("|")[0].lower() == OWN_BRANCH

    ours = [path for path in (*metadata.hierarchical, *metadata.keywords) if is_ours(path)]
    if not ours:
        return metadata
    theirs = tuple(path for path in metadata.hierarchical if not is_ours(path))
    guesses = {part for path in ours for part in (path, *path.split("|"))}
    guesses -= {part for path in theirs for part in path.split("|")}
    return replace(metadata, hierarchical=theirs, keywords=tuple(k for k in metadata.keywords if k not in guesses))
