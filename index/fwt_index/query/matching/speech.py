"""When a video's subtitles say what was searched for."""

from collections.abc import Mapping, Sequence
from functools import cache

from fwt_index.query.tree import Term
from fwt_index.storage.snapshot import Snapshot
from fwt_index.storage.sql import among
from fwt_index.text.lexicon import Lexicon
from fwt_index.text.phrase import parts_of
from fwt_index.text.tokens import Tokens, contains, stem, term_tokens, tokenize


def spoken_times(snapshot: Snapshot, sought: Mapping[int, Sequence[Term]]) -> dict[int, float]:
    """By doc: when the first of those cues begins that say the most of its terms."""

    @cache
    def with_parts(term: Term) -> list[Term]:
        """A phrase may run over several cues."""
        parts = [] if term.prefix else parts_of(term.text, snapshot.lexicon).parts
        return [term, *(Term(part.text) for part in parts if len(parts) > 1 or term.scope == "about")]

    found: dict[int, float] = {}
    for doc, times, cues in snapshot.sql.rows(f"SELECT doc, cue_times, cues FROM photos WHERE {among('doc', sought)}"):
        terms, most = [part for term in sought[doc] for part in with_parts(term)], 0
        for time, cue in zip(times, map(tokenize, cues), strict=True):
            if (count := sum(_says(cue, term, snapshot.lexicon) for term in terms)) > most:
                most, found[doc] = count, time
            if most == len(terms):
                break
    return found


def _says(cue: Tokens, term: Term, lexicon: Lexicon) -> bool:
    tokens = term_tokens(term.text)
    if term.prefix:
        return f" {' '.join(tokens)}" in f" {' '.join(cue)}"
    if term.is_visual and (word := lexicon.word(tokens)):
        return any(said == word or word in lexicon.broader.get(said, ()) for said in lexicon.mentions(cue))
    return contains(tuple(map(stem, cue)), tuple(map(stem, tokens)))
