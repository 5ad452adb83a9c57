"""IPTC's Information Interchange Model: the records that came before XMP."""

import struct
from collections import defaultdict

from fwt_search.photos.dates import Kind, parse_date
from fwt_search.photos.metadata import Metadata
from fwt_search.photos.tags import values

_MARKER, _APPLICATION_RECORD = 0x1C, 2
_TITLE, _KEYWORDS, _HEADLINE, _CAPTION = 5, 25, 105, 120
_DATE, _TIME = 55, 60
_CREATOR, _CREDIT, _COPYRIGHT = 80, 110, 116
_PLACES = (92, 90, 95, 101)  # Sublocation, city, province, country.


def parse_iptc(block: bytes, problems: list[str]) -> values.Tags:
    texts = datasets(block, problems)
    time = values.first(texts[_TIME]) or ""
    metadata = Metadata(
        keywords=values.distinct(texts[_KEYWORDS]),
        title=values.prose(texts[_TITLE]),
        caption=values.prose(texts[_CAPTION]),
        headline=values.prose(texts[_HEADLINE]),
        creator=values.comma_separated(texts[_CREATOR]),
        credit=values.first(texts[_CREDIT]),
        copyright=values.first(texts[_COPYRIGHT]),
        places=values.distinct(text for dataset in _PLACES for text in texts[dataset]),
    )
    written = (text for date in texts[_DATE] for text in (f"{date} {time}", date))
    return values.Tags(metadata, parse_date(written, Kind.ORIGINAL, "IPTC"))


def datasets(block: bytes, problems: list[str]) -> defaultdict[int, list[str]]:
    """The texts of the application record, by number."""
    texts = defaultdict(list)
    position = 0
    while position + 5 <= len(block) and block[position] == _MARKER:
        record, dataset, length = struct.unpack_from(">BBH", block, position + 1)
        start = position + 5
        if length & 0x8000:  # The length of a longer length.
            start += length & 0x7FFF
            length = int.from_bytes(block[position + 5 : start])
        if start + length > len(block):
            break
        position = start + length
        if record == _APPLICATION_RECORD:
            texts[dataset].append(values.field_text(block[start:position]))
    if block[position:].strip(b"\0"):
        problems.append("IPTC: a record is damaged")
    return texts
