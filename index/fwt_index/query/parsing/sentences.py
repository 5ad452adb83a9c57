"""Queries as people type them: `Anna riding a horse in 2019, without people or dogs`.

`words.py` gives each word a role. Here what is denied becomes an exclusion, and `clauses.py` reads the rest. A query's
`str` has AND or OR between all its terms, and no rule joins two terms across those.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from fwt_index.query.parsing.clauses import Clauses
from fwt_index.query.parsing.knowledge import Knowledge, noted
from fwt_index.query.parsing.pieces import Piece
from fwt_index.query.parsing.word import CONDITIONS, CONTENT, Word, roles_of, split
from fwt_index.query.parsing.words import WordReader
from fwt_index.query.tree import Query, Term, any_of
from fwt_index.text.language_words import ENGLISH, Language
from fwt_index.text.languages import Role

# Over the letters of `Role`.
_COLOURED = "(?:c(?:&c)*t)"
_AFTER_MINUS = f"(?:{_COLOURED}|[^-])"
_CALLED = "(?:(?<=a)[mw]*t|[mw]*)n"
"""`my friend Mark`, `little Lily`"""
_NOUN_PHRASE = f"(?>[#q]|{_CALLED}|v[al]*[mcw]*t|[mcwv]*{_COLOURED}|[mcwv]*[tg]|[mcwv]+)"
"""`a parked red car`, `wearing a hat`, `sleeping`"""
_FOREIGN_NOUN_PHRASE = "(?>[#q]|w?n|[mcw]*t|[mcw]+)"
_EXPLICIT = {"atom": Role.EXPLICIT, "-": Role.MINUS, "NOT": Role.DENIAL, "OR": Role.STRICT_OR}


def _exclusions(noun_phrase: str) -> str:
    """`-sofa or bed`; `no cats, dogs or birds`; `without cats and dogs`, but not `without cats and a dog`."""
    more = f"(?:,a*{noun_phrase})*+,?(?:o[al]*|&(?!v)){noun_phrase}"
    return f"-+{_AFTER_MINUS}(?:o{_AFTER_MINUS})*|(?<![&al])[&al]*+d[dal]*+{noun_phrase}(?:{more})*"


def interpret(pieces: Sequence[Piece], knowledge: Knowledge, notes: list[str]) -> Iterator[Piece]:
    """The pieces with no bare words left. Whatever the user should know of their reading is added to `notes`."""
    runs = [list(run) for _, run in groupby(pieces, _is_free)]
    for number, run in enumerate(runs):
        if not _is_free(run[0]):
            yield from (piece for piece in run if piece.kind != "AND")
            continue
        follows_group = number > 0 and runs[number - 1][-1].kind == ")"
        leads_group = number + 1 < len(runs) and runs[number + 1][0].kind == "("
        yield from _Sentence(run, knowledge, notes).pieces(follows_group, leads_group)


def _is_free(piece: Piece) -> bool:
    return piece.kind == "word" or piece.kind in _EXPLICIT


class _Sentence:
    def __init__(self, pieces: Sequence[Piece], knowledge: Knowledge, notes: list[str]) -> None:
        self._knowledge, self._clauses, self._notes = knowledge, Clauses(knowledge.lexicon), notes
        self._language: Language = ENGLISH
        self._words: list[Word] = []
        for is_bare, group in groupby(pieces, lambda piece: piece.kind == "word"):
            if is_bare:
                reader = WordReader(list(group), knowledge, notes)
                self._words += reader.words()
                self._language = self._language if reader.language is ENGLISH else reader.language
                continue
            operators = list(group)
            for piece, after in zip(operators, [*operators[1:], None], strict=True):
                # `NOT NOT a` is `a`, though `without no cats` is one denial.
                role = Role.MINUS if piece.kind == "NOT" and after and after.kind != "atom" else _EXPLICIT[piece.kind]
                role = Role.MINUS if role is Role.DENIAL and roles_of(self._words[-1:]) == "-" else role
                self._words.append(Word(role, piece.text, piece.position, piece.query or Term(piece.text)))

    def pieces(self, follows_group: bool, leads_group: bool) -> Iterator[Piece]:
        words = list(_without_chatter(self._with_lone_words_as_terms(follows_group, leads_group)))
        if self._has_unclear_negation(words):
            text = " ".join(word.text for word in words if word.role not in "q-,")
            self._notes.append(f"the negation in '{text}' was not understood, so only the text was searched: use -word")
            explicit = (word for found in re.finditer("-*q", roles_of(words)) for word in words[slice(*found.span())])
            words = [replace(words[0], role=Role.EXPLICIT, query=noted(text, self._knowledge)), *explicit]
        affirmed: list[Word] = []
        denied: list[Piece] = []
        roles, start = roles_of(words), 0
        pattern = _exclusions(_NOUN_PHRASE if self._language is ENGLISH else _FOREIGN_NOUN_PHRASE)
        for found in re.finditer(pattern, roles) if "d" in roles or "-" in roles else ():
            affirmed += words[start : found.start()]
            span, start = words[found.start() : found.end()], found.end()
            denied += self._exclusion(span, affirmed)
            # A sentence goes on past what it denies in words, but not past an operator.
            goes_on = re.search(f"[{CONTENT}][^oO]*$", roles_of(affirmed)) and not re.match("a*[oO]", roles[start:])
            if span[0].role is Role.MINUS or "NOT" in (x.text for x in span) or not goes_on:
                yield from (*self._clauses.pieces(affirmed), *denied)
                affirmed, denied = [], []
        yield from (*self._clauses.pieces([*affirmed, *words[start:]]), *denied)

    def _with_lone_words_as_terms(self, follows_group: bool, leads_group: bool) -> list[Word]:
        """With nothing else to search for, `the`, `photos` and `Ei` are terms, as is `over` in `game over`."""
        words = list(self._words)
        if len(words) == 1 and self._language is not ENGLISH and words[0].role in "do" and not leads_group:
            return [replace(words[0], role=Role.EXPLICIT)]
        roles = "q" * follows_group + roles_of(words) + "q" * leads_group
        for found in re.finditer(f"(?:^|(?<=[oO]))[al&px]+(?=[oO]|$)|(?<=[{CONTENT}])l$", roles):
            role = Role.OTHER if found.start() and roles[found.start() - 1] in CONTENT else Role.EXPLICIT
            for index in range(found.start() - follows_group, found.end() - follows_group):
                words[index] = replace(words[index], role=role)
        return words

    def _has_unclear_negation(self, words: Sequence[Word]) -> bool:
        """`Hund schläft nicht` would find sleeping dogs."""
        if self._language is ENGLISH:
            return False
        bare = " ".join(word.text for word in words if word.role is Role.OTHER)
        unclear = self._language.unclear
        return bool(re.search(f"[{CONTENT}]d[al,]*$", roles_of(words)) or (unclear and re.search(unclear, bare)))

    def _exclusion(self, span: Sequence[Word], affirmed: Sequence[Word]) -> Iterator[Piece]:
        operators = re.search("-+|d", roles_of(span))
        assert operators is not None
        yield from (word.as_operator() for word in span[operators.start() : operators.end()])
        rest = span[operators.end() :]
        if operators[0] == "d":
            items = [self._denied(item, affirmed) for item in split(rest, "[,od]|(?<!c)&|&(?!c)")]
        else:
            items = [self._meaning(item) for item in split(rest, "(?<=.)o(?=.)")]
        yield span[-1].as_atom(any_of(*filter(None, items)))

    def _denied(self, words: Sequence[Word], affirmed: Sequence[Word]) -> Query | None:
        roles, things = roles_of(words), [word for word in affirmed if word.role in "tw"]
        if roles == "c" and things:  # `cats that are not black`
            return self._meaning([*words, things[-1]])
        if not re.search(f"[{CONTENT}{CONDITIONS}q]", roles):
            return None
        return words[-1].query if roles.endswith("n") else self._meaning(words)

    def _meaning(self, words: Sequence[Word]) -> Query:
        return words[0].alone if len(words) == 1 else self._clauses.meaning([[word] for word in words])


def _without_chatter(words: Sequence[Word]) -> Iterator[Word]:
    """`cat photos` asks for cats, but `wall without photos` and `-photos` are about photos."""
    roles = roles_of(words)
    for index, word in enumerate(words):
        before, after = roles[:index], roles[index + 1 :]
        if word.role in "px" and before.endswith("-"):
            yield replace(word, role=Role.OTHER)
        elif word.role is Role.PICTURE:
            if re.search(f"(?:d|[{CONTENT}]l)a*$", before[-8:]) and not after.startswith("l"):
                yield replace(word, role=Role.OTHER)
        elif word.role is not Role.CHATTER:
            yield word
