"""The moments of a video and the pages of a file, as the page lists them."""

from fwt_index.query import Execution, frames_of
from fwt_index.records import StoredPhoto
from fwt_search.web.cards import Json


def moments(execution: Execution, photo: StoredPhoto) -> Json:
    """Tiles are not listed, since the whole picture shows them."""
    best, moment, matching = frames_of(execution, photo.doc)
    positions = execution.snapshot.frames.positions([photo.encoding]).get(photo.encoding, [])
    frames = [
        {"frame": frame, "time": time, "page": page, "matched": frame in matching}
        for frame, (time, page, _) in enumerate(positions)
        if time is not None or page is not None
    ]
    return {"frame": best, "time": moment, "frames": frames}
