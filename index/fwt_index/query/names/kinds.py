"""Which words are names: of a person, a place or a camera."""

from typing import Literal

from fwt_index.query.names.atlas import Fame, fame_of
from fwt_index.query.names.cameras import cameras_named
from fwt_index.query.names.places import Addresses
from fwt_index.storage.snapshot import Snapshot
from fwt_index.text.tokens import Tokens, tokenize

NameKind = Literal["person", "place", "camera"]


def name_kind(snapshot: Snapshot, tokens: Tokens) -> NameKind | None:
    """What these tokens, as a whole, are the name of in this library. A vocabulary word is only a famous place."""
    if tokens in snapshot.cached("people", lambda: _names_of_people(snapshot)):
        return "person"
    if Addresses.of(snapshot).within(tokens, famous=bool(snapshot.lexicon.word(tokens))):
        return "place"
    return "camera" if cameras_named(snapshot, tokens) else None


def is_famous_place(tokens: Tokens) -> bool:
    """Whether they name a country, a large region or a large city, and are not more often a word, as `nice` is."""
    return fame_of(tokens) == Fame.FAMOUS


def _names_of_people(snapshot: Snapshot) -> set[Tokens]:
    """Each name, and any of its words in a row, apart from a lone initial or number."""
    people = [tokenize(name)[:10] for (name,) in snapshot.sql.rows("SELECT DISTINCT unnest(people) FROM photos")]
    runs = {name[start:stop] for name in people for stop in range(len(name) + 1) for start in range(stop)}
    return {run for run in runs if len("".join(run).encode()) > 1 and not run[0].isdigit()}
