"""Teaching a word from a few photos, and taking that back."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fwt_index.query import Term, gather
from fwt_index.records import MATCH_PROBABILITY, Docs, Example, Floats, OwnWord, StoredPhoto
from fwt_index.storage import Scored, Snapshot, Store
from fwt_index.text import has_controls, tokenize
from fwt_search.base.arguments import as_list, require
from fwt_search.base.errors import InputError
from fwt_search.base.lookup import PhotoRef, find
from fwt_search.base.reports import TeachReport
from fwt_search.models.library_model import LibraryModel
from fwt_search.models.siglip_parts import SiglipParts
from fwt_search.teaching.examples import examples_of, follow_turns
from fwt_search.teaching.fitting import refit
from fwt_search.teaching.word_model import WordModel

LONGEST_WORD = 100
_RARELY = 0.2
_NO_LOOK = "these examples give the word to no other photo: for that, name more that look alike"

Photos = PhotoRef | Iterable[PhotoRef]


@dataclass(frozen=True)
class Teacher:
    store: Store
    models: LibraryModel

    def teach(self, name: str, photos: Photos, not_photos: Photos) -> TeachReport:
        name, sides = checked_word(name), {True: as_list(photos), False: as_list(not_photos)}
        if not any(sides.values()):
            raise InputError(f"name at least one photo that shows '{name}', or one that does not")
        with self.store.writing() as writer:
            with self.store.reading() as snapshot:
                found = {present: [find(snapshot, photo) for photo in side] for present, side in sides.items()}
                verdicts, examples = _verdicts(snapshot, found)
                word_model, note = _word_model_for(snapshot, name, found[True])
                known = snapshot.lexicon.key(name) in snapshot.taught.words or bool(note)
                own = snapshot.taught.words.get(snapshot.lexicon.key(name))
                earlier = snapshot.taught.postings(own) if own and own.generation == snapshot.state.generation else None
            model = self.models.current()
            scored = refit(self.store, model, word_model, verdicts, examples)
            fitted = json.loads(scored.weights)["detectors"].keys()
            if earlier and not found[False] and "taught" not in fitted:
                scored = _with_matches(scored, *earlier)
            writer.own.save_words([scored], examples)
        notes = [note] if note else []
        if SiglipParts.of(model) is None:
            notes.append("this model has no SigLIP codes to learn from, so only the photos that you name are affected")
        elif found[True] and (word_model.word.is_new or scored.word.is_new) and not fitted:
            notes.append(_NO_LOOK)
        return self._report(word_model.word.word, known, notes)

    def unteach(self, name: str, photos: Photos) -> TeachReport:
        name, chosen = checked_word(name), as_list(photos)
        with self.store.writing() as writer:
            with self.store.reading() as snapshot:
                word = snapshot.taught.words.get(snapshot.lexicon.key(name))
                if word is None:
                    raise InputError(f"'{name}' has not been taught: `fwt-search taught` lists the words that have")
                earlier = snapshot.taught.verdicts(word.word)
                word_model, undone = WordModel.read(snapshot, word), set() if chosen else set(earlier)
                for stored in (find(snapshot, photo) for photo in chosen):
                    if (fingerprint := snapshot.pictures.fingerprint(stored.picture)) not in earlier:
                        raise InputError(f"{_name_of(stored)} is no example for or against '{word.word}'")
                    undone.add(fingerprint)
                undone = {
                    key
                    for key, shows in follow_turns(snapshot, word.word, dict.fromkeys(undone))[0].items()
                    if shows is None
                }
            if not earlier or (undone >= earlier.keys() and not word.learned):
                writer.own.save_words([], drop=[word.word])
            else:
                writer.own.save_words([refit(self.store, self.models.current(), word_model, dict.fromkeys(undone))])
        return self._report(word.word, True, [])

    def _report(self, word: str, known: bool, notes: list[str]) -> TeachReport:
        def read(snapshot: Snapshot) -> TeachReport:
            verdicts = list(snapshot.taught.verdicts(word).values())
            matches = int((gather(snapshot, Term(word)).matches(MATCH_PROBABILITY) & snapshot.present).sum())
            return TeachReport(word, known, verdicts.count(True), verdicts.count(False), matches, tuple(notes))

        return self.store.read(read)


def checked_word(name: str) -> str:
    require(name, str, "a word is a string")
    name = " ".join(name.split())
    if not tokenize(name) or len(name) > LONGEST_WORD or has_controls(name):
        raise InputError(
            f"a word needs a letter or a digit, and at most {LONGEST_WORD} printable characters: {name!r:.60}"
        )
    return name


def _with_matches(scored: Scored, docs: Docs, probabilities: Floats) -> Scored:
    """With the matches among these earlier postings: a further example moves a fit, but must cost no photo."""
    matches = probabilities >= MATCH_PROBABILITY
    merged = np.zeros(scored.word.scored, np.float32)
    merged[scored.docs] = scored.probabilities
    np.maximum.at(merged, docs[matches], probabilities[matches])
    listed = np.union1d(scored.docs, docs[matches])
    return replace(scored, docs=listed, probabilities=merged[listed])


def _word_model_for(snapshot: Snapshot, name: str, shown: Sequence[StoredPhoto]) -> tuple[WordModel, str | None]:
    """The word's model to add to, and what the user should know if the word exists."""
    if own := snapshot.taught.words.get(snapshot.lexicon.key(name)):
        return WordModel.read(snapshot, own), f"'{own.word}' exists: these photos add to what it has from you"
    word = word_for(snapshot, name, [photo.doc for photo in shown])
    if (known := snapshot.lexicon.word(tokenize(name))) is None:
        return WordModel(word), None
    exists = f"the model has the word '{name}'" + (f", as '{known}'" if known != name.lower() else "")
    if not word.is_new:
        return WordModel(word), f"{exists}: these photos correct it"
    return WordModel(word), f"{exists}, but does not see it in these photos, so it is now also a name of your own"


def word_for(snapshot: Snapshot, name: str, docs: Sequence[int] | Docs) -> OwnWord:
    """The model's word of this name, unless it is a name: "Biscuit", with a capital, on photos of no biscuit."""
    word = snapshot.lexicon.word(tokenize(name))
    if word and len(docs) and name[0].isupper():
        seen = np.isin(docs, snapshot.words.matches([word], seen=True).docs)
        word = word if seen.mean() > _RARELY else None
    return OwnWord(word) if word else OwnWord(name, is_new=True)


def _verdicts(snapshot: Snapshot, found: Mapping[bool, list[StoredPhoto]]) -> tuple[dict[bytes, bool], list[Example]]:
    against = {photo.picture: photo for photo in found[False]}
    for photo in found[True]:
        if other := against.get(photo.picture):
            copy = "" if other.doc == photo.doc else f", as its copy {_name_of(other)},"
            raise InputError(f"{_name_of(photo)} is named both as an example and{copy} as a counter-example")
    photos = {photo.picture: photo for side in found.values() for photo in side}
    fingerprints = snapshot.pictures.fingerprints(photos)
    return {fingerprints[x]: x not in against for x in photos}, examples_of(snapshot, photos.values())


def _name_of(photo: StoredPhoto) -> str:
    return photo.record.path or repr(photo.record.photo_id)
