"""All that the page shows beside one photo."""

import os
from collections.abc import Iterable, Iterator

from fwt_index.query import Execution, Filter, Like, Term, written_lines
from fwt_index.records import PhotoRecord, StoredPhoto, taken_text
from fwt_search.base.text import counted, printable
from fwt_search.library.library import Library
from fwt_search.photos.address import address
from fwt_search.web.cards import Card, Json, handle_of, lexicon_of
from fwt_search.web.filters import can_be_typed
from fwt_search.web.teaching import verdicts


def details(library: Library, card: Card) -> Json:
    record = card.record
    said = {key: photos[record.photo_id] for key, photos in verdicts(library, [card]).items()}
    found = library.show(card.reference).annotations
    lexicon = lexicon_of(library)
    # The user's words come first, even those that the model does not see.
    spellings = {key: key for key in said} | {lexicon.key(word): word for word in found}
    return card.as_json() | {
        "like": str(Like(handle_of(record.photo_id))),
        "same_date": record.taken and str(Filter("date", taken_text(record.taken, record.taken_precision)[:10])),
        "words": [
            {
                "word": word,
                "key": key,
                "query": str(Term(word)),
                "probability": found.get(word, 0),
                "verdict": said.get(key),
            }
            for key, word in spellings.items()
        ],
        "text": record.sentences,
        "facts": [{"name": name, "values": values} for name, values in _facts(record) if values],
    }


def writing(execution: Execution, photo: StoredPhoto) -> list[Json]:
    matched = written_lines(execution, photo.doc)
    lines = execution.snapshot.writing.of([photo.picture]).get(photo.picture, [])
    return [vars(line) | {"matched": line in matched} for line in lines]


def _facts(record: PhotoRecord) -> Iterator[tuple[str, list[Json]]]:
    yield "Keywords", _values(record.all_keywords, "keyword")
    yield "People", _values(record.people, "person")
    yield "Place", _values(address(record.places), "place")
    yield "Date from", _values([record.taken_from])
    if (rating := record.rating) is not None and -1 <= rating <= 5:
        stars = "rejected" if rating < 0 else counted(rating, "star")
        yield "Rating", [{"text": stars, "query": str(Filter("rating", str(rating)))}]
    yield "Camera", _values([record.camera], "camera")
    yield "Creator", _values([record.creator], "creator")
    yield "Copyright", _values([record.copyright])
    yield "Size", _values([f"{record.width} × {record.height}"])
    if record.path:
        yield "Folder", _values([os.path.dirname(record.path)], "folder")
    else:
        yield "Id", _values([str(record.photo_id)])


def _values(texts: Iterable[str | None], name: str = "") -> list[Json]:
    """Each with the filter that finds the photos which share it."""
    return [
        {"text": printable(text), "query": str(Filter(name, text)) if name and can_be_typed(text) else None}
        for text in texts
        if text
    ]
