"""IPTC's Information Interchange Model: the records that came before XMP."""

import struct
from collections import defaultdict

from fwt_search.photos.metadata import Metadata
from fwt_search.photos.tags import values

_MARKER, _APPLICATION_RECORD = 0x1C, 2
_TITLE, _KEYWORDS, _HEADLINE, _CAPTION = 5, 25, 105, 120
_DATE, _TIME = 55, 60
_CREATOR, _CREDIT, _COPYRIGHT = 80, 110, 116
_PLACES = (92, 90, 95, 101)  # Sublocation, city, province, country.


def parse_iptc(block: bytes, problems: list[str]) -> Metadata:
    texts = _datasets(block, problems)
    time = values.first(texts[_TIME]) or ""
    return Metadata(
        taken=values.moment(text for date in texts[_DATE] for text in (f"{date} {time}", date)),
        keywords=values.distinct(texts[_KEYWORDS]),
        title=values.prose(texts[_TITLE]),
        caption=values.prose(texts[_CAPTION]),
        headline=values.prose(texts[_HEADLINE]),
        creator=values.comma_separated(texts[_CREATOR]),
        credit=values.first(texts[_CREDIT]),
        copyright=values.first(texts[_COPYRIGHT]),
        places=values.distinct(text for dataset in _PLACES for text in texts[dataset]),
    )


def _datasets(block: bytes, problems: list[str]) -> defaultdict[int, list[str]]:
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
