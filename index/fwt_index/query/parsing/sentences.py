"""Queries as people type them: `Anna riding a horse in 2019, without people or dogs`.

`words.py` gives each word a role, and here the roles of a sentence, as a string of letters, decide its meaning. What is
denied becomes an exclusion. Names, numbers and dates become conditions. What is left is a list of things, or else one
description. A query's `str` has AND or OR between all its terms, and no rule reaches across those.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, product
from math import prod

from fwt_index.errors import QueryError
from fwt_index.query.parsing.knowledge import Knowledge
from fwt_index.query.parsing.pieces import Piece, PieceKind
from fwt_index.query.parsing.words import Word, WordReader
from fwt_index.query.tree import Query, Term, all_of, any_of
from fwt_index.text.language_words import ENGLISH, Language
from fwt_index.text.languages import Role
from fwt_index.text.tokens import tokenize

_MOST_READINGS = 16
_LIVING = {"person", "animal"}
_OPERATORS: dict[Role, PieceKind] = {Role.MINUS: "-", Role.DENIAL: "denial", Role.OR: "or"}

# Over the letters of `Role`.
_CONTENT = "tvwmc"
_COLOURED = "(?:c(?:&c)*t)"
_AFTER_MINUS = f"(?:{_COLOURED}|[^-])"
_NOUN_PHRASE = f"(?:[nq]|v[al]*[mcw]*t|[mcwv]*{_COLOURED}|[mcwv]*t|[mcwv]+)"
"""`a parked red car`, `wearing a hat`, `sleeping`"""
_FOREIGN_NOUN_PHRASE = "(?:[nq]|[mcw]+)"


def _exclusions(noun_phrase: str) -> re.Pattern[str]:
    """`-sofa or bed`; `no cats, dogs or birds`; `without cats and dogs`, but not `without cats and a dog`."""
    item = f"a*{noun_phrase}"
    more = f"(?:,{item})*,?o[al]*{noun_phrase}|&{noun_phrase}(?![lv])"
    return re.compile(f"-+{_AFTER_MINUS}(?:o{_AFTER_MINUS})*|[&al]*d[al]*{noun_phrase}(?:{more})*")


def interpret(pieces: Sequence[Piece], knowledge: Knowledge, notes: list[str]) -> Iterator[Piece]:
    """The pieces with no bare words left. Whatever the user should know of their reading is added to `notes`."""
    runs = [list(run) for _, run in groupby(pieces, _is_free)]
    for number, run in enumerate(runs):
        if not _is_free(run[0]):
            yield from (piece for piece in run if piece.kind != "AND")
            continue
        beside = [*(x[-1].kind == ")" for x in runs[number - 1 : number] if number)]
        beside += (x[0].kind == "(" for x in runs[number + 1 : number + 2])
        yield from _Sentence(run, knowledge, notes).pieces(has_neighbour=any(beside))


def _is_free(piece: Piece) -> bool:
    return piece.kind in ("word", "atom", "-", "NOT")


class _Sentence:
    def __init__(self, pieces: Sequence[Piece], knowledge: Knowledge, notes: list[str]) -> None:
        self._lexicon, self._notes = knowledge.lexicon, notes
        self._language: Language = ENGLISH
        self._words: list[Word] = []
        for is_bare, group in groupby(pieces, lambda piece: piece.kind == "word"):
            if is_bare:
                reader = WordReader(list(group), knowledge, notes)
                self._words += reader.words()
                self._language = self._language if reader.language is ENGLISH else reader.language
            else:
                self._words += map(_explicit, group)

    def pieces(self, *, has_neighbour: bool) -> Iterator[Piece]:
        words = list(self._without_chatter(self._words))
        is_lone_foreign = len(self._words) == 1 and self._language is not ENGLISH and _roles(words) in ("d", "o")
        # Where nothing else would be searched for, `the`, `photos` and `Ei` are words too.
        if not has_neighbour and (is_lone_foreign or not re.search(f"[{_CONTENT}nqd-]", _roles(words))):
            kept = (word for word in self._words if word.role is not Role.COMMA)
            yield from (_operator(x) if x.text.lower() == "or" else _atom(x, _alone(x)) for x in kept)
            return
        if not has_neighbour and re.search(f"[{_CONTENT}]l$", _roles(self._words)):  # `game over`
            words[-1] = replace(words[-1], role=Role.OTHER)
        if self._has_unclear_negation(words):
            text = " ".join(word.text for word in words if word.role not in (Role.EXPLICIT, Role.MINUS, Role.COMMA))
            self._notes.append(f"the negation in '{text}' was not understood, so only the text was searched: use -word")
            words = [replace(words[0], role=Role.EXPLICIT, query=Term(text, "text")), *_explicit_words(words)]
        affirmed: list[Word] = []
        denied: list[Piece] = []
        pattern, start = _exclusions(_NOUN_PHRASE if self._language is ENGLISH else _FOREIGN_NOUN_PHRASE), 0
        for found in pattern.finditer(_roles(words)):
            affirmed += words[start : found.start()]
            span, start = words[found.start() : found.end()], found.end()
            denied += self._exclusion(span, affirmed)
            # A sentence goes on past what it denies in words, but not past an operator.
            if span[0].role is Role.MINUS or not re.search(f"[{_CONTENT}]", _roles(affirmed)):
                yield from (*self._affirmed(affirmed), *denied)
                affirmed, denied = [], []
        rest = words[start:]
        if denied and re.match("a*o", _roles(rest)):
            yield from (*self._affirmed(affirmed), *denied, *self._affirmed(rest))
        else:
            yield from (*self._affirmed([*affirmed, *rest]), *denied)

    def _without_chatter(self, words: Sequence[Word]) -> Iterator[Word]:
        """`cat photos` asks for cats, but `wall without photos` and `-photos` are about photos."""
        roles = _roles(words)
        for position, word in enumerate(words):
            before, after = roles[:position], roles[position + 1 :]
            if word.role in (Role.PICTURE, Role.CHATTER) and before.endswith("-"):
                yield replace(word, role=Role.OTHER)
            elif word.role is Role.PICTURE:
                if re.search(f"(?:d|[{_CONTENT}]l)a*$", before) and not after.startswith("l"):
                    yield replace(word, role=Role.OTHER)
            elif word.role is not Role.CHATTER:
                yield word

    def _has_unclear_negation(self, words: Sequence[Word]) -> bool:
        """`Hund schläft nicht` would find sleeping dogs."""
        if self._language is ENGLISH:
            return False
        bare = " ".join(word.text for word in words if word.role is Role.OTHER)
        unclear = self._language.unclear
        return bool(re.search(f"[{_CONTENT}]d[al,]*$", _roles(words)) or (unclear and re.search(unclear, bare)))

    def _exclusion(self, span: Sequence[Word], affirmed: Sequence[Word]) -> Iterator[Piece]:
        roles = _roles(span)
        operators = re.search("-+|d", roles)
        assert operators is not None
        yield from map(_operator, span[operators.start() : operators.end()])
        items = []
        for item in _split(span[operators.end() :], "[,o]|(?<!c)&|&(?!c)" if "d" in roles else "o(?!$)(?<=.o)"):
            things = [word for word in affirmed if word.role is Role.THING]
            if "d" in roles and _roles(item) == "c" and things:  # `cats that are not black`
                item = [*item, things[-1]]
            items.append(item[0].query if len(item) == 1 and not item[0].date else self._meaning(item))
        yield _atom(span[-1], any_of(*items))

    def _affirmed(self, words: Sequence[Word]) -> Iterator[Piece]:
        # Commas part a list of keywords, but only pause a sentence.
        pause = "" if re.search(f"[{_CONTENT}][&,]*[al]", _roles(words)) else ","
        for is_break, group in groupby(words, lambda word: word.role in f"qd-{pause}"):
            if not is_break:
                yield from self._clauses([word for word in group if word.role is not Role.COMMA])
                continue
            for word in group:
                if word.role is not Role.COMMA:
                    yield _atom(word, word.query) if word.role is Role.EXPLICIT else _operator(word)

    def _clauses(self, words: Sequence[Word]) -> Iterator[Piece]:
        """`or` chooses between two clauses, or between two like words in one: `a dog on a sofa or bed`."""
        clauses = _split(words, "o")
        is_list = all(map(self._is_list, clauses))
        choices: list[list[Word]] = []
        position = 0
        while position < len(words):
            word, position = words[position], position + 1
            if word.role is not Role.OR:
                choices.append([word])
            elif not is_list and (step := _alternative(choices, words[position:])):
                position += step
                choices[-1].append(words[position - 1])
            else:
                yield from (*self._clause(choices), _operator(word))
                choices = []
        yield from self._clause(choices)

    def _clause(self, choices: Sequence[Sequence[Word]]) -> Iterator[Piece]:
        words = [first for first, *_ in choices]
        if all(len(choice) == 1 for choice in choices) and self._is_list(words):
            yield from (_atom(word, _alone(word)) for word in words if word.role in f"{_CONTENT}n")
        else:
            yield _atom(words[0], self._readings(choices))

    def _meaning(self, words: Sequence[Word]) -> Query:
        return self._readings([[word] for word in words])

    def _readings(self, choices: Sequence[Sequence[Word]]) -> Query:
        """The union of what each choice of words means. A word that may be a date is a choice too."""
        choices = list(map(_as_things_or_dates, choices))
        if prod(map(len, choices)) > _MOST_READINGS:
            raise QueryError("this description has too many alternatives: write them out, with OR between them")
        return any_of(*map(self._reading, product(*choices)))

    def _reading(self, words: Sequence[Word]) -> Query:
        if self._is_list(words):
            return all_of(*(word.query for word in words if word.role in f"{_CONTENT}nq"))
        # A condition takes along the small words that tie it to the sentence.
        roles = re.sub("^[al&]*n[al&]*|[al&]*n|^[l&][al&]*|[a&]+$", lambda x: "n" * len(x[0]), _roles(words))
        roles = re.sub("(?<=^n)[nal&]*(?=[^a])|a(?=[al&])(?<=^a)[al&]*", lambda x: "n" * len(x[0]), roles)
        description = Term(" ".join(word.text for word, role in zip(words, roles, strict=True) if role != "n"), "about")
        return all_of(description, *(word.query for word in words if word.role is Role.CONDITION))

    def _is_list(self, words: Sequence[Word]) -> bool:
        """Whether it says no more than its things and names do, each by itself."""
        roles = re.sub("[al&]*n", "", _roles(words))
        content = [word for word in words if word.role in _CONTENT]
        if len(content) < 2:
            return True
        if re.search(f"[wmc]|[{_CONTENT}][a&]*l.*[{_CONTENT}]|va*t", roles):
            return False
        verbs = [word for word in content if word.role is Role.VERB]
        kinds = [self._lexicon.word(tokenize(word.text)) for word in content]
        is_living = any(_LIVING.intersection([kind, *self._lexicon.broader.get(kind or "", ())]) for kind in kinds)
        return None not in kinds and not (verbs and is_living)


def _alternative(choices: Sequence[Sequence[Word]], after: Sequence[Word]) -> int:
    """How far after an `or` the word lies that stands for the one before it, or 0 if a new clause begins."""
    left, right = _roles([first for first, *_ in choices]), _roles(after).partition("o")[0]
    if not (found := re.match("[al]*(.)", right)) or not left:
        return 0
    one, other = (role.replace("c", "m") for role in (left[-1], found[1]))
    is_short = any(len(re.findall(f"[{_CONTENT}]", side)) == 1 for side in (left, right))
    are_alike = one == other or {one, other} <= set("tw") or {one, other} <= set("vw")
    return found.end() if are_alike and (is_short or one in "nm") else 0


def _as_things_or_dates(choice: Sequence[Word]) -> list[Word]:
    if all(word.role is Role.CONDITION for word in choice):
        return [replace(choice[0], query=any_of(*(word.query for word in choice)))]
    return [*choice, *(replace(word, role=Role.CONDITION, query=word.date) for word in choice if word.date)]


def _alone(word: Word) -> Query:
    return word.query | word.date if word.date else word.query


def _split(words: Sequence[Word], separator: str) -> list[Sequence[Word]]:
    edges = [0, *(edge for found in re.finditer(separator, _roles(words)) for edge in found.span()), len(words)]
    return [words[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True) if start < stop]


def _roles(words: Sequence[Word]) -> str:
    return "".join(word.role for word in words)


def _explicit(piece: Piece) -> Word:
    role = Role.EXPLICIT if piece.query else Role.MINUS
    return Word(role, piece.text, piece.position, piece.query or Term(piece.text))


def _explicit_words(words: Sequence[Word]) -> list[Word]:
    roles = _roles(words)
    return [word for found in re.finditer("-*q", roles) for word in words[found.start() : found.end()]]


def _operator(word: Word) -> Piece:
    return Piece(_OPERATORS[word.role], word.text, word.position)


def _atom(word: Word, query: Query) -> Piece:
    return Piece("atom", word.text, word.position, query)
