"""Did you mean."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from fwt_index.query.parsing.knowledge import Knowledge, LibraryKnowledge
from fwt_index.query.tree import And, Not, Or, Query, Term
from fwt_index.storage.snapshot import Snapshot
from fwt_index.text.dictionary import is_english
from fwt_index.text.fields import Field
from fwt_index.text.language_words import ENGLISH
from fwt_index.text.languages import is_small_word, likeliest_languages
from fwt_index.text.lexicon import Lexicon
from fwt_index.text.tokens import tokenize

_SHORTEST = 3
_SHORTEST_WITH_TWO_SLIPS = 7
_MOST_CANDIDATES = 20


def close_words(word: str, words: Collection[str]) -> list[str]:
    """Those that it may be a slip for, the likeliest first."""
    if len(word) < _SHORTEST or not word.isalpha() or len(tokenize(word)) > 1:
        return []
    from rapidfuzz import process
    from rapidfuzz.distance import OSA, JaroWinkler

    slips = 1 + (len(word) >= _SHORTEST_WITH_TWO_SLIPS)
    found = process.extract(word, list(words), scorer=OSA.distance, score_cutoff=slips, limit=_MOST_CANDIDATES)
    return [other for other, *_ in sorted(found, key=lambda x: (x[1], -JaroWinkler.similarity(word, x[0]), x[0]))]


def respelled(snapshot: Snapshot, query: Query, meanings: Mapping[str, str], *, found_any: bool) -> Query:
    """The query with each unknown word replaced by the library's closest one, where one is close.

    An English word counts as unknown only if nothing was found. `meanings` holds the terms that the model took for a
    word of its vocabulary, so that `gato` is no slip for `gate`.
    """
    knowledge = LibraryKnowledge(snapshot)

    def is_doubtful(token: str, is_alone: bool) -> bool:
        if snapshot.lexicon.word((token,)) or snapshot.lexicon.own_word((token,)) or not token.isalpha():
            return False
        is_word = is_small_word(token) or ((found_any or not is_alone) and is_english(token))
        return not (is_word or knowledge.is_written(token) or knowledge.name_kind((token,)))

    def of_term(term: Term) -> Term:
        words = term.text.split()
        doubtful = {word for word in words if len(x := tokenize(word)) == 1 and is_doubtful(x[0], len(words) == 1)}
        if not doubtful or snapshot.lexicon.knows(term.text) or (len(words) > 1 and _is_foreign(words, knowledge)):
            return term
        closest = {word: other for word in doubtful if (other := _closest(snapshot, tokenize(word)[0]))}
        text = " ".join(closest.get(word, word) for word in words)
        return replace(term, text=text) if meanings.get(term.text) in (None, snapshot.lexicon.key(text)) else term

    def of(query: Query) -> Query:
        match query:
            case Term(prefix=False):
                return of_term(query)
            case Not(part):
                return Not(of(part))
            case And(parts) | Or(parts):
                return type(query)(tuple(map(of, parts)))
        return query

    return of(query)


def _is_foreign(words: list[str], knowledge: Knowledge) -> bool:
    lexicon = knowledge.lexicon
    languages = likeliest_languages([x.lower() for x in words], lexicon.knows, lambda x: is_slip(x, lexicon))
    return languages[0] is not ENGLISH and any(is_small_word(word.lower()) for word in words)


def is_slip(word: str, lexicon: Lexicon) -> bool:
    return bool(close_words(word, lexicon.forms))


def _closest(snapshot: Snapshot, token: str) -> str | None:
    lexicon, knowledge = snapshot.lexicon, LibraryKnowledge(snapshot)
    own = {part for form in lexicon.own for part in form.split()}
    # Few slips are in the first letter, and trusting it reads a twentieth of the terms.
    written = snapshot.text.starting_with(Field.SPELLINGS, token[0])
    for other in close_words(token, own | written | lexicon.forms.keys()):
        word = lexicon.forms.get(other)
        if other in own or knowledge.is_written(other) or (word and knowledge.has_photos(word)):
            return other
    return None
