"""Learning the keywords that photos already have, and taking that back."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import mannwhitneyu

from fwt_index.records import Docs, OwnWord
from fwt_index.storage import Scored, Snapshot, Store, Vectors
from fwt_search.base.errors import InputError, ModelError
from fwt_search.base.progress import Progress, Step
from fwt_search.base.reports import LearnedWord
from fwt_search.features.interface import Floats
from fwt_search.models.interface import Annotator
from fwt_search.models.open_model import embed_phrase
from fwt_search.models.siglip_parts import SiglipParts
from fwt_search.models.stored import as_records
from fwt_search.teaching.detector import Sample
from fwt_search.teaching.fitting import refit
from fwt_search.teaching.keywords import Keyword, Keyworded, read_keywords
from fwt_search.teaching.many_shot import Decoded, fit_keyword
from fwt_search.teaching.teacher import LONGEST_WORD, word_for
from fwt_search.teaching.word_model import WordModel, log_odds
from fwt_search.training import metrics

_MOST_PHOTOS = 4_000
_KEPT_FOR_EACH = 20
"""Where there are too many photos to use them all, each word keeps so many of its own."""


@dataclass(frozen=True)
class _Criteria:
    """What shows that pixels predict a word."""

    photos: int
    """The fewest with it, and without it."""
    gain: float
    """The share of the way from chance to perfection that its average precision must go."""
    p_value: float
    """The highest p-value of a rank test."""


_NEW_WORD, _BUILT_IN_WORD = _Criteria(4, 0.15, 0.001), _Criteria(2, 0.02, 0.05)
"""A built-in word is visible to begin with, and a few photos move it little."""


def learn(store: Store, model: Annotator, people: bool, progress: Progress) -> list[LearnedWord]:
    if (siglip := SiglipParts.of(model)) is None:
        raise ModelError("learn needs a model with SigLIP features, such as the default: for others, use `train`")
    with store.writing() as writer:
        with store.reading() as snapshot:
            keyworded, vectors = read_keywords(snapshot, people=people), snapshot.vectors
            if not keyworded.keywords:
                raise InputError("no photo of this library has a keyword to learn from")
            built_in = snapshot.words.lexicon.forms
            criteria_of = {x.key: _BUILT_IN_WORD if x.key in built_in else _NEW_WORD for x in keyworded.keywords}
            reasons = {x.key: _untried(x, len(keyworded.docs), people, criteria_of[x.key]) for x in keyworded.keywords}
            tried = [keyword for keyword in keyworded.keywords if not reasons[keyword.key]]
            word_models = {x.key: _word_model_for(snapshot, x, keyworded) for x in tried}
        report = {x.key: LearnedWord(x.spelling, len(x.photos), skipped=reasons[x.key]) for x in keyworded.keywords}
        scored = []
        if tried:
            rows = _chosen_photos(len(keyworded.docs), tried)
            sample = Sample.read(vectors, _typical_rows(vectors, keyworded.docs[rows], model, siglip), model)
            photos = Decoded(siglip, sample, keyworded.occasions[rows])
            for done, keyword in enumerate(tried):
                progress(Step("Learning words", done, len(tried)))
                labels = np.isin(rows, keyword.photos)
                word_model, report[keyword.key] = _learn_word(
                    model, photos, labels, word_models[keyword.key], report[keyword.key]
                )
                if not report[keyword.key].skipped:
                    scored.append(refit(store, model, word_model, {}))
        adopted = {x.word.word for x in scored}
        kept, dropped = _without_learning(store, model, adopted)
        writer.own.save_words([*scored, *kept], drop=dropped)
    return list(report.values())


def unlearn(store: Store, model: Annotator) -> int:
    with store.writing() as writer:
        kept, dropped = _without_learning(store, model, set())
        writer.own.save_words(kept, drop=dropped)
    return len(kept) + len(dropped)


def _typical_rows(vectors: Vectors, docs: Docs, model: Annotator, siglip: SiglipParts) -> NDArray[np.int32]:
    """For each doc, the row of the frame that is most like its others. A keyword tells of a video as a whole."""
    rows: NDArray[np.int32] = vectors.starts[docs]
    for index in np.flatnonzero(vectors.counts[docs] > 1):
        looks = siglip.looks(as_records(vectors.codes_of(docs[index]), model.code_dtype))
        rows[index] += (looks @ looks.mean(axis=0)).argmax()
    return rows


def _learn_word(
    model: Annotator, photos: Decoded, labels: NDArray[np.bool_], word_model: WordModel, report: LearnedWord
) -> tuple[WordModel, LearnedWord]:
    """A built-in word is refined. Any other is learned, starting from what its name means."""
    built_in, word = photos.siglip.model, replace(word_model.word, learned=True)
    word_model = replace(word_model, word=word)
    if word.is_new or (index := built_in.word_id(word.word)) is None:
        detector, held_out = fit_keyword(
            photos, labels, embed_phrase(built_in.features.encoder, word.word.lower()), None
        )
        return word_model.revised(model, learned=detector, refined=None), _judged(report, held_out, labels, _NEW_WORD)
    known = log_odds(photos.siglip.scanner(word.word)(photos.sample.codes, photos.sample.summaries))
    detector, held_out = fit_keyword(photos, labels, built_in.scorer.embeddings[index], known)
    return word_model.revised(model, learned=None, refined=detector), _judged(report, held_out, labels, _BUILT_IN_WORD)


def _without_learning(store: Store, model: Annotator, spared: set[str]) -> tuple[list[Scored], list[str]]:
    """The other learned words: those that were also taught, as teaching alone makes them, and those that go."""
    with store.reading() as snapshot:
        words = [word for word in snapshot.taught.words.values() if word.learned and word.word not in spared]
        taught = [WordModel(replace(word, learned=False)) for word in words if snapshot.taught.verdicts(word.word)]
    kept = [refit(store, model, word_model, {}) for word_model in taught]
    return kept, sorted({word.word for word in words} - {x.word.word for x in kept})


def _untried(keyword: Keyword, photos: int, people: bool, criteria: _Criteria) -> str | None:
    """Why the keyword is not tried, if it is not."""
    if keyword.is_person and not people:
        return "a person's name"
    if not any(map(str.isalpha, keyword.key)) or len(keyword.spelling) > LONGEST_WORD:
        return "not a word"
    if len(keyword.photos) < criteria.photos:
        return "too few photos have it"
    return "too few photos lack it" if photos - len(keyword.photos) < criteria.photos else None


def _word_model_for(snapshot: Snapshot, keyword: Keyword, keyworded: Keyworded) -> WordModel:
    if own := snapshot.taught.words.get(keyword.key):
        return WordModel.read(snapshot, own)
    if keyword.is_person:
        return WordModel(OwnWord(keyword.spelling, is_new=True))
    return WordModel(word_for(snapshot, keyword.spelling, keyworded.docs[keyword.photos]))


def _chosen_photos(count: int, keywords: list[Keyword]) -> NDArray[np.intp]:
    random = np.random.default_rng(0)
    chosen = np.zeros(count, bool)
    chosen[random.permutation(count)[:_MOST_PHOTOS]] = True
    for keyword in keywords:
        for side in (keyword.photos, np.setdiff1d(np.arange(count), keyword.photos)):
            lacking = max(_KEPT_FOR_EACH - chosen[side].sum(), 0)
            chosen[random.permutation(side[~chosen[side]])[:lacking]] = True
    return np.flatnonzero(chosen)


def _judged(word: LearnedWord, held_out: Floats, labels: NDArray[np.bool_], criteria: _Criteria) -> LearnedWord:
    gain = (metrics.average_precision(held_out, labels) - labels.mean()) / (1 - labels.mean())
    p_value = mannwhitneyu(held_out[labels], held_out[~labels], alternative="greater", method="asymptotic").pvalue
    found = metrics.annotation_scores(held_out[:, None] >= 0, labels[:, None])
    doubt = "too few photos to be sure that the pixels predict it" if p_value > criteria.p_value else None
    skipped = doubt if gain >= criteria.gain else "the pixels do not predict it"
    return replace(word, precision=found["precision"], recall=found["recall"], skipped=skipped)
