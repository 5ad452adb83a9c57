"""Did you mean."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from fwt_index.errors import QueryError
from fwt_index.query.dates.periods import MONTHS
from fwt_index.query.parsing.knowledge import LibraryKnowledge
from fwt_index.query.parsing.parser import parse
from fwt_index.query.tree import And, Not, Or, Query, Term, all_of, any_of
from fwt_index.text.dictionary import is_english
from fwt_index.text.language_words import ENGLISH
from fwt_index.text.languages import is_small_word, likeliest_languages
from fwt_index.text.slips import close_words
from fwt_index.text.tokens import tokenize

_READ_DIFFERENTLY = frozenset({"without", "except", "excluding", "nobody", "yesterday", "christmas", "easter", *MONTHS})
"""Worth suggesting though no photo has them."""


def respelled(knowledge: LibraryKnowledge, query: Query, meanings: Mapping[str, str], *, found_any: bool) -> Query:
    """The query with each unknown word replaced by the library's closest one, where one is close.

    An English word counts as unknown only if nothing was found. `meanings` holds the terms that the model took for a
    word of its vocabulary, so that `gato` is no slip for `gate`.
    """
    lexicon = knowledge.lexicon

    def is_doubtful(word: str, is_alone: bool) -> bool:
        if len(tokens := tokenize(word)) != 1 or not tokens[0].isalpha() or lexicon.knows(word):
            return False
        is_word = is_small_word(tokens[0]) or ((found_any or not is_alone) and is_english(tokens[0]))
        return not (is_word or knowledge.is_spelled(tokens[0]) or knowledge.name_kind(tokens))

    def of_term(term: Term) -> Query:
        words = term.text.split()
        if lexicon.knows(term.text) or not (doubtful := {x for x in words if is_doubtful(x, len(words) == 1)}):
            return term
        plain = [word.lower() for word in words]
        if any(map(is_small_word, plain)) and likeliest_languages(plain, lexicon.knows)[0] is not ENGLISH:
            return term
        closest = {word: other for word in doubtful if (other := _closest(knowledge, tokenize(word)[0]))}
        text = " ".join(closest.get(word, word) for word in words)
        if meanings.get(term.text) not in (None, lexicon.key(text)):
            return term
        if term.scope in ("any", "about") and _READ_DIFFERENTLY.intersection(closest.values()):
            with suppress(QueryError):
                return parse(text, knowledge).query
        return replace(term, text=text)

    def of(query: Query) -> Query:
        match query:
            case Term(prefix=False):
                return of_term(query)
            case Not(part):
                return Not(of(part))
            case And(parts) | Or(parts) if (others := tuple(map(of, parts))) != parts:
                return all_of(*others) if isinstance(query, And) else any_of(*others)
        return query

    return of(query)


def _closest(knowledge: LibraryKnowledge, token: str) -> str | None:
    lexicon = knowledge.lexicon
    sure = _READ_DIFFERENTLY.union(part for form in lexicon.own for part in form.split())
    # Few slips are in the first letter, and trusting it reads a twentieth of the terms.
    for other in close_words(token, sure | knowledge.spelled_with_start(token[0]) | lexicon.forms.keys()):
        word = lexicon.forms.get(other)
        if other in sure or knowledge.is_spelled(other) or (word and knowledge.has_photos(word)):
            return other
    return None
