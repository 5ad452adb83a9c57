"""From the text around a photo to evidence for words: those that it names, and those that its meaning points to."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np

from fwt_index.text import Lexicon, Tokens, singular, tokenize
from fwt_search.features.interface import Floats
from fwt_search.models.interface import Text
from fwt_search.models.parts import TextEvidence

_NAME_STRENGTH = 0.5
"""A file or folder name is about an occasion or a place more often than about what is in one photo."""
_MODIFIER_STRENGTH = 0.3
"""For `glass` in "a glass door"."""
_LONGEST_SUBJECT = 12
"""In tokens. The meaning of a longer text points everywhere, so only the proper names in it are read."""
_MOST_SUBJECTS = 8
"""Each one that has not been seen before costs a run of the text tower."""
_FAINT, _PLAIN = 2.5, 5.5
"""Likeness in standard deviations over the vocabulary: where relatedness starts, and where it is 1."""

_SAYS_NOTHING = re.compile(
    r"\d+|\w{1,2}|img|dsc\w?|dcim|pxl|mvimg|gopr|dji|sam|pict?|picture|image|photo|foto|file|camera|roll"
    r"|new|folder|desktop|download|document|copy|edit(ed)?|export(ed)?|original|untitled|final|misc|backup|takeout"
    r"|jpe?g|raw|from|google|whatsapp|iphone|apple"
)
_HEXADECIMAL = re.compile(r"[0-9a-f]+")
_PROPER_NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w{2,}(?: [A-Z]\w+)*")


class Meanings:
    """How far any text points to each word of a vocabulary: "Serengeti" to `zebra`."""

    def __init__(self, embed: Callable[[str], Floats], embeddings: Floats) -> None:
        self._embed = embed
        self.embeddings = embeddings
        self.relatedness = lru_cache(2048)(self._relatedness)

    def _relatedness(self, text: str) -> Floats:
        excess = self.likeness(self._embed(text)) - self._likeness_of_nothing
        return np.asarray(np.clip((excess - _FAINT) / (_PLAIN - _FAINT), 0, 1), np.float32)

    @cached_property
    def _likeness_of_nothing(self) -> Floats:
        """Text that means nothing still resembles `screenshot` and `logo`."""
        return np.maximum(self.likeness(self._embed("img")), 0)

    @cached_property
    def _mean_and_lengths(self) -> tuple[Floats, Floats]:
        """The lengths of the embeddings less their mean. A centred copy would take longer than all the products."""
        mean = (words := self.embeddings).mean(axis=0)
        return mean, np.sqrt((np.vecdot(words, words) - 2 * np.vecdot(words, mean) + mean @ mean).clip(1e-12))

    def likeness(self, vector: Floats) -> Floats:
        """(words,): how far each stands out in its likeness to a text's vector, in standard deviations."""
        mean, lengths = self._mean_and_lengths
        likeness = (np.vecdot(self.embeddings, centred := vector - mean) - mean @ centred) / lengths
        return np.asarray((likeness - likeness.mean()) / likeness.std())


def read_text(text: Text, lexicon: Lexicon, ids: Mapping[str, int], meanings: Meanings | None) -> TextEvidence | None:
    """None for text that says nothing."""
    pieces = [
        *((tokenize(keyword), 1.0) for keyword in text.keywords),
        *((tokenize(clause), 1.0) for sentence in text.sentences for clause in re.split(r"[,;:!?.]\s", sentence)),
        *((tokens, _NAME_STRENGTH) for name in text.names if _subject(tokens := tokenize(name))),
    ]
    said = frozenset(singular(token) for tokens, _ in pieces for token in tokens if not token.isdigit())
    if not said:
        return None
    mentions, relatedness = np.zeros((2, len(ids)), np.float32)
    for tokens, strength in pieces:
        for word, share in _mentions(tokens, lexicon):
            mentions[ids[word]] = max(mentions[ids[word]], strength * share)
    if meanings:
        subjects = (subject for tokens in _subjects(text, lexicon) if (subject := _subject(tokens)))
        for subject in islice(dict.fromkeys(subjects), _MOST_SUBJECTS):
            np.maximum(relatedness, meanings.relatedness(subject), out=relatedness)
    return TextEvidence(mentions, np.where(mentions > 0, 0, relatedness), said)


def _mentions(tokens: Tokens, lexicon: Lexicon) -> Iterator[tuple[str, float]]:
    words = [lexicon.word((token,)) for token in tokens]
    # A plural is no modifier, and an activity no head: "dogs swimming" shows dogs.
    modifiers = [
        word
        for token, word, head in zip(tokens, words, words[1:], strict=False)
        if word and head and not head.endswith("ing") and token == singular(token)
    ]
    for word in lexicon.mentions(tokens):
        yield word, _MODIFIER_STRENGTH if 0 < words.count(word) == modifiers.count(word) else 1.0


def _subjects(text: Text, lexicon: Lexicon) -> Iterator[Tokens]:
    for sentence in text.sentences:
        tokens = tokenize(sentence)
        yield from [tokens] if len(tokens) <= _LONGEST_SUBJECT else map(tokenize, _PROPER_NAME.findall(sentence))
    yield from map(tokenize, text.names)
    # A keyword of the vocabulary says what is there, and `zebra` is no hint of a giraffe.
    yield from (tokens for tokens in map(tokenize, text.keywords) if not lexicon.word(tokens))


def _subject(tokens: Tokens) -> str:
    """The text without its numbers, or nothing for what cameras and computers write: `IMG 0042 copy`, `New folder`."""
    if all(token.isascii() and _SAYS_NOTHING.fullmatch(singular(token)) for token in tokens):
        return ""
    if sum(map(str.isdigit, tokens)) > 2 and _HEXADECIMAL.fullmatch("".join(tokens)):
        return ""
    return " ".join(token for token in tokens if not token.isdigit())
