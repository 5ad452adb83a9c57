"""Understanding a word or a sentence that is not in the vocabulary, with the text tower."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fwt_index.text import (
    COLOURS,
    ENGLISH,
    UNSPACED,
    Lexicon,
    Phrase,
    Role,
    colours_in,
    is_english,
    is_ordinary,
    is_proper,
    is_verb,
    parts_of,
)
from fwt_search.base.arrays import unit
from fwt_search.features.interface import Floats
from fwt_search.models.text_evidence import Meanings
from fwt_search.models.vocabulary import PERSON

Embed = Callable[[Sequence[str]], list[Floats]]

_ANY_NAME = "a photo of alex."
_NAMELIKE = (-0.076, -0.062)
"""A phrase's likeness to that name less its likeness to the nearest word: where the penalty starts and is full."""
_NAME_PENALTY = 4.0
"""The best faces in 1,400 photos reach a logit of 2.6 for a first name."""
_LONGEST_NAME = 2
_LENGTHS, _BIASES = (2, 6), (0.5, 1.1)
"""A photo seldom shows all that a long sentence says, and each of its things and colours is one more test to fail."""
_TRANSLATION = 0.93
"""The likeness from which a foreign word means a word of the vocabulary."""
_LOOSE_TRANSLATION = 0.905
"""The same for one prompt, where a mistake only makes a sentence a little stricter."""
_NEAR_TIE = 0.012
_MEANT = 1.5
"""How far a thing must stand out in its likeness to a sentence, in standard deviations. `well fed` has no well."""
_MOST_TRANSLATIONS = 4
_LONGEST_UNSPACED_WORD = 3


def prompts_for(word: str) -> tuple[str, ...]:
    """As a label, as the subject, and as something that merely happens to be there. A word is the mean of the three."""
    article = "an" if word[:1] in "aeiou" else "a"
    return word, f"a photo of {article} {word}.", f"{word} in the background"


@dataclass(frozen=True)
class ColouredThing:
    colours: list[int]
    """Indices in `COLOURS`."""
    thing: Floats
    """A vector that finds its regions."""


@dataclass(frozen=True)
class Meaning:
    vector: Floats
    is_sentence: bool
    bias: float
    """Added to the logit."""
    word: str | None
    """The vocabulary's for it, if it is a foreign word."""
    things: tuple[str, ...]
    """The words of the vocabulary that it names."""
    coloured: list[ColouredThing]


class PhraseReader:
    def __init__(self, embed: Embed, words: Sequence[str], meanings: Meanings, lexicon: Lexicon) -> None:
        self._embed, self._words, self._meanings, self._lexicon = embed, words, meanings, lexicon
        self._embeddings = meanings.embeddings

    def meaning(self, text: str) -> Meaning:
        phrase = parts_of(text, self._lexicon)
        is_unspaced = bool(re.search(f"[{UNSPACED}]{{{_LONGEST_UNSPACED_WORD + 1}}}", text))
        is_sentence = len(phrase.parts) > 1 or is_unspaced
        words = text.split()
        may_be_name = len(words) <= _LONGEST_NAME and all(is_proper(x) or not is_ordinary(x) for x in words)
        foreign = [x.text for x in phrase.parts if x.role is Role.OTHER and not self._is_english(x.text, phrase)]
        # A sentence gains nothing from more prompts. All passes are asked for at once, so that they share the cores.
        prompts = [text] if is_sentence else prompts_for(text)
        others = [_ANY_NAME] * may_be_name
        if is_sentence and phrase.language is not ENGLISH and not is_unspaced:
            others += foreign[:_MOST_TRANSLATIONS]
        vectors = self._embed([*prompts, *others])
        vector, others_vectors = np.asarray(unit(sum(vectors[: len(prompts)]))), vectors[len(prompts) :]
        penalty = self._name_penalty(vector, others_vectors.pop(0)) if may_be_name else 0
        least = _LOOSE_TRANSLATION if is_sentence else _TRANSLATION
        word = self._translation(vector, least) if foreign and not penalty else None
        things = [x.word for x in phrase.parts if x.role is Role.THING]
        things += (self._translation(other, _LOOSE_TRANSLATION) for other in others_vectors)
        if is_sentence:
            things, word = [*things, word], None
        elif word:  # The text tower knows English best, but the translation can be a near miss.
            vector = np.asarray(unit(vector + self._embeddings[self._words.index(word)]))
        coloured = self._coloured(text, phrase, vector) if is_sentence else []
        bias = float(np.interp(len(phrase.parts), _LENGTHS, _BIASES)) * is_sentence - penalty
        return Meaning(vector, is_sentence, bias, word, self._meant(things, vector), coloured)

    def colour_vectors(self) -> Floats:
        return np.array(self._embed([f"a {colour} object" for colour in COLOURS]))

    def _is_english(self, word: str, phrase: Phrase) -> bool:
        return phrase.language is ENGLISH and is_english(word)

    def _name_penalty(self, vector: Floats, any_name: Floats) -> float:
        """`Emma` has no look, but is a faint match for any woman, and would bury the photos that name her."""
        return float(np.interp(any_name @ vector - self._likeness(vector).max(), _NAMELIKE, (0, _NAME_PENALTY)))

    def _translation(self, vector: Floats, least: float) -> str | None:
        """Among near ties the broader word, since `Leute` is nearly as much `man` as `person`."""
        likeness = self._likeness(vector)
        if likeness.max() < least:
            return None
        best = self._words[int(likeness.argmax())]
        tied = np.flatnonzero(likeness >= likeness.max() - _NEAR_TIE).tolist()
        broader = {self._words[index] for index in tied}.intersection(self._lexicon.broader.get(best, ()))
        return min(sorted(broader), key=lambda word: len(self._lexicon.broader.get(word, ())), default=best)

    def _meant(self, things: Sequence[str | None], vector: Floats) -> tuple[str, ...]:
        if not (named := [thing for thing in things if thing and not is_verb(thing)]):
            return ()
        likeness = self._meanings.likeness(vector)
        meant = (word for word in named if likeness[self._words.index(word)] >= _MEANT)
        # The encoder often misses that a person is a man, a girl or a cook.
        return tuple(dict.fromkeys(PERSON if PERSON in self._lexicon.broader.get(x, ()) else x for x in meant))

    def _coloured(self, text: str, phrase: Phrase, vector: Floats) -> list[ColouredThing]:
        """In English a colour belongs to the next thing. Elsewhere it is sought where the whole sentence is."""
        if phrase.language is not ENGLISH:
            colours = [COLOURS.index(name) for name, _ in colours_in(text, phrase.language)]
            return [ColouredThing(colours, vector)] if colours else []
        coloured, colours = [], []
        for part in phrase.parts:
            if part.role is Role.COLOUR:
                colours += (COLOURS.index(name) for name, _ in colours_in(part.text, ENGLISH))
            elif part.word and part.role is Role.THING and colours:
                coloured.append(ColouredThing(colours, self._embeddings[self._words.index(part.word)]))
                colours = []
        return [*coloured, ColouredThing(colours, vector)] if colours else coloured

    def _likeness(self, vector: Floats) -> Floats:
        # `@` would wake a BLAS pool, which spins beside the scan.
        return np.asarray(np.vecdot(self._embeddings, vector))
