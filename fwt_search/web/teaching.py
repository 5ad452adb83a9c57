"""Teaching from the page, listing what was taught, and taking it back."""

from collections.abc import Sequence

from fwt_index.ids import PhotoId
from fwt_index.query import Term
from fwt_search.base.errors import InputError
from fwt_search.library.library import Library, snapshot_of
from fwt_search.web.cards import Card, Json, cards_of, handle_of, handles_in, lexicon_of, named_cards

_SIDES = {"photos": True, "not_photos": False, "undecided": None}


def teach(library: Library, asked: Json) -> Json:
    """`undecided` photos have their verdicts taken back. The answer holds the request that undoes this one."""
    word, sides = _word_in(asked), [named_cards(library, handles_in(asked, name)) for name in _SIDES]
    cards = [card for side in sides for card in side]
    earlier = verdicts(library, cards).get(lexicon_of(library).key(word), {})
    right, wrong, undecided = ([card.reference for card in side] for side in sides)
    if right or wrong or not undecided:
        report = library.teach(word, right, not_photos=wrong)
    if undecided:  # With none, `unteach` would drop the whole word.
        report = library.unteach(word, undecided)
    undo = {
        name: [handle_of(card.record.photo_id) for card in cards if earlier.get(card.record.photo_id) is verdict]
        for name, verdict in _SIDES.items()
    }
    return {"matches": report.matches, "notes": report.notes, "undo": undo | {"word": report.word}}


def forget(library: Library, asked: Json) -> Json:
    """Drop all that was taught about a word, and what was learned of it from keywords."""
    report = library.unteach(word := _word_in(asked))
    if any(one.word == report.word for one in library.taught()):
        report = library.unteach(word)
    return {"matches": report.matches}


def taught(library: Library) -> list[Json]:
    """The user's words, each with the photos that are marked for and against it."""
    with snapshot_of(library) as snapshot:
        words, marks = snapshot.taught.words, snapshot.taught.all_corrections
        totals = {key: len(snapshot.taught.verdicts(word.word)) for key, word in words.items()}
        photos = {one.doc: one for one in snapshot.photos.with_docs({doc for x in marks.values() for doc, _ in x})}
    cards = cards_of(library, [stored.record.photo_id for stored in photos.values()])

    def marked(key: str, verdict: bool) -> list[Json]:
        ids = (photos[doc].record.photo_id for doc, present in sorted(marks.get(key, ())) if present is verdict)
        return [cards[photo_id].as_json() for photo_id in ids if photo_id in cards]

    return [
        {
            "word": word.word,
            "query": str(Term(word.word)),
            "learned": word.learned,
            "photos": marked(key, True),
            "not_photos": marked(key, False),
            "elsewhere": totals[key] - len({photos[doc].picture for doc, _ in marks.get(key, ())}),
        }
        for key, word in sorted(words.items(), key=lambda item: item[0].lower())
    ]


def verdicts(library: Library, cards: Sequence[Card]) -> dict[str, dict[PhotoId, bool]]:
    """What the user has said of these photos, by the word's key."""
    with snapshot_of(library) as snapshot:
        found = snapshot.photos.with_ids([card.record.photo_id for card in cards])
        corrections = snapshot.taught.all_corrections
    ids = {stored.doc: photo_id for photo_id, stored in found.items()}
    said = {key: {ids[doc]: present for doc, present in docs if doc in ids} for key, docs in corrections.items()}
    return {key: photos for key, photos in said.items() if photos}


def _word_in(asked: Json) -> str:
    if not isinstance(word := asked.get("word"), str):
        raise InputError("the request has no word")
    return word
