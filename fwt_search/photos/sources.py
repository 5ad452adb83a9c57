"""Gathering a photo's metadata from all its sources, in their order of precedence."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from fwt_search.photos import kinds
from fwt_search.photos.containers import split
from fwt_search.photos.containers.parts import Parts
from fwt_search.photos.containers.sliceable import FileBytes
from fwt_search.photos.dates import Date, Kind, best_date, parse_date
from fwt_search.photos.gazetteer import place_names
from fwt_search.photos.metadata import Metadata, merge
from fwt_search.photos.name_dates import date_in_name
from fwt_search.photos.plain_text import read_text
from fwt_search.photos.problems import reported
from fwt_search.photos.sidecars import is_named_by_stem
from fwt_search.photos.subtitles import spoken_cues
from fwt_search.photos.tags import values
from fwt_search.photos.tags.exif import parse_exif
from fwt_search.photos.tags.iptc import parse_iptc
from fwt_search.photos.tags.takeout import parse_takeout
from fwt_search.photos.tags.values import Tags, united
from fwt_search.photos.tags.xmp import parse_sidecar, parse_xmp
from fwt_search.photos.walk import Companions

_MAX_CAPTION_LENGTH = 10_000
_NOTHING = Tags(Metadata())
_SPELLED_OUT = re.compile(r"(?=.*\b\d{4}\b)(?=.*\d:\d\d)(?=.*\b\d\d? [A-Za-z]{3}|.*[A-Za-z]{3} +\d\d?\b)")


def embedded(parts: Parts, problems: list[str]) -> Tags:
    """What is inside a file."""
    exif, iptc, packets = _NOTHING, _NOTHING, []
    if parts.exif:
        with reported("EXIF", problems):
            exif = parse_exif(parts.exif, parts.gps)
    if parts.iptc:
        with reported("IPTC", problems):
            iptc = parse_iptc(parts.iptc, problems)
    for packet in parts.xmp:
        with reported("XMP", problems):
            packets.append(parse_xmp(values.field_text(packet), "XMP", problems))
    notes = [values.prose([values.field_text(note)]) or "" for note in parts.notes]
    metadata = merge(
        Metadata(camera=exif.metadata.camera),
        *(tags.metadata for tags in (*packets, iptc, exif)),
        Metadata(page_text=values.distinct([*notes, *values.comments(map(values.field_text, parts.comments))])),
    )
    # Editors repeat the flat keywords in IPTC.
    keywords = tuple(word for word in metadata.keywords if not any(word in xmp.guesses for xmp in packets))
    dates = (*(date for tags in (exif, *packets, iptc) for date in tags.dates), *_creation_time(parts.created))
    orientation = next((tags.orientation for tags in (exif, *packets) if tags.orientation), None)
    return Tags(replace(metadata, keywords=keywords), dates, orientation)


def with_companions(own: Tags, path: str, companions: Companions, problems: list[str]) -> Tags:
    """With what the file's name, its sidecars, its RAW twin and the pages that show it say."""
    folder, name = os.path.split(path)
    tags = with_sidecars(replace(own, dates=(*own.dates, *date_in_name(name))), folder, companions.sidecars, problems)
    if companions.twin:
        twin = _NOTHING
        with reported(companions.twin, problems), open(os.path.join(folder, companions.twin), "rb") as stream:
            twin = embedded(split(FileBytes(stream), named_raw=True), problems)
        shared = [sidecar for sidecar in companions.sidecars if is_named_by_stem(sidecar, name)]
        twin = with_sidecars(twin, folder, (*companions.twin_sidecars, *shared), problems)
        tags = replace(united(tags, twin), metadata=_paired(tags.metadata, twin.metadata, companions.twin))
    # digiKam repeats the caption in each kind of comment.
    page_text = tuple(x for x in (*tags.metadata.page_text, *companions.page_text) if x != tags.metadata.caption)
    return replace(tags, metadata=replace(tags.metadata, page_text=tuple(dict.fromkeys(page_text))))


def with_sidecars(tags: Tags, folder: str, names: Sequence[str], problems: list[str]) -> Tags:
    """Of two XMP sidecars the first outranks the second."""
    xmp = [name for name in names if kinds.split_extension(name)[1] == ".xmp"]
    own = tags.metadata
    for name in (*reversed(xmp), *(name for name in names if name not in xmp)):
        with reported(name, problems):
            text, before = read_text(os.path.join(folder, name)), tags.metadata
            match kinds.split_extension(name)[1]:
                case ".xmp":
                    tags = parse_sidecar(text, name, problems, tags)
                case ".json":
                    tags = parse_takeout(text, name, problems, tags)
                    if (before.lat, before.lon) != (own.lat, own.lon):  # An editor has moved it since the export.
                        tags = replace(tags, metadata=replace(tags.metadata, lat=before.lat, lon=before.lon))
                case extension if extension in kinds.SUBTITLES:
                    cues = tuple(spoken_cues(text))
                    spoken = Metadata(page_text=values.distinct(["\n".join(said for _, said in cues)]))
                    tags = replace(tags, metadata=merge(before, spoken), cues=tags.cues + cues)
                case _:
                    caption = Metadata(page_text=values.distinct([text[:_MAX_CAPTION_LENGTH]]))
                    tags = replace(tags, metadata=merge(before, caption))
    return tags


def concluded(tags: Tags, problems: list[str]) -> Metadata:
    """With the best of the dates, and the names of the position."""
    metadata = tags.metadata
    if date := best_date(tags.dates, metadata.lat, metadata.lon):
        metadata = replace(metadata, taken=date.moment, taken_precision=date.precision, taken_from=date.source)
    if metadata.lat is not None and metadata.lon is not None:
        with reported("gazetteer", problems):
            return merge(metadata, Metadata(places=place_names(metadata.lat, metadata.lon)))
    return metadata


def _paired(developed: Metadata, raw: Metadata, raw_name: str) -> Metadata:
    # Cameras write a rating of 0 for "unrated".
    rating = developed.rating or raw.rating or None
    twin_type = kinds.split_extension(raw_name)[1].lstrip(".")
    metadata = merge(Metadata(favorite=raw.favorite or None, rating=rating, twin_type=twin_type), developed, raw)
    # Where both files have a title or a caption, the RAW's can still be searched for.
    kept = (None, metadata.title, metadata.caption, metadata.headline)
    others = tuple(text or "" for text in (raw.title, raw.caption, raw.headline) if text not in kept)
    return merge(metadata, Metadata(page_text=others))


def _creation_time(value: bytes) -> tuple[Date, ...]:
    """PNG's, which is written as in EXIF or as in an e-mail."""
    text = values.field_text(value[:80])
    if _SPELLED_OUT.match(text):
        from dateutil.parser import parse

        try:
            text = parse(text, ignoretz=True).isoformat()
        except (ValueError, OverflowError):
            return ()
    return parse_date([text], Kind.DIGITIZED, "PNG Creation Time")
