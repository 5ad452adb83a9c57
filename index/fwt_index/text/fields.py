"""The fields of a photo's Whoosh document."""

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, groupby

from fwt_index.records import PhotoRecord, WrittenLine, shortened, text_fields
from fwt_index.sources import TEXT_SOURCES, Source
from fwt_index.text.lexicon import Lexicon
from fwt_index.text.negation import affirmed, negates
from fwt_index.text.tokens import Tokens, contains, stem, term_tokens, tokenize

_BREAK = " "  # Never a token, so no phrase runs across it.
_name = lru_cache(maxsize=256)(tokenize)  # Neighbouring photos share their folders, places and credits.

ANNOTATED = "annotated"
"""The vocabulary words that match by their probability, which is their weight. Weights count in 4,000ths."""
NAMED = "named"
"""The vocabulary words in the text, weighted by what it adds to `ANNOTATED`, so that the sum is a search's score."""
NEGATING = "negating"
"""The whole of each keyword or sentence that has a negated span, which the other fields leave out."""
SPELLINGS = "spellings"
"""Every token, unstemmed, apart from numbers, which are their own stems."""
AFFIRMED_FIELDS = {source.field: source for source in TEXT_SOURCES}
STEM_FIELDS = AFFIRMED_FIELDS | {NEGATING: Source.TEXT}
"""The text around a photo, as stems."""
WRITING_SPELLINGS = "writing_spellings"
"""As `SPELLINGS`. They are apart, as what is written in some picture must not change how a query is understood."""
POSITION_FIELDS = (*STEM_FIELDS, Source.WRITING.field)

MAX_WRITING_LENGTH = 500_000
"""How much of the writing in all of a photo's frames is searched, in characters."""

_OTHER_NAMES = ", ".join(f"{name}::VARCHAR" for name in ("names", *text_fields(Source.NAME)) if name != "places")
NAMES_BUT_PLACES = f"concat_ws(' / ', path[length(root) + 1:], {_OTHER_NAMES})"
"""The rest of `Source.NAME`, as one text from the table `photos`."""


def spelled_in(token: str) -> tuple[str, ...]:
    """The fields that hold a token as it was written."""
    return tuple(STEM_FIELDS) if token.isdigit() else (SPELLINGS,)


class PhotoText:
    """All of a photo's text, as the tokens of each keyword, sentence and name, by field."""

    def __init__(self, record: PhotoRecord, lines: Iterable[WrittenLine] = ()) -> None:
        # A phrase may run from line to line. A video shows the same words in frame after frame.
        frames = dict.fromkeys(" ".join(line.text for line in frame) for frame in frames_of(lines))
        self._writing = list(map(tokenize, shortened(frames, MAX_WRITING_LENGTH)))
        self._tokens: dict[str, list[Tokens]] = {field: [] for field in STEM_FIELDS}
        self._tokens[Source.NAME.field] += _path_tokens(record)
        for field, source in AFFIRMED_FIELDS.items():
            for text in record.texts(source):
                self._tokens[field] += map(term_tokens, affirmed(text)) if source.code else [_name(text)]
                if source.code and negates(text):
                    self._tokens[NEGATING].append(tokenize(text))

    def terms(self) -> dict[str, list[str]]:
        """For every field but those of vocabulary words, which are filled from the postings."""
        stems = {
            field: _stems(texts) for field, texts in (self._tokens | {Source.WRITING.field: self._writing}).items()
        }
        return stems | {
            SPELLINGS: _spellings(chain(*self._tokens.values())),
            WRITING_SPELLINGS: _spellings(self._writing),
        }

    def mentions(self, lexicon: Lexicon) -> dict[str, int]:
        """The vocabulary words in it, each with the code of its strongest source."""
        codes: dict[str, int] = {}
        for source in (source for source in TEXT_SOURCES if source.code):
            words = {word for tokens in self._tokens[source.field] for word in lexicon.mentions(tokens)}
            if source is Source.KEYWORD:
                words = words.union(*(lexicon.broader.get(word, ()) for word in words))
            codes |= dict.fromkeys(words, source.code)
        return codes


def frames_of(lines: Iterable[WrittenLine]) -> Iterator[list[WrittenLine]]:
    return (list(frame) for _, frame in groupby(lines, lambda line: (line.time, line.page)))


def _path_tokens(record: PhotoRecord) -> list[Tokens]:
    """Names as they are written and as they were split, so that both `mcdonald` and `donald` find `McDonald.jpg`."""
    below_root = record.path.removeprefix(record.root or "").split(os.sep) if record.path else []
    written = list(map(_name, below_root))
    return written + [tokens for tokens in map(_name, record.names) if not _is_within(tokens, written)]


def _is_within(tokens: Tokens, names: list[Tokens]) -> bool:
    return tokens in names or any(contains(name, tokens) for name in names)


def _spellings(texts: Iterable[Tokens]) -> list[str]:
    return [token for tokens in texts for token in tokens if not token.isdigit()]


def _stems(texts: Iterable[Tokens]) -> list[str]:
    return [term for tokens in texts if tokens for term in (_BREAK, *map(stem, tokens))][1:]
