"""Teaching from the page, and taking it back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from fwt_index.ids import PhotoId
from fwt_search.base.errors import InputError
from fwt_search.library.library import Library, snapshot_of
from fwt_search.web.cards import Card, Json, handle_of, lexicon_of, named_cards


@dataclass(frozen=True)
class TeachRequest:
    """Photos are given by their handles."""

    word: str
    photos: list[str]
    not_photos: list[str]
    undecided: list[str]
    """Those whose verdicts are taken back."""

    @classmethod
    def from_json(cls, body: bytes) -> Self:
        try:
            fields = json.loads(body)
        except (ValueError, RecursionError):
            fields = None
        if isinstance(fields, dict) and isinstance(fields.get("word"), str):
            lists = [fields.get(name, []) for name in ("photos", "not_photos", "undecided")]
            if all(isinstance(some, list) and all(isinstance(one, str) for one in some) for some in lists):
                return cls(fields["word"], *lists)
        raise InputError("a request to teach is JSON with a word, and lists of photos, not_photos or undecided")


def teach(library: Library, asked: TeachRequest) -> Json:
    """The answer holds the request that undoes this one."""
    sides = [named_cards(library, some) for some in (asked.photos, asked.not_photos, asked.undecided)]
    cards = [card for side in sides for card in side]
    earlier = verdicts(library, cards).get(lexicon_of(library).key(asked.word), {})
    right, wrong, undecided = ([card.reference for card in side] for side in sides)
    if right or wrong or not undecided:
        report = library.teach(asked.word, right, not_photos=wrong)
    if undecided:  # With none, `unteach` would drop the whole word.
        report = library.unteach(asked.word, undecided)
    undo = {
        name: [handle_of(card.record.photo_id) for card in cards if earlier.get(card.record.photo_id) is verdict]
        for name, verdict in (("photos", True), ("not_photos", False), ("undecided", None))
    }
    return {"matches": report.matches, "notes": report.notes, "undo": undo | {"word": report.word}}


def verdicts(library: Library, cards: Sequence[Card]) -> dict[str, dict[PhotoId, bool]]:
    """What the user has said of these photos, by the word's key."""
    with snapshot_of(library) as snapshot:
        found = snapshot.photos.with_ids([card.record.photo_id for card in cards])
        corrections = snapshot.taught.all_corrections
    ids = {stored.doc: photo_id for photo_id, stored in found.items()}
    said = {key: {ids[doc]: present for doc, present in docs if doc in ids} for key, docs in corrections.items()}
    return {key: photos for key, photos in said.items() if photos}
