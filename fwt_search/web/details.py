"""All that the page shows beside one photo."""

from collections.abc import Iterator

from fwt_index.query import Like, Term
from fwt_index.records import PhotoRecord
from fwt_search.base.text import printable
from fwt_search.library.library import Library
from fwt_search.photos.address import address
from fwt_search.web.cards import Card, Json, handle_of, lexicon_of
from fwt_search.web.chips import chip
from fwt_search.web.teaching import verdicts


def details(library: Library, card: Card) -> Json:
    said = {key: photos[card.record.photo_id] for key, photos in verdicts(library, [card]).items()}
    found = library.show(card.reference).annotations
    lexicon = lexicon_of(library)
    # The user's words come first, even those that the model does not see.
    spellings = {key: key for key in said} | {lexicon.key(word): word for word in found}
    return card.as_json() | {
        "like": str(Like(handle_of(card.record.photo_id))),
        "words": [
            chip(Term(word)) | {"key": key, "probability": found.get(word, 0), "verdict": said.get(key)}
            for key, word in spellings.items()
        ],
        "text": card.record.sentences,
        "facts": [(name, printable(value)) for name, value in _facts(card.record) if value not in (None, "")],
    }


def _facts(record: PhotoRecord) -> Iterator[tuple[str, object]]:
    yield "Keywords", ", ".join(record.all_keywords)
    yield "People", ", ".join(record.people)
    yield "Place", ", ".join(address(record.places))
    yield "Date from", record.taken_from
    yield "Rating", record.rating
    yield "Camera", record.camera
    yield "Creator", record.creator
    yield "Copyright", record.copyright
    yield "Size", f"{record.width} × {record.height}"
    yield ("File", record.path) if record.path else ("Id", record.photo_id)
