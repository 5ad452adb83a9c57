"""What the affirmed words of a sentence find: a list of things, or else one description, and their conditions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from math import prod

from fwt_index.errors import QueryError
from fwt_index.query.parsing.pieces import Piece
from fwt_index.query.parsing.word import CONDITIONS, CONTENT, Word, roles_of, split
from fwt_index.query.tree import Query, Term, all_of, any_of
from fwt_index.text.languages import Role
from fwt_index.text.lexicon import Lexicon
from fwt_index.text.tokens import tokenize

_MOST_READINGS = 16
_LIVING = {"person", "animal"}
_MEANT = CONTENT + CONDITIONS
_TIED_CONDITION = f"^[al&]*[{CONDITIONS}][al&{CONDITIONS}]*|[al&]*[{CONDITIONS}]"
"""With the small words that tie it to the sentence."""
_LOOSE_ENDS = "^a*[l&][al&]*|^a{2,}|[a&]+$"

Choices = Sequence[Sequence[Word]]
"""For each place in a clause, the words that may stand there."""


@dataclass(frozen=True)
class Clauses:
    lexicon: Lexicon

    def pieces(self, words: Sequence[Word]) -> Iterator[Piece]:
        words = self._with_lists_as_choices(words)
        # Commas part a list of keywords, but only pause a sentence.
        pause = "" if re.search(f"[{CONTENT}][&,]*[al]", roles_of(words)) else ","
        for is_break, group in groupby(words, lambda word: word.role in f"qd-{pause}"):
            kept = [word for word in group if word.role is not Role.COMMA]
            if is_break:
                yield from (x.as_atom(x.query) if x.role is Role.EXPLICIT else x.as_operator() for x in kept)
            else:
                yield from self._alternatives(kept)

    def meaning(self, choices: Choices) -> Query:
        """The union of what each choice of words means. A word that may be a date is a choice too."""
        choices = list(map(_as_things_or_dates, choices))
        if prod(map(len, choices)) > _MOST_READINGS:
            raise QueryError("this description has too many alternatives: write them out in quotes, with OR")
        return any_of(*map(self._reading, product(*choices)))

    def _with_lists_as_choices(self, words: Sequence[Word]) -> list[Word]:
        """`cats, dogs or horses` is any of three, but `beach, cat or dog` is a beach."""
        kept = list(words)
        for found in re.finditer("(?:[tcn#],a*+)++(?:[tcn#],?)?oa*[tcn#]", roles_of(words)):
            items = [word for word in words[found.start() : found.end()] if word.role in _MEANT]
            kinds = [self._kinds(word) if word.role is Role.THING else {word.role.name} for word in items]
            if set.intersection(*kinds):
                for index in range(*found.span()):
                    if words[index].role is Role.COMMA and words[index + 1].role is not Role.OR:
                        kept[index] = replace(words[index], role=Role.OR)
        return kept

    def _alternatives(self, words: Sequence[Word]) -> Iterator[Piece]:
        """`or` chooses between two clauses, or between two like words in one: `a dog on a sofa or bed`."""
        clauses = split(words, "[oO]")
        are_whole = "O" not in roles_of(words) and all(re.search(f"[{_MEANT}]l", roles_of(x)) for x in clauses)
        is_list = all(map(self._is_list, clauses)) and not (are_whole and len(clauses) > 1)
        choices: list[list[Word]] = []
        index = 0
        while index < len(words):
            word, index = words[index], index + 1
            if word.role not in "oO":
                choices.append([word])
            elif not is_list and (step := _alternative(choices, words[index:])):
                index += step
                choices[-1].append(words[index - 1])
            else:
                yield from (*self._clause(choices, is_list), word.as_operator())
                choices = []
        yield from self._clause(choices, is_list)

    def _clause(self, choices: Choices, is_list: bool) -> Iterator[Piece]:
        """The terms of a list stay apart, since OR binds tighter than a space."""
        words = _without_occasions([first for first, *_ in choices])
        if is_list:
            yield from (word.as_atom(word.alone) for word in words if word.role in _MEANT)
        elif re.search(f"[{_MEANT}]", roles_of(words)):
            yield words[0].as_atom(self.meaning(choices))

    def _reading(self, words: Sequence[Word]) -> Query:
        words = _without_occasions(words)
        if self._is_list(words):
            return all_of(*(word.query for word in words if word.role in f"{_MEANT}q"))
        said = [word for part in split(words, _TIED_CONDITION) for word in part]
        text = " ".join(word.text for part in split(said, _LOOSE_ENDS) for word in part)
        return all_of(Term(text, "about"), *(word.query for word in words if word.role in CONDITIONS))

    def _is_list(self, words: Sequence[Word]) -> bool:
        """Whether it says no more than its things and names do, each by itself."""
        content = [word for word in _without_occasions(words) if word.role in CONTENT]
        if len(content) < 2:
            return True
        roles = re.sub(_TIED_CONDITION, "", roles_of(words))
        if re.search(f"[wmcg]|[{CONTENT}][a&]*l.*[{CONTENT}]|va*t", roles):
            return False
        is_living = any(self._kinds(word) & _LIVING for word in content)
        return all(map(self._kinds, content)) and not ("v" in roles and is_living)

    def _kinds(self, word: Word) -> set[str]:
        """Its word in the vocabulary, and the broader ones."""
        known = self.lexicon.word(tokenize(word.text))
        return {known, *self.lexicon.broader.get(known, ())} if known else set()


def _without_occasions(words: Sequence[Word]) -> Sequence[Word]:
    """`our trip to Paris` asks for Paris, since a trip has no look."""
    roles = roles_of(words)
    is_bare = re.search(f"[{CONDITIONS}]", roles) and not re.search("[tvwc]", roles)
    return [word for word in words if word.role not in "gm"] if is_bare and "g" in roles else words


def _alternative(choices: Choices, after: Sequence[Word]) -> int:
    """How far after an `or` the word lies that stands for the one before it, or 0 if a new clause begins."""
    left, right = roles_of([first for first, *_ in choices]), re.split("[oO]", roles_of(after))[0]
    if not (found := re.match("[al]*(.)", right)) or not left:
        return 0
    one, other = (role.replace("c", "m") for role in (left[-1], found[1]))
    is_short = any(len(re.findall(f"[{_MEANT}]", side)) == 1 for side in (left, right))
    are_alike = one == other or {one, other} <= set("tw") or {one, other} <= set("vw")
    return found.end() if are_alike and (is_short or one == "m") else 0


def _as_things_or_dates(choice: Sequence[Word]) -> list[Word]:
    if all(word.role in CONDITIONS for word in choice):
        return [replace(choice[0], query=any_of(*(word.query for word in choice)))]
    return [*choice, *(replace(word, role=Role.NUMBER, query=word.date) for word in choice if word.date)]
