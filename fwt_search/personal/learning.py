"""Learning the keywords that photos already have, and taking that back."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import mannwhitneyu

from fwt_index.records import OwnWord
from fwt_index.storage.own import Scored
from fwt_index.storage.snapshot import Snapshot
from fwt_index.storage.store import Store
from fwt_search.errors import InputError, ModelError
from fwt_search.features.interface import Floats
from fwt_search.library_model import as_records
from fwt_search.models.interface import Annotator
from fwt_search.models.open_model import embed_phrase
from fwt_search.personal.detector import Eyes
from fwt_search.personal.few_shot import Sample
from fwt_search.personal.keywords import Keyword, Keyworded, read_keywords
from fwt_search.personal.lessons import Lesson, log_odds, score, verdicts_on
from fwt_search.personal.many_shot import Labelled
from fwt_search.personal.teaching import LONGEST_WORD, refitted, word_for
from fwt_search.personal.themes import refit_themes
from fwt_search.progress import Progress, Step
from fwt_search.reports import LearnedWord

_MOST_PHOTOS = 4_000
_KEPT_FOR_EACH = 20
"""Where there are too many photos to use them all, each word keeps so many of its own."""


@dataclass(frozen=True)
class _Proof:
    """What shows that pixels predict a word."""

    photos: int
    """The fewest with it, and without it."""
    gain: float
    """The share of the way from chance to perfection that its average precision must go."""
    luck: float
    """The highest p-value of a rank test."""


_NEW_WORD, _BUILT_IN_WORD = _Proof(4, 0.15, 0.001), _Proof(2, 0.02, 0.05)
"""A built-in word is visible to begin with, and a few photos move it little."""


def learn(store: Store, model: Annotator, people: bool, progress: Progress) -> list[LearnedWord]:
    if (eyes := Eyes.of(model)) is None:
        raise ModelError("learn needs a model with SigLIP features, such as the default: for others, use `train`")
    with store.writing() as writer:
        with store.reading() as snapshot:
            keyworded, vectors = read_keywords(snapshot, people=people), snapshot.vectors
            if not keyworded.keywords:
                raise InputError("no photo of this library has a keyword to learn from")
            built_in = snapshot.model_lexicon.forms
            proofs = {x.key: _BUILT_IN_WORD if x.key in built_in else _NEW_WORD for x in keyworded.keywords}
            reasons = {x.key: _untried(x, len(keyworded.docs), people, proofs[x.key]) for x in keyworded.keywords}
            tried = [keyword for keyword in keyworded.keywords if not reasons[keyword.key]]
            lessons = {x.key: _lesson_for(snapshot, x, keyworded) for x in tried}
        report = {x.key: LearnedWord(x.spelling, len(x.photos), skipped=reasons[x.key]) for x in keyworded.keywords}
        scored = []
        if tried:
            rows = _chosen_photos(len(keyworded.docs), tried)
            pictures = vectors.pictures[keyworded.docs[rows]]
            codes, summaries = vectors.codes[pictures], vectors.summaries[pictures]
            photos = Sample(as_records(codes, model.code_dtype), as_records(summaries, model.summary_dtype))
            labelled = Labelled(eyes, photos, keyworded.occasions[rows])
        for done, keyword in enumerate(tried):
            progress(Step("Learning words", done, len(tried)))
            lesson, labels = lessons[keyword.key], np.isin(rows, keyword.photos)
            word = lesson.word
            if word.is_new or (place := eyes.model.word_id(word.word)) is None:
                name, known, text = "learned", None, embed_phrase(eyes.model.features.encoder, word.word.lower())
            else:
                name, text = "refined", eyes.model.scorer.embeddings[place]
                known = log_odds(eyes.scanner(word.word)(photos.codes, photos.summaries))
            detector, held_out = labelled.fit(labels, text, known)
            report[keyword.key] = _judged(
                report[keyword.key], held_out, labels, _NEW_WORD if known is None else _BUILT_IN_WORD
            )
            if not report[keyword.key].skipped:
                lesson = replace(lesson, word=replace(word, learned=True))
                lesson = lesson.revised(model, **{"learned": None, "refined": None, name: detector})
                scored.append(score(store, model, eyes, refitted(store, model, eyes, lesson, {})))
        adopted = {x.word.word for x in scored}
        kept, dropped = _without_learning(store, model, adopted)
        writer.own.put([*scored, *kept], drop=dropped)
        progress(Step("Fitting topics", 0, None))
        refit_themes(store, writer)
    return list(report.values())


def unlearn(store: Store, model: Annotator) -> int:
    with store.writing() as writer:
        kept, dropped = _without_learning(store, model, set())
        writer.own.put(kept, drop=dropped)
        writer.own.drop_topics()
    return len(kept) + len(dropped)


def _without_learning(store: Store, model: Annotator, spared: set[str]) -> tuple[list[Scored], list[str]]:
    """The other learned words: those that were also taught, as teaching alone makes them, and those that go."""
    with store.reading() as snapshot:
        words = [word for word in snapshot.own_words.values() if word.learned and word.word not in spared]
        taught = [Lesson(replace(word, learned=False)) for word in words if verdicts_on(snapshot, word.word)]
    eyes = Eyes.of(model)
    kept = [score(store, model, eyes, refitted(store, model, eyes, lesson, {})) for lesson in taught]
    return kept, sorted({word.word for word in words} - {x.word.word for x in kept})


def _untried(keyword: Keyword, photos: int, people: bool, proof: _Proof) -> str | None:
    def reasons() -> Iterator[str]:
        if keyword.is_person and not people:
            yield "a person's name"
        if not any(map(str.isalpha, keyword.key)) or len(keyword.spelling) > LONGEST_WORD:
            yield "not a word"
        if len(keyword.photos) < proof.photos:
            yield "too few photos have it"
        if photos - len(keyword.photos) < proof.photos:
            yield "too few photos lack it"

    return next(reasons(), None)


def _lesson_for(snapshot: Snapshot, keyword: Keyword, keyworded: Keyworded) -> Lesson:
    if own := snapshot.own_words.get(keyword.key):
        return Lesson.read(snapshot, own)
    if keyword.is_person:
        return Lesson(OwnWord(keyword.spelling, is_new=True))
    return Lesson(word_for(snapshot, keyword.spelling, keyworded.docs[keyword.photos]))


def _chosen_photos(count: int, keywords: list[Keyword]) -> NDArray[np.intp]:
    random = np.random.default_rng(0)
    chosen = np.zeros(count, bool)
    chosen[random.permutation(count)[:_MOST_PHOTOS]] = True
    for keyword in keywords:
        for side in (keyword.photos, np.setdiff1d(np.arange(count), keyword.photos)):
            lacking = max(_KEPT_FOR_EACH - chosen[side].sum(), 0)
            chosen[random.permutation(side[~chosen[side]])[:lacking]] = True
    return np.flatnonzero(chosen)


def _judged(word: LearnedWord, held_out: Floats, labels: NDArray[np.bool_], proof: _Proof) -> LearnedWord:
    ranked, found = labels[np.argsort(-held_out, kind="stable")], held_out >= 0
    average_precision = (np.cumsum(ranked) / np.arange(1, len(ranked) + 1))[ranked].mean()
    gain = (average_precision - labels.mean()) / (1 - labels.mean())
    luck = mannwhitneyu(held_out[labels], held_out[~labels], alternative="greater", method="asymptotic").pvalue
    right = float((found & labels).sum())
    skipped = None if gain >= proof.gain and luck <= proof.luck else "the pixels do not predict it"
    return replace(word, precision=right / max(int(found.sum()), 1), recall=right / int(labels.sum()), skipped=skipped)
