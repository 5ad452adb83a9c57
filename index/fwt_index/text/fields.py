"""The fields of a photo's Whoosh document."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import lru_cache
from itertools import chain

from fwt_index.records import PhotoRecord
from fwt_index.text.lexicon import Lexicon
from fwt_index.text.negation import affirmed, negates
from fwt_index.text.tokens import Tokens, contains, stem, term_tokens, tokenize

_BREAK = " "  # Never a token, so no phrase runs across it.
_name = lru_cache(maxsize=256)(tokenize)  # Neighbouring photos share their folders, places and credits.


class Field(StrEnum):
    ANNOTATED = "annotated"
    """Vocabulary words that the model found."""
    TAGGED = "tagged"
    """Vocabulary words in the keywords, and their broader words."""
    MENTIONED = "mentioned"
    """Vocabulary words in the sentences."""
    KEYWORDS = "keywords"
    SENTENCES = "sentences"
    NAMES = "names"
    """File and folder names, places and credits: text that says nothing sure about what a photo shows."""
    NEGATING = "negating"
    """The whole of each keyword or sentence that has a negated span, which the other fields leave out."""
    SPELLINGS = "spellings"
    """Every token, unstemmed, apart from numbers, which are their own stems."""


class Written(IntEnum):
    """Where a photo's text has a vocabulary word, as its posting records it."""

    MENTIONED = 1
    TAGGED = 2


STEM_FIELDS = (Field.KEYWORDS, Field.SENTENCES, Field.NAMES, Field.NEGATING)
"""These hold stems with their positions."""

NAMES_BUT_PLACES = "concat_ws(' / ', path[length(root) + 1:], names::VARCHAR, creator, credit, copyright)"
"""The rest of `Field.NAMES`, as one text from the table `photos`."""


def spelled_in(token: str) -> tuple[Field, ...]:
    """The fields that hold a token as it was written."""
    return STEM_FIELDS if token.isdigit() else (Field.SPELLINGS,)


@dataclass(frozen=True)
class PhotoText:
    """All of a photo's text, as the tokens of each keyword, sentence and name."""

    keywords: list[Tokens]
    sentences: list[Tokens]
    names: list[Tokens]
    negating: list[Tokens]

    @classmethod
    def of(cls, record: PhotoRecord) -> PhotoText:
        keywords, sentences = (*record.all_keywords, *record.people), record.sentences
        negating = [tokenize(text) for text in (*keywords, *sentences) if negates(text)]
        return cls(_affirmed_tokens(keywords), _affirmed_tokens(sentences), _name_tokens(record), negating)

    def terms(self) -> dict[Field, list[str]]:
        """For every field but those of vocabulary words, which are filled from the postings."""
        tokens = chain(*self.keywords, *self.sentences, *self.names, *self.negating)
        return {
            Field.KEYWORDS: _stems(self.keywords),
            Field.SENTENCES: _stems(self.sentences),
            Field.NAMES: _stems(self.names),
            Field.NEGATING: _stems(self.negating),
            Field.SPELLINGS: [token for token in tokens if not token.isdigit()],
        }

    def written(self, lexicon: Lexicon) -> dict[str, Written]:
        """The vocabulary words in it."""
        mentioned = (word for tokens in self.sentences for word in lexicon.mentions(tokens))
        tagged = {word for tokens in self.keywords for word in lexicon.mentions(tokens)}
        tagged = tagged.union(*(lexicon.broader.get(word, ()) for word in tagged))
        return dict.fromkeys(mentioned, Written.MENTIONED) | dict.fromkeys(tagged, Written.TAGGED)


def _affirmed_tokens(texts: Iterable[str]) -> list[Tokens]:
    return [term_tokens(piece) for text in texts for piece in affirmed(text)]


def _name_tokens(record: PhotoRecord) -> list[Tokens]:
    """Names as they are written and as they were split, so that both `mcdonald` and `donald` find `McDonald.jpg`."""
    below_root = record.path.removeprefix(record.root or "").split(os.sep) if record.path else []
    written = list(map(_name, below_root))
    split = [tokens for tokens in map(_name, record.name_words) if not _is_within(tokens, written)]
    others = (*record.places, record.creator, record.credit, record.copyright)
    return [*written, *split, *(_name(text) for text in others if text)]


def _is_within(tokens: Tokens, names: list[Tokens]) -> bool:
    return tokens in names or any(contains(name, tokens) for name in names)


def _stems(texts: Iterable[Tokens]) -> list[str]:
    return [term for tokens in texts if tokens for term in (_BREAK, *map(stem, tokens))][1:]
