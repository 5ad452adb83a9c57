"""A word of the user's own as a whole: its detectors, its scanner and its postings."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fwt_index.probabilities import step_probabilities
from fwt_index.query import scan_from
from fwt_index.records import OwnWord
from fwt_index.storage import Scored, Snapshot, Store, new_revision
from fwt_index.text import tokenize
from fwt_search.base.arrays import sigmoid
from fwt_search.models.interface import POSTING_FLOOR, Annotator, Contributions, Location, Scanner
from fwt_search.models.stored import on_rows
from fwt_search.teaching.examples import follow_turns

if TYPE_CHECKING:
    from fwt_search.features.interface import Floats, Records
    from fwt_search.models.siglip_parts import SiglipParts
    from fwt_search.teaching.detector import Detector

Verdicts = Mapping[bytes, bool | None]
"""By fingerprint: whether the picture shows the word, or None to take a verdict back."""

_SHIFTS = {"refined": (-np.inf, np.inf), "shift": (-np.inf, np.inf), "lift": (0, np.inf), "drop": (-np.inf, 0)}
"""The detectors that add to a log-odds, and within what bounds."""
_NOTICEABLE = 0.02
"""Where a correction moves a probability by less, the model's posting stands, with what the text adds to it."""


@dataclass(frozen=True)
class WordModel:
    word: OwnWord
    code_identity: str | None = None
    """The codes that the detectors read. Under other codes they lie idle."""
    detectors: Mapping[str, Detector] = field(default_factory=dict)
    """`learned`, or else `taught`, takes the model's place. `refined` adds to the log-odds of a built-in word.

    `added` finds photos besides those that the word finds untaught. A correction adds to the log-odds of all these:
    `shift` either way, `lift` only upwards and `drop` only downwards.
    """

    @classmethod
    def read(cls, snapshot: Snapshot, word: OwnWord) -> WordModel:
        return cls.from_json(word, json.loads(snapshot.taught.weights(word)))

    @classmethod
    def from_json(cls, word: OwnWord, plain: Mapping[str, Any]) -> WordModel:
        from fwt_search.teaching.detector import Detector

        return cls(word, plain["codes"], {name: Detector.from_json(x) for name, x in plain["detectors"].items()})

    def as_json(self) -> dict[str, Any]:
        return {"codes": self.code_identity, "detectors": {name: x.as_json() for name, x in self.detectors.items()}}

    @property
    def from_keywords(self) -> dict[str, Detector]:
        """The detectors that `learn` made. The others can be fitted again from the examples."""
        return {name: x for name, x in self.detectors.items() if name in ("learned", "refined")}

    @property
    def only_adds(self) -> bool:
        """Whether the word is to find all that it finds untaught."""
        return self.detectors.keys() <= {"added", "lift"}

    def revised(self, model: Annotator, **detectors: Detector | None) -> WordModel:
        """With these detectors in place of those that have their names."""
        kept = self.detectors if self.code_identity == model.code_identity else {}
        merged = {name: x for name, x in {**kept, **detectors}.items() if x}
        return WordModel(replace(self.word, revision=new_revision()), model.code_identity, merged)

    def scanner(self, model: Annotator) -> Scanner:
        siglip, usable = self._usable(model)
        logits = {name: x.logits(siglip) for name, x in usable.items()} if siglip else {}
        fitted = logits.get("learned") or logits.get("taught")
        shifts = [(logits[name], bounds) for name, bounds in _SHIFTS.items() if name in logits]
        known = None if fitted or "refined" in logits else self.model_scanner(model)
        if not (fitted or known):
            word = self.word.word.lower()
            known = siglip.scanner(word) if siglip else model.scanner(word) if word in model.vocabulary.words else None

        def scan(codes: Records, summaries: Records) -> Floats:
            found = np.zeros(len(codes), np.float32)
            if fitted:
                found = sigmoid(fitted(codes, summaries))
            elif known:
                found = known(codes, summaries)
            if added := logits.get("added"):
                found = np.maximum(found, sigmoid(added(codes, summaries)))
            moves = [shift(codes, summaries).clip(*bounds) for shift, bounds in shifts]
            return np.asarray(sigmoid(log_odds(found) + sum(moves))) if moves else found

        return scan

    def explain(self, model: Annotator, code: Records, summary: Records) -> Contributions:
        """Neither topics nor text have a part of their own in it."""
        seen = float(self.scanner(model)(code, summary)[0])
        return Contributions(seen, seen, seen)

    def locate(self, model: Annotator, codes: Records, summaries: Records) -> list[Location] | None:
        siglip, usable = self._usable(model)
        if siglip and (fitted := usable.get("learned") or usable.get("taught") or usable.get("added")):
            return fitted.locate(siglip, codes, summaries)
        return None if self.word.is_new and not siglip else model.locate(codes, summaries, self.word.word)

    def model_scanner(self, model: Annotator) -> Scanner | None:
        """For a word that the model has, and that has kept the model's meaning."""
        is_known = not self.word.is_new and self.word.word in model.vocabulary.words
        return model.scanner(self.word.word) if is_known else None

    def _usable(self, model: Annotator) -> tuple[SiglipParts | None, dict[str, Detector]]:
        """The model's SigLIP parts, and the detectors that can read its codes."""
        from fwt_search.models.siglip_parts import SiglipParts

        if (siglip := SiglipParts.of(model)) is None or self.code_identity != model.code_identity:
            return siglip, {}
        return siglip, {name: x for name, x in self.detectors.items() if x.fits(siglip)}


def log_odds(probabilities: Floats) -> Floats:
    clipped = probabilities.clip(1e-12, 1 - 1e-6)
    return np.asarray(np.log(clipped / (1 - clipped)))


def word_model_of(snapshot: Snapshot, term: str) -> WordModel | None:
    return WordModel.read(snapshot, snapshot.taught.words[term]) if term in snapshot.taught.words else None


def scanner_of(store: Store, model: Annotator, term: str) -> Scanner | None:
    """The scanner for a term's key, with what the user has taught about it."""
    with store.reading() as snapshot:
        word_model = word_model_of(snapshot, term)
    return model.scanner(term) if word_model is None else word_model.scanner(model)


def score(store: Store, model: Annotator, word_model: WordModel, verdicts: Verdicts, start: int = 0) -> Scored:
    """The word's postings from the doc `start` on, once `verdicts` are recorded. The caller holds the write lock."""
    word = word_model.word
    with store.reading() as snapshot:
        vectors, state = snapshot.vectors, snapshot.state
        verdicts, examples = follow_turns(snapshot, word.word, dict(verdicts), start)
        decided = snapshot.taught.verdicts(word.word) | verdicts
        named = snapshot.taught.docs_showing((key for key, present in decided.items() if present is not None), start)
        built_in = snapshot.words.lexicon.word(tokenize(word.word)) if word_model.only_adds else None
        untaught = snapshot.words.matches([built_in] if built_in else [], seen=False)
    overlaid = None if word.learned else word_model.model_scanner(model)
    probabilities = before = np.zeros(state.next_doc - start, np.float32)
    if not overlaid or (word_model.detectors and word_model.code_identity == model.code_identity):
        probabilities = scan_from(vectors, start, on_rows(word_model.scanner(model), model))
        if overlaid:
            before = scan_from(vectors, start, on_rows(overlaid, model))
    has_posting = (np.maximum(probabilities, before) >= POSTING_FLOOR) & (abs(probabilities - before) > _NOTICEABLE)
    probabilities = np.where(probabilities >= POSTING_FLOOR, probabilities, 0)
    later = untaught.docs >= start  # The model's postings know what the text adds, which a scan does not.
    np.maximum.at(probabilities, untaught.docs[later] - start, step_probabilities(untaught.steps[later]))
    has_posting[untaught.docs[later] - start] |= word.is_new
    for fingerprint, doc in named:
        probabilities[doc - start], has_posting[doc - start] = decided[fingerprint], True
    word = replace(word, generation=state.generation, scored=state.next_doc)
    docs = np.flatnonzero(has_posting)
    return Scored(word, json.dumps(word_model.as_json()), start + docs, probabilities[docs], start, verdicts, examples)
