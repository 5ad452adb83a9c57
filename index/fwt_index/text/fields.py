"""The fields of a photo's Whoosh document."""

import os
from collections.abc import Iterable, Sequence
from enum import IntEnum, StrEnum
from itertools import chain

from fwt_index.records import Record
from fwt_index.text.lexicon import Lexicon
from fwt_index.text.negation import affirmed, negates
from fwt_index.text.tokens import Tokens, contains, stem, term_tokens, tokenize

_BREAK = " "  # Never a token, so no phrase runs across it.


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


WORD_FIELDS = (Field.ANNOTATED, Field.TAGGED, Field.MENTIONED)
STEM_FIELDS = (Field.KEYWORDS, Field.SENTENCES, Field.NAMES, Field.NEGATING)
"""These hold stems with their positions."""


def spelled_in(token: str) -> tuple[Field, ...]:
    """The fields that hold a token as it was written."""
    return STEM_FIELDS if token.isdigit() else (Field.SPELLINGS,)


def document(record: Record, annotated: Sequence[str], lexicon: Lexicon) -> dict[str, list[str]]:
    """The terms of each field that has any."""
    keywords = _affirmed_tokens((*record.all_keywords, *record.people))
    sentences = _affirmed_tokens(record.sentences)
    names = _name_tokens(record)
    negating = [tokenize(text) for text in (*record.all_keywords, *record.people, *record.sentences) if negates(text)]
    tagged = {word for tokens in keywords for word in lexicon.mentions(tokens)}
    fields = {
        Field.ANNOTATED: list(annotated),
        Field.TAGGED: list(tagged.union(*(lexicon.broader.get(word, ()) for word in tagged))),
        Field.MENTIONED: [word for tokens in sentences for word in lexicon.mentions(tokens)],
        Field.KEYWORDS: _stems(keywords),
        Field.SENTENCES: _stems(sentences),
        Field.NAMES: _stems(names),
        Field.NEGATING: _stems(negating),
        Field.SPELLINGS: [token for token in chain(*keywords, *sentences, *names, *negating) if not token.isdigit()],
    }
    return {field.value: terms for field, terms in fields.items() if terms}


def _affirmed_tokens(texts: Iterable[str]) -> list[Tokens]:
    return [term_tokens(piece) for text in texts for piece in affirmed(text)]


def _name_tokens(record: Record) -> list[Tokens]:
    """Names as they are written and as they were split, so that both `mcdonald` and `donald` find `McDonald.jpg`."""
    below_root = record.path.removeprefix(record.root or "").split(os.sep) if record.path else []
    written = [tokenize(name) for name in below_root]
    split = [tokens for tokens in map(tokenize, record.names) if not any(contains(name, tokens) for name in written)]
    others = (*record.places, record.creator, record.credit, record.copyright)
    return [*written, *split, *(tokenize(text) for text in others if text)]


def _stems(texts: Iterable[Tokens]) -> list[str]:
    return [term for tokens in texts if tokens for term in (_BREAK, *map(stem, tokens))][1:]
