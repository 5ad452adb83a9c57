"""Which frames are worth reading, by the words that the library's model has given them."""

from dataclasses import dataclass

import numpy as np

from fwt_index.query import scan_from
from fwt_index.records import MATCH_PROBABILITY, Position
from fwt_index.storage import Snapshot
from fwt_search.models.interface import POSTING_FLOOR, Annotator
from fwt_search.models.stored import on_rows

_PAGES = (
    *("text", "handwriting", "screenshot", "document", "newspaper", "menu", "presentation slide", "whiteboard"),
    *("book cover", "album cover", "brochure", "ticket", "business card", "greeting card", "invitation", "postcard"),
    *("meme", "comic", "map", "diagram", "chart", "equation", "blackboard", "sticky note"),
)
_SIGNS = (
    *("sign", "banner", "poster", "billboard", "advertisement", "label", "logo", "number", "graffiti", "license plate"),
    "watermark",
)
"""Half of the photos that show one have nothing legible."""
_BEARERS = ("bus", "truck", "train", "aircraft", "can")
"""Things that mostly have some writing on them, too small for the model to see."""

_SHOWN = dict.fromkeys(_PAGES + _SIGNS, MATCH_PROBABILITY)
_SURE = _SHOWN | dict.fromkeys(_SIGNS, 0.8)
_POSSIBLE = dict.fromkeys(_SHOWN, POSTING_FLOOR) | dict.fromkeys(_BEARERS, MATCH_PROBABILITY)
_TRACE = 0.065
"""The probability of `text` that a brand name or a watermark gives. It is too low for the postings."""


@dataclass(frozen=True)
class ChosenFrame:
    position: Position
    is_sure: bool
    """Otherwise it gets a glance first."""


def unread_frames(snapshot: Snapshot, model: Annotator, first_doc: int = 0) -> dict[int, list[ChosenFrame]]:
    """By picture, the newest photo's first. A model that has no words for writing has every frame read."""
    if snapshot.words.ids.keys() >= {"text", "screenshot", "document"}:
        possible = snapshot.writing.unread(_POSSIBLE, first_doc, _with_traces(snapshot, model, first_doc))
        sure = snapshot.writing.unread(_SURE, first_doc) if possible else {}
    else:
        possible = sure = snapshot.writing.unread(None, first_doc)
    return {
        picture: [ChosenFrame(position, position in sure.get(picture, ())) for position in positions]
        for picture, positions in possible.items()
    }


def _with_traces(snapshot: Snapshot, model: Annotator, first_doc: int) -> list[int]:
    if not (snapshot.state.has_model(model.identity) and (scan := model.scanner("text"))):
        return []
    return (first_doc + np.flatnonzero(scan_from(snapshot.vectors, first_doc, on_rows(scan, model)) >= _TRACE)).tolist()


def count_unread(snapshot: Snapshot) -> int:
    """Of the photos in which the model sees writing."""
    return snapshot.cached("unread", lambda: snapshot.photos.count_with_pictures(snapshot.writing.unread(_SHOWN)))
