"""How often photos are committed, and the upkeep that follows."""

from dataclasses import replace

from fwt_index.storage import Store, Writer
from fwt_search.models.interface import Annotator

COMMIT_SECONDS = 4.0
LARGEST_COMMIT = 4_000


def tidy(store: Store, model: Annotator) -> None:
    """After the last commit of a run."""
    with store.writing() as writer:
        after_commit(store, writer, model, final=True)


def after_commit(store: Store, writer: Writer, model: Annotator, *, final: bool = False) -> None:
    """Slow upkeep waits until it is `final`."""
    update_own_words(store, writer, model, final=final)
    if final:
        writer.tidy()
    else:
        writer.text.merge()


def update_own_words(store: Store, writer: Writer, model: Annotator, *, final: bool) -> None:
    """Scores the new photos for the user's words. After a change of model, they are fitted again only when `final`."""
    with store.reading() as snapshot:
        state = snapshot.state
        if not state.has_model(model.identity):
            return
        behind = {key: word for key, word in snapshot.taught.words.items() if not snapshot.taught.is_scored(word)}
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
