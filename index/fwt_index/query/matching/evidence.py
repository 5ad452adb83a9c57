"""What speaks for one term in every photo: pixels, text, metadata and the user's corrections."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from fwt_index.probabilities import WordMatches, backed_scores, least_steps, step_probabilities
from fwt_index.query.matching.writing import Written, sought_in_writing, written
from fwt_index.query.names.atlas import Fame, fame_of
from fwt_index.query.names.cameras import cameras_named
from fwt_index.query.names.places import Addresses, at_addresses
from fwt_index.query.tree import Term
from fwt_index.records import Docs, Floats, OwnWord
from fwt_index.sources import SOURCE_OF_CODE, Source
from fwt_index.storage.snapshot import Snapshot
from fwt_index.storage.sql import STRINGS
from fwt_index.text.fields import AFFIRMED_FIELDS, NAMES_BUT_PLACES, STEM_FIELDS, spelled_in
from fwt_index.text.negation import negates
from fwt_index.text.tokens import Tokens, contains, fold, stem, term_tokens, tokenize

T = TypeVar("T", bound=np.generic)

_STEMMED_FACTOR = np.float32(0.97)
_RULED_OUT = -1  # Under every threshold.
ELSEWHERE = np.finfo(np.float32).tiny  # Not 0, which leaves the pixels to decide.


@dataclass(frozen=True)
class Evidence:
    """Each array is (docs,)."""

    probability: Floats
    source: NDArray[np.uint8]
    stemmed: NDArray[np.bool_]
    """Whether the text has only another form of the word."""

    @property
    def nbytes(self) -> int:
        return self.probability.nbytes + self.source.nbytes + self.stemmed.nbytes

    def matches(self, threshold: float) -> NDArray[np.bool_]:
        return (self.probability >= np.float32(threshold)) | (self.source > 0)

    def scores(self, docs: Docs) -> Floats:
        return _scores(self.probability.take(docs), self.source.take(docs), self.stemmed.take(docs))

    def credit(self, docs: Docs, source: Source) -> None:
        self.source[docs] = np.maximum(self.source[docs], source)
        self.stemmed[docs] = False

    def credit_writing(self, found: Written) -> None:
        """Only where no other text has the term, since it is the weakest."""
        is_new = found.has & (self.source == Source.PIXELS)
        self.source[is_new], self.stemmed[is_new] = Source.WRITING, ~found.is_spelled[is_new]


@dataclass(frozen=True)
class PostingsEvidence:
    """As `Evidence`, for a word whose postings say all. Fresh arrays over all docs would take most of its search."""

    found: WordMatches
    size: int

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self.found)

    def matches(self, threshold: float) -> NDArray[np.bool_]:
        """From the floor of the postings up."""
        matches = self._spread(self.found.docs, self.found.steps >= least_steps(threshold))
        matches[self.found.in_text] = True
        return matches

    def scores(self, docs: Docs) -> Floats:
        steps = self._spread(self.found.docs, self.found.steps).take(docs)
        source = self._spread(self.found.in_text, SOURCE_OF_CODE.take(self.found.written)).take(docs)
        return _scores(step_probabilities(steps), source, np.zeros(len(docs), bool))

    def _spread(self, docs: Docs, values: NDArray[T]) -> NDArray[T]:
        spread = np.zeros(self.size, values.dtype)
        spread[docs] = values
        return spread


def _scores(probability: Floats, source: NDArray[np.uint8], stemmed: NDArray[np.bool_]) -> Floats:
    scores: Floats = np.maximum(probability, 0)
    backed = np.flatnonzero(source > 0)
    scores[backed] = np.where(stemmed[backed], _STEMMED_FACTOR, 1) * backed_scores(scores[backed], source[backed])
    return scores


def postings_evidence(snapshot: Snapshot, term: Term) -> PostingsEvidence | None:
    """For a term that needs no scan. None unless it is a vocabulary word that nothing else speaks of."""
    if term.prefix or not term.is_visual or not (word := snapshot.lexicon.word(tokenize(term.text))):
        return None
    if snapshot.lexicon.key(term.text) in snapshot.taught.words or snapshot.taught.corrections(term.text):
        return None
    if term.scope == "any" and fame_of(tokenize(term.text)) == Fame.FAMOUS:
        return None
    seen = term.scope == "seen"
    if (evidence := snapshot.cache.get(key := ("postings", word, seen))) is None:
        evidence = PostingsEvidence(snapshot.words.matches([word], seen=seen), snapshot.state.next_doc)
        snapshot.cache.put(key, evidence)
    return cast(PostingsEvidence, evidence)


def needs_scan(snapshot: Snapshot, term: Term, threshold: float) -> bool:
    """Whether the postings cannot answer for the pixels."""
    model = snapshot.state.model
    if not term.is_visual or term.prefix or model is None or not snapshot.state.next_doc:
        return False
    if own := snapshot.taught.words.get(snapshot.lexicon.key(term.text)):
        return threshold < model.posting_floor or not snapshot.taught.is_scored(own)
    if snapshot.lexicon.word(tokenize(term.text)):
        return threshold < model.posting_floor
    return not all(token.isdigit() for token in tokenize(term.text))  # Pixels know nothing of 2019.


def gather(
    snapshot: Snapshot, term: Term, scan: Callable[[], Floats] | None = None, *, with_writing: bool = True
) -> Evidence:
    size = snapshot.state.next_doc
    evidence = Evidence(scan() if scan else np.zeros(size, np.float32), np.zeros(size, np.uint8), np.zeros(size, bool))
    if term.scope != "written":
        _add_words_and_text(evidence, snapshot, term)
    if with_writing and sought_in_writing(snapshot, term):
        evidence.credit_writing(written(snapshot, term))
    if not term.is_visual:
        evidence.probability[:] = np.where(evidence.source > 0, 1, _RULED_OUT)
    elif term.scope == "any" and not term.prefix:
        for doc, present in snapshot.taught.corrections(term.text):
            evidence.probability[doc] = 1 if present else _RULED_OUT
            evidence.source[doc] = Source.CORRECTION if present else Source.PIXELS
            evidence.stemmed[doc] = False
    return evidence


def _add_words_and_text(evidence: Evidence, snapshot: Snapshot, term: Term) -> None:
    tokens = term_tokens(term.text)
    own = None if term.prefix or not term.is_visual else snapshot.taught.words.get(snapshot.lexicon.key(term.text))
    scanned = evidence.probability.copy() if own else evidence.probability
    if term.prefix:
        _add_prefix(evidence, snapshot, term, tokens)
    elif term.is_visual and (word := snapshot.lexicon.word(tokens)):
        _add_words(evidence, snapshot, [word], seen=term.scope == "seen")
    elif term.scope != "seen":
        # A phrase that is itself a negation, such as "no parking", is looked for in the negated spans too.
        fields = STEM_FIELDS if not term.is_visual or negates(term.text) else AFFIRMED_FIELDS
        for field, source in fields.items():
            evidence.credit(snapshot.text.with_phrase(field, [stem(token) for token in tokens]), source)
        _mark_stemmed(evidence, snapshot, tokens)
        if own and not own.learned and (word := snapshot.words.lexicon.word(tokens)):
            # A name keeps the photos whose text has a synonym of the word that it is spelled like.
            *_, in_text, codes = snapshot.words.matches([word], seen=False)
            np.maximum.at(evidence.source, in_text, SOURCE_OF_CODE.take(codes))
    if own:
        _apply_own_word(evidence, snapshot, own, scanned)
    if term.scope != "seen" and not term.prefix:
        _add_metadata(evidence, snapshot, term, own)


def _add_metadata(evidence: Evidence, snapshot: Snapshot, term: Term, own: OwnWord | None) -> None:
    """The photos that were taken in the place, or with the camera, that the term names."""
    sql, tokens = snapshot.sql, tokenize(term.text)
    fame, is_word = fame_of(tokens), bool(snapshot.lexicon.word(tokens))
    # A term that is otherwise answered from postings reads the catalog only if the atlas gives it cause.
    is_phrase = term.scope == "any" and not (is_word or all(map(str.isdigit, tokens)))
    if is_phrase and (cameras := cameras_named(snapshot, tokens)):
        evidence.credit(sql.arrays(f"SELECT doc FROM photos WHERE camera IN {STRINGS}", cameras)[0], Source.CAMERA)
    if not (is_phrase or fame >= (Fame.FAMOUS if is_word else Fame.ORDINARY)):
        return
    addresses = Addresses.of(snapshot)
    if there := addresses.within(tokens, famous=is_word):
        evidence.credit(sql.arrays(f"SELECT doc FROM photos WHERE {at_addresses(there)}")[0], Source.PLACE)
    if not term.is_visual or is_word:
        return
    if seeming := addresses.containing(tokens)[1] - there:
        # The text index has places and other names in one field.
        for doc, names in sql.rows(f"SELECT doc, {NAMES_BUT_PLACES} FROM photos WHERE {at_addresses(seeming)}"):
            is_named = tokens[0] in fold(names) and contains(tokenize(names), tokens)
            if evidence.source[doc] == Source.NAME and not is_named:
                evidence.source[doc] = Source.PIXELS
    is_taught = own and own.is_new and not own.learned  # `Sydney` may then be their dog.
    if not is_taught and fame >= (Fame.DISTINCT if there else Fame.FAMOUS):
        evidence.probability[addresses.elsewhere(sql, tokens)] = ELSEWHERE


def _apply_own_word(evidence: Evidence, snapshot: Snapshot, own: OwnWord, scanned: Floats) -> None:
    """Put what the user has taught in place of the model's postings."""
    current = own.generation == snapshot.state.generation
    replaced = 0 if own.is_new or own.learned or not current else own.scored
    if scanned.any() or own.is_new or own.learned:
        evidence.probability[replaced:] = scanned[replaced:]
    docs, probabilities = snapshot.taught.postings(own)
    evidence.probability[docs] = np.where(probabilities > 0, probabilities, scanned[docs])


def _add_words(evidence: Evidence, snapshot: Snapshot, words: Collection[str], *, seen: bool) -> None:
    """Postings are laid over a scan, since only they know of the text."""
    docs, steps, in_text, codes = snapshot.words.matches(words, seen=seen)
    evidence.probability[docs] = probabilities = step_probabilities(steps)
    if len(words) > 1:
        np.maximum.at(evidence.probability, docs, probabilities)
    np.maximum.at(evidence.source, in_text, SOURCE_OF_CODE.take(codes))


def _mark_stemmed(evidence: Evidence, snapshot: Snapshot, tokens: Tokens) -> None:
    if evidence.source.any():
        for token in tokens:
            evidence.stemmed[~_spelled(snapshot, spelled_in(token), [token])] = True


def _spelled(snapshot: Snapshot, fields: Collection[str], tokens: Collection[str]) -> NDArray[np.bool_]:
    return snapshot.mask(np.concatenate([snapshot.text.with_any(field, tokens) for field in fields]))


def _add_prefix(evidence: Evidence, snapshot: Snapshot, term: Term, tokens: Tokens) -> None:
    """As OR over the words that start so. Completions outside the vocabulary match by text alone."""
    text, lexicon = snapshot.text, snapshot.lexicon
    *head, start = tokens
    completions = {token for field in spelled_in(start) for token in text.starting_with(field, start)}
    if term.is_visual:
        prefix = " ".join(tokens)
        words = {word for form, word in {**lexicon.forms, **lexicon.own}.items() if form.startswith(prefix)}
        corrected = {word for word in words if word in snapshot.taught.words or snapshot.taught.corrections(word)}
        if words - corrected:
            _add_words(evidence, snapshot, words - corrected, seen=term.scope == "seen")
        for word in corrected:
            found = gather(snapshot, Term(word, term.scope))
            np.maximum(evidence.probability, found.probability, out=evidence.probability)
            np.maximum(evidence.source, found.source, out=evidence.source)
        completions = {token for token in completions if not lexicon.word((*head, token))}
    if term.scope != "seen":
        # A stem is shared with forms that do not start so.
        spelled = _spelled(snapshot, spelled_in(start), completions)
        for field, source in (AFFIRMED_FIELDS if term.is_visual else STEM_FIELDS).items():
            for ending in set(map(stem, completions)):
                docs = text.with_phrase(field, [*map(stem, head), ending])
                evidence.credit(docs[spelled[docs]], source)
