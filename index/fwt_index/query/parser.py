"""The query language, as `docs/queries.md` describes it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast

import parsy

from fwt_index.errors import QueryError
from fwt_index.query.filters import FILTERS
from fwt_index.query.tree import FILLERS, NEGATIONS, Filter, Like, Not, Query, Scope, Term, all_of, any_of
from fwt_index.text.lexicon import Lexicon
from fwt_index.text.tokens import tokenize

LONGEST_QUERY = 2_000
DEEPEST_QUERY = 20

_SCOPES = ("seen", "text")
_FIELDS = (*_SCOPES, "like", *FILTERS)
_PICTURE_WORDS = frozenset({"photo", "photos", "picture", "pictures", "image", "images", "pics"})
_PIECE = re.compile(
    r"""(?P<sign>[-()])
      | (?:(?P<field>[A-Za-z]+):(?!//))? (?: "(?P<quoted>[^"]*)(?P<closed>")?(?P<star>\*)? | (?P<word>[^\s()"]+) )""",
    re.VERBOSE,
)
_TYPOGRAPHY = str.maketrans("“”„−", '"""-')

Kind = Literal["word", "atom", "(", ")", "-", "denial", "OR", "or"]


@dataclass(frozen=True)
class _Token:
    kind: Kind
    text: str
    place: int
    query: Query | None = None


def parse(text: str, lexicon: Lexicon) -> Query:
    """Raises QueryError, with one line that points at the place."""
    if len(text) > LONGEST_QUERY:
        raise QueryError(f"a query can have {LONGEST_QUERY} characters, and this one has {len(text)}")
    text = text.translate(_TYPOGRAPHY)
    tokens = list(_classify(_join_phrases(list(_split(text)), lexicon)))
    if not tokens:
        raise QueryError("the query has no word to search for")
    _check_nesting(text, tokens)
    try:
        return cast(Query, _GRAMMAR.parse(tokens))
    except parsy.ParseError as error:
        if error.index:
            before = tokens[error.index - 1]
            raise _error(text, before.place, f"expected a word after {before.text!r}") from None
        raise _error(text, tokens[0].place, f"expected a word before {tokens[0].text!r}") from None


def _error(text: str, place: int, problem: str) -> QueryError:
    before = "…" * (place > 30) + text[max(place - 30, 0) : place]
    after = text[place : place + 30] + "…" * (len(text) > place + 30)
    return QueryError(" ".join(f"{problem}, at character {place + 1}: {before}▶{after}".split()))


def _split(text: str) -> Iterator[_Token]:
    for piece in _PIECE.finditer(text):
        try:
            if piece["sign"] == "-" and not text[piece.end() : piece.end() + 1].strip():
                raise QueryError("put '-' right before the word to exclude")
            if piece["sign"]:
                yield _Token(cast(Kind, piece["sign"]), piece[0], piece.start())
            elif (atom := _atom(piece)) is not None:
                yield _Token("atom", piece[0], piece.start(), atom)
            elif tokenize(piece[0]):
                yield _Token("word", piece[0], piece.start(), Term(piece[0].rstrip(",;!?")))
            elif piece[0] == text.strip() or text[: piece.start()].endswith("-"):  # Elsewhere it is punctuation.
                yield _Token("atom", piece[0], piece.start(), Term(piece[0]))
        except QueryError as error:
            raise _error(text, piece.start(), str(error)) from None


def _atom(piece: re.Match[str]) -> Query | None:
    """A filter, or a term that is marked as one by quotes, a scope or a star. None for a bare word."""
    field = (piece["field"] or "").lower()
    quoted = piece["quoted"] is not None
    value = piece["quoted"] if quoted else piece["word"]
    if quoted and not piece["closed"]:
        raise QueryError("this quote is never closed")
    if not quoted and not field and value.endswith(":") and value[:-1].lower() in _FIELDS:
        raise QueryError(f"{value} needs a value right after it")
    if field == "like":
        return Like(value)
    if field in FILTERS:
        return Filter(field, value)
    if field and field not in _SCOPES:
        raise QueryError(f"'{field}:' is not one of {', '.join(_FIELDS)}; quote it to search for it")
    prefix = bool(piece["star"]) if quoted else value.endswith("*")
    if field or quoted or prefix:
        return Term(value if quoted else value.rstrip("*"), cast(Scope, field or "any"), prefix)
    return None


def _join_phrases(tokens: Sequence[_Token], lexicon: Lexicon) -> list[_Token]:
    """Make one term of adjacent words that are a vocabulary phrase, even with small words: `black and white`."""
    joined = []
    start = 0
    while start < len(tokens):
        token, length = tokens[start], 1
        for count in range(min(lexicon.longest, len(tokens) - start), 1, -1):
            run = tokens[start : start + count]
            phrase = " ".join(part.text for part in run).rstrip(",;!?")
            bare = all(part.kind == "word" and part.text not in ("AND", "OR", "NOT") for part in run)
            # A leading `no` always excludes, though "no people" may be a word of the vocabulary.
            known = lexicon.word(tokenize(phrase)) or lexicon.own_word(tokenize(phrase))
            if bare and known and "," not in phrase and token.text.lower() not in NEGATIONS:
                token, length = _Token("atom", phrase, token.place, Term(phrase)), count
                break
        joined.append(token)
        start += length
    return joined


def _classify(tokens: Sequence[_Token]) -> Iterator[_Token]:
    """Tell operators from terms among the bare words, and drop the fillers."""
    words = [token.text.lower().rstrip(",;!?") if token.kind == "word" else "" for token in tokens]
    for place, (token, word) in enumerate(zip(tokens, words, strict=True)):
        following = words[place + 1] if place + 1 < len(words) else ""
        if word == "or":
            yield replace(token, kind="OR" if token.text == "OR" else "or")
        elif word in NEGATIONS:
            yield replace(token, kind="-" if word == "not" else "denial")
        elif word in _PICTURE_WORDS and following in ("of", "with", "without", "from"):
            continue
        elif word not in FILLERS or not _is_spare(tokens, words, place):
            yield replace(token, kind="atom") if token.kind == "word" else token


def _is_spare(tokens: Sequence[_Token], words: Sequence[str], place: int) -> bool:
    """A filler is a term after all where nothing else would be: `-a`, `a OR b`, or `the` alone."""
    if place and tokens[place - 1].text == "-":
        return False

    def reaches_a_term(places: range, *, through: frozenset[str]) -> bool:
        other = next((other for other in places if words[other] not in through), None)
        return other is not None and words[other] != "or" and tokens[other].kind != ("(" if other < place else ")")

    if reaches_a_term(range(place + 1, len(tokens)), through=FILLERS):
        return True
    before = range(place - 1, -1, -1)
    negated = any(words[other] in NEGATIONS for other in before[:1])
    return not negated and reaches_a_term(before, through=frozenset())


def _check_nesting(text: str, tokens: Sequence[_Token]) -> None:
    opened: list[_Token] = []
    for token in tokens:
        if token.kind == "(":
            opened.append(token)
        elif token.kind == ")" and not opened:
            raise _error(text, token.place, "this ')' closes nothing")
        elif token.kind == ")":
            opened.pop()
        if len(opened) > DEEPEST_QUERY:
            raise _error(text, token.place, f"parentheses can nest {DEEPEST_QUERY} deep")
    if opened:
        raise _error(text, opened[-1].place, "this '(' is never closed")


def _grammar() -> parsy.Parser:
    def token(*kinds: Kind) -> parsy.Parser:
        return parsy.test_item(lambda item: item.kind in kinds, kinds[0])

    query = parsy.forward_declaration()
    operand = token("atom").map(lambda item: item.query) | token("(") >> query << token(")")
    # In plain English "no cats or dogs" excludes both.
    denied = token("denial") >> operand.sep_by(token("or"), min=1).combine(any_of).map(Not)
    signed = parsy.seq(token("-").many(), operand | denied).combine(lambda signs, it: Not(it) if len(signs) % 2 else it)
    query.become(signed.sep_by(token("OR", "or"), min=1).combine(any_of).at_least(1).combine(all_of))
    return query


_GRAMMAR = _grammar()
