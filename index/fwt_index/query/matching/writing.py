"""Terms in the writing that has been read in pictures: which photos have them, and on which lines."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from fwt_index.query.matching.algebra import Mask
from fwt_index.query.tree import Term
from fwt_index.records import WrittenLine
from fwt_index.sources import Source
from fwt_index.storage.snapshot import Snapshot
from fwt_index.storage.sql import among
from fwt_index.text.dictionary import is_ordinary
from fwt_index.text.fields import WRITING_SPELLINGS, frames_of
from fwt_index.text.language_words import ENGLISH
from fwt_index.text.languages import Role, small_words
from fwt_index.text.phrase import parts_of
from fwt_index.text.tokens import stem, term_tokens, tokenize

_FIELD = Source.WRITING.field
_NUMBER = re.compile(r"\d{3,}")
"""Too large for a count."""


class Written(NamedTuple):
    """Each array is (docs,)."""

    has: Mask
    is_spelled: Mask
    """Whether it has the very form of each word."""


def written(snapshot: Snapshot, term: Term) -> Written:
    """Whatever the term's scope, but that a bare prefix stands for no word of the vocabulary."""
    if not snapshot.state.has_writing:
        return Written(*np.zeros((2, snapshot.state.next_doc), bool))
    text, tokens = snapshot.text, term_tokens(term.text)

    def having(field: str, terms: Sequence[str]) -> Mask:
        return snapshot.mask(text.with_phrase(field, terms))

    if not term.prefix:
        has = having(_FIELD, list(map(stem, tokens)))
        spellings = (having(WRITING_SPELLINGS, [token]) for token in tokens if not token.isdigit() and has.any())
        return Written(has, np.logical_and.reduce([has, *spellings]))
    *head, start = tokens
    has, field = np.zeros(snapshot.state.next_doc, bool), _FIELD if start.isdigit() else WRITING_SPELLINGS
    for token in text.starting_with(field, start):
        if term.scope != "any" or not snapshot.lexicon.knows(" ".join((*head, token))):
            has |= having(_FIELD, [*map(stem, head), stem(token)]) & having(field, [token])
    return Written(has, has)


def sought_in_writing(
    snapshot: Snapshot, term: Term, things: Sequence[str] = (), word: str | None = None
) -> list[Term]:
    """The term if writing can make it match, or those words of a description that it can.

    A sign that says "River Street" is no river, so the model's words and the user's need a scope for that. So do
    those of another language, which the model has taken for `word` or found `things` in.
    """
    lexicon = snapshot.lexicon
    if not snapshot.state.has_writing or term.scope in ("seen", "noted") or word:
        return []
    if term.scope != "about":
        return [term] if not term.is_visual or term.prefix or not lexicon.knows(term.text) else []
    phrase = parts_of(term.text, lexicon)
    parts, has_thing = phrase.parts, any(lexicon.knows(part.text) for part in phrase.parts)
    # A name is enough to make `hotel Velmouth` look foreign, but the `mit` of `Kind mit Hut` proves it.
    foreign = small_words(phrase.language.code).keys() - small_words(ENGLISH.code).keys()
    if things and (not has_thing or foreign.intersection(term.text.lower().split())):
        return []
    # What is left of a scene without its things, colours, counts and doings.
    others = [x for x in parts if (x.role is Role.OTHER and not lexicon.knows(x.text)) or _NUMBER.fullmatch(x.text)]
    # A page may well have all the words of `a dog in a sunny meadow`, but has those of `hotel Velmouth` for a reason.
    has_name = not all(is_ordinary(token) for part in others for token in tokenize(part.text))
    return [Term(part.text) for part in (others if has_thing and not has_name else parts)]


def other_meanings(snapshot: Snapshot, term: Term, passed_over: Mask, searched: Mask) -> Iterator[str]:
    """A note, if a term that was not sought in the writing as a whole is written in photos that were `passed_over`."""
    if term.scope == "seen" or (term.text.isdigit() and not _NUMBER.fullmatch(term.text)):
        return
    words = (
        [part.text for part in parts_of(term.text, snapshot.lexicon).parts] if term.scope == "about" else [term.text]
    )
    parts = [Term(word, "written") for word in words]
    has = np.logical_and.reduce([searched, *(written(snapshot, part).has for part in parts)])
    if parts and (has & passed_over).any():
        count, query = int(has.sum()), " ".join(map(str, parts))
        yield f"'{term.text}' is written in {count:,} photo{'s' * (count > 1)}: search for {query}"


def lines_with(snapshot: Snapshot, sought: Mapping[int, Sequence[Term]]) -> dict[int, tuple[WrittenLine, ...]]:
    """By doc: the lines that have its terms, in the first frame that has the most of them."""
    pictures = dict(snapshot.sql.rows(f"SELECT doc, picture FROM photos WHERE {among('doc', sought)}"))
    lines = snapshot.writing.of(pictures.values())
    return {doc: _in_best_frame(lines.get(pictures[doc], ()), terms) for doc, terms in sought.items()}


def _in_best_frame(lines: Sequence[WrittenLine], terms: Sequence[Term]) -> tuple[WrittenLine, ...]:
    best: list[set[int]] = []
    chosen: Sequence[WrittenLine] = ()
    for frame in frames_of(lines):
        tokens = [(token, number) for number, line in enumerate(frame) for token in tokenize(line.text)]
        if len(found := [numbers for term in terms if (numbers := _line_numbers(term, tokens))]) > len(best):
            best, chosen = found, frame
        if len(best) == len(terms):
            break
    return tuple(chosen[number] for number in sorted(set(chain(*best))))


def _line_numbers(term: Term, tokens: Sequence[tuple[str, int]]) -> set[int]:
    """`tokens` has each token of a frame with the number of its line. A phrase may run over several."""
    *head, last = term_tokens(term.text)
    stems, last_stem = list(map(stem, head)), stem(last)
    return {
        number
        for end, (token, _) in enumerate(tokens[len(head) :], len(head))
        if (token.startswith(last) if term.prefix else stem(token) == last_stem)
        and [stem(before) for before, _ in tokens[end - len(head) : end]] == stems
        for _, number in tokens[end - len(head) : end + 1]
    }
