"""Storing annotated photos, with the upkeep that goes with it."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TypeVar

from fwt_index.forks import in_child
from fwt_index.records import AnnotatedPhoto
from fwt_index.storage import Store, Writer
from fwt_search.models.interface import Annotator

T = TypeVar("T")

COMMIT_SECONDS = 4.0
LARGEST_COMMIT = 4_000


def commit_as_done(
    outcomes: Generator[T | None, None, None], commit: Callable[[list[T]], None], count: Callable[[int], None]
) -> None:
    """Commit every few seconds, and whatever is left if anything raises. `count` is told how many are done."""
    batch: list[T] = []
    done, deadline = 0, time.monotonic() + COMMIT_SECONDS
    in_child(outcomes, lambda _: batch.clear())  # A child that exits from `count` must not commit it too.
    with closing(outcomes):
        try:
            for outcome in outcomes:
                if outcome is not None:
                    batch.append(outcome)
                    done += 1
                if len(batch) >= LARGEST_COMMIT or (batch and time.monotonic() >= deadline):
                    # Emptied first, so that a commit that is interrupted is not made twice.
                    full, batch = batch, []
                    commit(full)
                    deadline = time.monotonic() + COMMIT_SECONDS
                count(done)
        finally:
            if batch:
                commit(batch)


def commit_photos(store: Store, photos: Sequence[AnnotatedPhoto], model: Annotator) -> None:
    if not photos:
        return
    with store.writing() as writer:
        writer.save_photos(photos, model.identity)
        catch_up(store, writer, model, final=False)
        writer.text.merge()


def tidy(store: Store, model: Annotator) -> None:
    """After the last `commit_photos` of a run."""
    with store.writing() as writer:
        catch_up(store, writer, model, final=True)
        writer.tidy()


def catch_up(store: Store, writer: Writer, model: Annotator, *, final: bool) -> None:
    """Updates the user's words and themes. After a change of model, words are fitted again only when `final`."""
    with store.reading() as snapshot:
        state = snapshot.state
        if state.model is None or state.model.identity != model.identity:
            return
        behind = {key: word for key, word in snapshot.taught.words.items() if not snapshot.taught.is_scored(word)}
        start = snapshot.themes.first_unassigned()
    if behind:
        from fwt_search.teaching.fitting import refit
        from fwt_search.teaching.word_model import WordModel, score

        scored = []
        for key, word in behind.items():
            with store.reading() as snapshot:
                word_model = WordModel.read(snapshot, word)
            if word.generation == state.generation:
                scored.append(score(store, model, word_model, {}, start=word.scored))
            elif final:
                word_model = replace(word_model, word=replace(word, word=key))  # This model may spell it another way.
                scored.append(refit(store, model, word_model, {}))
        if scored:
            writer.own.save_words(scored)
    if start is not None:
        from fwt_search.browsing.themes import assign_themes

        assign_themes(store, writer, start)
