"""Fitting a word's detectors to the photos that the user has judged."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from fwt_index.query import Term, gather
from fwt_index.records import MATCH_PROBABILITY, Example
from fwt_index.storage import Scored, Snapshot, Store
from fwt_index.text import is_ordinary, tokenize
from fwt_search.base.arrays import sigmoid
from fwt_search.models.interface import Annotator, Scanner, Text
from fwt_search.models.siglip_parts import SiglipParts
from fwt_search.teaching.detector import Sample
from fwt_search.teaching.examples import follow_turns
from fwt_search.teaching.few_shot import BACKGROUND, Look, fit_shift, fit_word, usual_rank
from fwt_search.teaching.word_model import Verdicts, WordModel, log_odds, score

_OWN_MEANING = 3
"""From so many examples on, a name means only what they show."""
_NEAR_MISS = 0.2
"""Examples that no greater share of the library outscores are ones that the word nearly finds."""
_OWNERS = frozenset({"my", "our"})
_ENOUGH_MENTIONS, _MENTION_SHARE = 3, 1 / 3
"""Where so many other photos have the word in their text, a look must be in this share of them."""


def refit(
    store: Store, model: Annotator, word_model: WordModel, verdicts: Verdicts, examples: Sequence[Example] = ()
) -> Scored:
    """The word fitted to all its examples, and its postings, once these verdicts and examples are recorded."""
    if siglip := SiglipParts.of(model):
        word_model = _fitted(store, model, siglip, word_model, verdicts, examples)
    elif verdicts:  # Otherwise its detectors stay for the day when their codes are back.
        word_model = replace(word_model, detectors=word_model.from_keywords)
    return score(store, model, word_model, verdicts)


def _fitted(
    store: Store, model: Annotator, siglip: SiglipParts, fit: WordModel, verdicts: Verdicts, examples: Sequence[Example]
) -> WordModel:
    fit = fit.revised(model, **dict.fromkeys(fit.detectors.keys() - fit.from_keywords.keys()))
    with store.reading() as snapshot:
        decided = snapshot.taught.verdicts(fit.word.word) | follow_turns(snapshot, fit.word.word, dict(verdicts))[0]
        stored = _codes(snapshot, decided, examples)
        named = snapshot.vectors.starts[[doc for _, doc in snapshot.taught.docs_showing(decided, 0)]]
        vectors, is_built_in = snapshot.vectors, bool(snapshot.words.lexicon.word(tokenize(fit.word.word)))
        in_text = gather(snapshot, Term(fit.word.word, "noted"))
        mentioning = vectors.starts[(in_text.source > 0) & snapshot.present]
    codes = _telling_frames(stored, decided, fit, model, siglip)
    scales = {key: np.frombuffer(code, model.code_dtype)["whole_scale"][0] for key, code in codes.items()}
    judged = sorted(key for key in codes if decided[key] is not None and 0 < scales[key] < 1)  # Imports can be damaged.
    if not judged:
        return fit
    given = np.frombuffer(b"".join(codes[key] for key in judged), model.code_dtype)
    others = np.setdiff1d(vectors.starts[vectors.starts >= 0], named)
    mentioning = np.intersect1d(mentioning, others)[:BACKGROUND]
    background = Sample.read(vectors, np.sort(np.random.default_rng(0).permutation(others)[:BACKGROUND]), model)
    summaries = model.annotate(given, [Text()] * len(given)).summaries
    photos = Sample(np.concatenate([given, background.codes]), np.concatenate([summaries, background.summaries]))
    signs = np.array([1 if decided[key] else -1 for key in judged] + [0] * len(background), np.int8)
    shown, witnesses = photos[signs > 0], Sample.read(vectors, mentioning, model)
    look = fit_word(siglip, shown, background) if len(shown) else None
    is_name = not (fit.detectors or is_built_in or len(mentioning) or _is_plain_english(fit.word.word))
    spreads = look is not None and (look.is_likely if is_name else _is_proven(look, siglip, witnesses))
    if not fit.detectors and fit.model_scanner(model) is None:
        if look and spreads and _is_new_meaning(fit.scanner(model), look, shown, background, is_name):
            fit = fit.revised(model, **{"taught" if is_name else "added": look.detector})
        if not is_built_in:
            fit = replace(fit, word=replace(fit.word, is_new=bool(fit.detectors)))
    if (signs < 0).any():
        name = "shift" if spreads else "drop"
    elif spreads and not fit.detectors.keys() & {"taught", "added"}:
        name = "lift"
    else:
        return fit
    logits = log_odds(fit.scanner(model)(photos.codes, photos.summaries))
    return fit.revised(model, **{name: fit_shift(siglip, photos, logits, signs)})


def _is_plain_english(word: str) -> bool:
    """Such as `tugboat` and `red vintage car`, which find photos untaught, unlike `our boat` and `Black Pearl`."""
    tokens = tokenize(word)
    return all(map(is_ordinary, tokens)) and (len(tokens) == 1 or (word[1:].islower() and _OWNERS.isdisjoint(tokens)))


def _is_proven(look: Look, siglip: SiglipParts, mentioning: Sample) -> bool:
    """Two photos with the keyword `USA` may well share a subject, which the others with that keyword lack."""
    if not look.is_clear or len(mentioning) < _ENOUGH_MENTIONS:
        return look.is_clear
    found = sigmoid(look.detector.logits(siglip)(mentioning.codes, mentioning.summaries)) >= MATCH_PROBABILITY
    return bool(found.mean() >= _MENTION_SHARE)


def _is_new_meaning(untaught: Scanner, look: Look, shown: Sample, background: Sample, is_name: bool) -> bool:
    """Otherwise the examples only correct what the word finds untaught."""
    seen = untaught(shown.codes, shown.summaries)
    # A verdict or two on the results for "Leuchtturm" must not throw away what the word means.
    if len(shown) < _OWN_MEANING and (seen >= MATCH_PROBABILITY).all():
        return False
    # Three missed teddy bears share a bedroom, which must not become the meaning of "Teddy Bear".
    return is_name or look.is_distinct or usual_rank([untaught], [seen], background) > _NEAR_MISS


def _codes(snapshot: Snapshot, fingerprints: Iterable[bytes], new: Sequence[Example]) -> dict[bytes, bytes]:
    """The codes of all frames: from the library where it has the picture, or else as kept with the example."""
    info, wanted = snapshot.state.model, set(fingerprints)
    assert info is not None
    kept = (x for x in (*snapshot.taught.examples(wanted).values(), *new) if x.code_identity == info.code_identity)
    codes = {x.fingerprint: base64.b64decode(x.code or "") for x in kept if x.fingerprint in wanted}
    codes |= {key: b"".join(x.code for x in frames) for key, frames in snapshot.frames.of_pictures(wanted).items()}
    return {fingerprint: code for fingerprint, code in codes.items() if code and len(code) % info.code_bytes == 0}


def _telling_frames(
    codes: Mapping[bytes, bytes], decided: Verdicts, fit: WordModel, model: Annotator, siglip: SiglipParts
) -> dict[bytes, bytes]:
    """One code for each picture: that of the frame most like the other examples, or else most like the word."""
    frames = {key: np.frombuffer(code, model.code_dtype) for key, code in codes.items()}

    def best(key: bytes) -> bytes:
        own = frames[key]
        if others := [siglip.looks(x) for other, x in frames.items() if decided[other] and other != key]:
            looks = siglip.looks(own)
            scores = np.sum([(looks @ other.T).max(axis=1) for other in others], axis=0)
        else:
            scores = fit.scanner(model)(own, model.annotate(own, [Text()] * len(own)).summaries)
        return bytes(own[scores.argmax()].tobytes())

    return {key: best(key) if len(frames[key]) > 1 else code for key, code in codes.items()}
