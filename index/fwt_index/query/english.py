"""Queries as people type them: `show me red cars from june 2019 without people or dogs`.

A query's `str` must be read back as the same query. It has AND or OR between all its terms, so no rule here reaches
across those.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fwt_index.query.pieces import PUNCTUATION, Piece
from fwt_index.query.tree import FILLERS, NEGATIONS, RESERVED_WORDS, Filter, Term
from fwt_index.text.lexicon import Lexicon
from fwt_index.text.tokens import tokenize


def _listed(text: str) -> list[str]:
    return text.split(", ")


_PICTURES = frozenset(_listed("photo, photos, photograph, photographs, picture, pictures, image, images, pic, pics"))
_AFTERTHOUGHTS = frozenset(_listed("in it, in them, in the photo, in the picture, in the background, in sight"))
_CHATTER = _PICTURES.union(
    _AFTERTHOUGHTS,
    _listed("please, show me, give me, find me, find, search for, looking for, i want, where, where's, taken"),
    _listed("all, every, other, that, which, who, there, was, were, has, have, having, showing, containing"),
    _listed("his, her, its, our, their, next to, close to, in front of, on top of, beside, behind, under, over"),
    _listed("above, below, inside, into, onto, around, between, during, for, while"),
)
_LONGEST_CHATTER = 3
DENIALS = frozenset({"w/o", "neither", "excluding", "minus"})
_COLOURS = frozenset(_listed("black, blue, brown, gray, green, grey, orange, pink, purple, red, white, yellow"))
_MONTHS = _listed("january, february, march, april, may, june, july, august, september, october, november, december")
_YEAR = re.compile("(?:19|20)[0-9]{2}")
# Over the letters of `_letter`: "no cats, dogs or birds", and "without cats and dogs".
_DENIED_LIST = re.compile("[dn]f*(?:(?:c+t?|t)of*)+[tc]|df*(?:t&)+[tc]")


def understood(pieces: Sequence[Piece], lexicon: Lexicon) -> list[Piece]:
    pieces = _without_chatter(_with_phrases(pieces, lexicon), lexicon)
    return list(_with_denied_lists(_with_dates(_with_colours(pieces, lexicon), lexicon)))


def _is_known(text: str, lexicon: Lexicon) -> bool:
    return bool(lexicon.word(tokens := tokenize(text)) or lexicon.own_word(tokens))


def _phrase(run: Sequence[Piece]) -> Piece:
    text = " ".join(piece.text for piece in run)
    return Piece("word", text, run[0].place, Term(text.rstrip(PUNCTUATION)))


def _with_phrases(pieces: Sequence[Piece], lexicon: Lexicon) -> list[Piece]:
    """Make one term of adjacent words that are a vocabulary phrase, even with small words: `black and white`."""

    def is_phrase(run: Sequence[Piece]) -> bool:
        if not all(piece.word and piece.text not in ("AND", "OR", "NOT") for piece in run):
            return False
        phrase = _phrase(run).word
        # A leading `no` excludes, though "no people" may be a word of the vocabulary.
        if "," in phrase or (run[0].word in NEGATIONS and not lexicon.own_word(tokenize(phrase))):
            return False
        return phrase in _CHATTER or _is_known(phrase, lexicon)

    joined, start = [], 0
    while start < len(pieces):
        stops = range(min(start + max(lexicon.longest, _LONGEST_CHATTER), len(pieces)), start + 1, -1)
        stop = next((stop for stop in stops if is_phrase(pieces[start:stop])), None)
        joined.append(_phrase(pieces[start:stop]) if stop else pieces[start])
        start = stop or start + 1
    return joined


def _without_chatter(pieces: Sequence[Piece], lexicon: Lexicon) -> list[Piece]:
    """`cat photos` asks for cats, but `wall without photos` and `-photos` are about photos."""
    kept: list[Piece] = []
    for place, piece in enumerate(pieces):
        ahead = pieces[place + 1 : place + 2]
        leads = any(x.kind != ")" and x.word not in ("and", "or") for x in ahead)
        trails = any(x.kind not in ("(", "-") and x.word not in RESERVED_WORDS for x in kept[-1:])
        if piece.word in _PICTURES:
            is_thing = piece.word == "picture" or any(x.word in ("with", *NEGATIONS) for x in kept[-2:])
            spare = (not is_thing and (leads or trails)) or any(x.word == "of" for x in ahead)
        else:
            is_chatter = piece.word in _CHATTER and not _is_known(piece.word, lexicon)
            spare = is_chatter and (leads or (trails and piece.word in _AFTERTHOUGHTS))
        if any(x.kind == "-" for x in kept[-1:]):
            kept.append(piece)
        elif piece.word in DENIALS and leads:
            kept.append(replace(piece, text="without"))
        elif not spare:
            kept.append(piece)
    return kept


def _with_colours(pieces: Sequence[Piece], lexicon: Lexicon) -> list[Piece]:
    """`red car` is one thing. As two terms it would ask for a car in a photo that is red all over."""
    joined: list[Piece] = []
    for piece in pieces:
        start = len(joined) - 1
        if joined and _is_colour(joined[start], lexicon) and _is_thing(piece, lexicon):
            while start >= 2 and joined[start - 1].text == "and" and _is_colour(joined[start - 2], lexicon):
                start -= 2
            joined[start:] = [_phrase([*joined[start:], piece])]
        else:
            joined.append(piece)
    return joined


def _is_colour(piece: Piece, lexicon: Lexicon) -> bool:
    return piece.text.lower() in _COLOURS and not _is_known(piece.text, lexicon)


def _is_thing(piece: Piece, lexicon: Lexicon) -> bool:
    return piece.word not in RESERVED_WORDS and lexicon.word(tokenize(piece.word)) is not None


def _with_dates(pieces: Sequence[Piece], lexicon: Lexicon) -> list[Piece]:
    """A year is in the text or in the capture time."""
    dated: list[Piece] = []
    for piece in pieces:
        year = piece.query.text if isinstance(piece.query, Term) else ""
        if not _YEAR.fullmatch(year) or piece.query != Term(year) or _is_known(year, lexicon):
            dated.append(piece)
        elif not piece.word:
            dated.append(replace(piece, query=Term(year, "text")))
        elif dated and (month := dated[-1].word) in _MONTHS:
            written = Term(month, "text") & Term(year, "text")
            taken = Filter("date", f"{year}-{_MONTHS.index(month) + 1:02}")
            dated[-1] = replace(_phrase([dated[-1], piece]), query=written | taken)
        else:
            dated.append(replace(piece, query=Term(year, "text") | Filter("date", year)))
    return dated


def _with_denied_lists(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """With `or` between all the items of a list that is denied as a whole."""
    letters = "".join(map(_letter, pieces))
    listed = {place for match in _DENIED_LIST.finditer(letters) for place in range(match.start(), match.end() - 1)}
    for place, (piece, letter) in enumerate(zip(pieces, letters, strict=True)):
        if place in listed and letter in "n&":
            yield replace(piece, kind="denial" if letter == "n" else "or")
        else:
            yield piece
        if place in listed and letter == "c" and letters[place + 1] != "o":
            yield Piece("or", ",", piece.place)


def _letter(piece: Piece) -> str:
    """t: a term, c: one with a comma, d: a denial, n: `not`, o: `or`, &: `and`, f: another filler, x: the rest."""
    if piece.query is None or piece.text in ("AND", "OR", "NOT"):
        return "x"
    if letter := {"not": "n", "or": "o", "and": "&"}.get(piece.word):
        return letter
    if piece.word in RESERVED_WORDS:
        return "f" if piece.word in FILLERS else "d"
    return "c" if piece.text.endswith(",") else "t"
