"""Did you mean."""

from difflib import get_close_matches

from fwt_index.query.tree import And, Not, Or, Query, Term, all_of
from fwt_index.storage.snapshot import Snapshot
from fwt_index.text.fields import WORD_FIELDS, Field
from fwt_index.text.tokens import tokenize


def suggested(snapshot: Snapshot, query: Query) -> Query:
    """What to try when nothing matches: another spelling, or else the words of a sentence as one phrase."""
    if (other := respelled(snapshot, query)) != query or not isinstance(query, And):
        return other
    words = [part for part in query.parts if isinstance(part, Term) and part == Term(part.text)]
    if len(words) < 3:
        return query
    return all_of(Term(" ".join(word.text for word in words)), *(part for part in query.parts if part not in words))


def respelled(snapshot: Snapshot, query: Query) -> Query:
    """The query with each unknown word replaced by the collection's closest one, where one is close."""
    match query:
        case Term(text, scope, prefix=False) if not snapshot.lexicon.word(tokens := tokenize(text)):
            closest = tuple(_closest(snapshot, token) for token in tokens)
            return query if closest == tokens else Term(" ".join(closest), scope)
        case Not(part):
            return Not(respelled(snapshot, part))
        case And(parts) | Or(parts):
            return type(query)(tuple(respelled(snapshot, part) for part in parts))
    return query


def _closest(snapshot: Snapshot, token: str) -> str:
    if len(token) < 4 or not token.isalpha() or snapshot.lexicon.word((token,)):
        return token
    if own := get_close_matches(token, {part for form in snapshot.lexicon.own for part in form.split()}, 1, 0.78):
        return own[0]
    # Few slips are in the first letter, and trusting it reads a twentieth of the terms.
    text, fields = snapshot.text, (Field.SPELLINGS, *WORD_FIELDS)
    terms = set().union(*(text.starting_with(field, token[0]) for field in fields))
    for term in get_close_matches(token, terms, n=10, cutoff=0.78):
        # Whoosh keeps the words of removed photos until the next purge.
        if any(snapshot.present[text.with_any(field, [term])].any() for field in fields):
            return term
    return token
