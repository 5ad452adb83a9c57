"""Bringing the user's own words and themes up to date with new photos and new models."""

from dataclasses import replace

from fwt_index.storage.store import Store
from fwt_index.storage.writer import Writer
from fwt_search.models.interface import Annotator


def catch_up(store: Store, writer: Writer, model: Annotator, *, final: bool) -> None:
    """After a change of model, words are fitted again only once the photos have had their turn: when `final`."""
    with store.reading() as snapshot:
        state = snapshot.state
        if state.model is None or state.model.identity != model.identity:
            return
        behind = {key: word for key, word in snapshot.own_words.items() if not snapshot.is_scored(word)}
        start = snapshot.sql.value("SELECT max(doc) + 1 FROM own_themes") or 0
        lacks_themes = bool(snapshot.sql.rows("FROM own_topics LIMIT 1")) and snapshot.present[start:].any()
    if behind:
        from fwt_search.personal.fitting import refit
        from fwt_search.personal.lessons import Lesson, score

        scored = []
        for key, word in behind.items():
            with store.reading() as snapshot:
                lesson = Lesson.read(snapshot, word)
            if word.generation == state.generation:
                scored.append(score(store, model, lesson, {}, start=word.scored))
            elif final:
                lesson = replace(lesson, word=replace(word, word=key))  # This model may spell it another way.
                scored.append(refit(store, model, lesson, {}))
        if scored:
            writer.own.put(scored)
    if lacks_themes:
        from fwt_search.personal.themes import assign_themes

        assign_themes(store, writer, start)
