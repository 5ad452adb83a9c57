"""Storing annotated photos, with the upkeep that goes with it."""

from collections.abc import Sequence

from fwt_index.records import Entry
from fwt_index.storage.store import Store
from fwt_search.models.interface import Annotator
from fwt_search.personal.upkeep import catch_up


def put(store: Store, entries: Sequence[Entry], model: Annotator) -> dict[bytes, int]:
    """Returns the picture of each fingerprint."""
    if not entries:
        return {}
    with store.writing() as writer:
        pictures = writer.put(entries, model.identity)
        catch_up(store, writer, model, final=False)
        writer.text.merge()
    return pictures


def tidy(store: Store, model: Annotator) -> None:
    """After the last `put` of a run."""
    with store.writing() as writer:
        catch_up(store, writer, model, final=True)
        writer.tidy()
