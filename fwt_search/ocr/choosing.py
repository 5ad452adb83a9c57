"""Which frames are worth reading, by the words that the library's model has given them."""

from dataclasses import dataclass

from fwt_index.records import MATCH_PROBABILITY, Position
from fwt_index.storage import Snapshot
from fwt_search.models.interface import POSTING_FLOOR

_WRITING = (
    *("text", "handwriting", "screenshot", "document", "newspaper", "menu", "presentation slide", "whiteboard"),
    *("sign", "banner", "poster", "billboard", "advertisement", "label", "logo", "number", "graffiti", "license plate"),
    *("book cover", "album cover", "brochure", "ticket", "business card", "greeting card", "invitation", "postcard"),
    *("meme", "comic", "map", "diagram", "chart", "equation", "blackboard", "sticky note", "watermark"),
)
_BEARERS = ("bus", "truck", "train", "aircraft", "can")
"""Things that mostly have some writing on them, too small for the model to see."""

_SHOWN = dict.fromkeys(_WRITING, MATCH_PROBABILITY)
_POSSIBLE = dict.fromkeys(_WRITING, POSTING_FLOOR) | dict.fromkeys(_BEARERS, MATCH_PROBABILITY)


@dataclass(frozen=True)
class ChosenFrame:
    position: Position
    is_sure: bool
    """Otherwise it gets a glance first."""


def unread_frames(snapshot: Snapshot, first_doc: int = 0) -> dict[int, list[ChosenFrame]]:
    """By picture, the newest photo's first. A model that has no words for writing has every frame read."""
    sees_writing = snapshot.words.ids.keys() >= {"text", "screenshot", "document"}
    possible = snapshot.writing.unread(_POSSIBLE if sees_writing else None, first_doc)
    sure = snapshot.writing.unread(_SHOWN, first_doc) if sees_writing and possible else possible
    return {
        picture: [ChosenFrame(position, position in sure.get(picture, ())) for position in positions]
        for picture, positions in possible.items()
    }


def count_unread(snapshot: Snapshot) -> int:
    """Of the photos in which the model sees writing."""
    return snapshot.cached("unread", lambda: snapshot.photos.count_with_pictures(snapshot.writing.unread(_SHOWN)))
