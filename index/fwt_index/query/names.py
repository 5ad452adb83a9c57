"""Which words are names: of a person, a place or a camera."""

from typing import Literal

from fwt_index.storage.snapshot import Snapshot
from fwt_index.text.tokens import Tokens, tokenize

Kind = Literal["person", "place", "camera"]


def name_kind(snapshot: Snapshot, tokens: Tokens) -> Kind | None:
    """What these tokens, as a whole, are the name of in this library."""

    def load() -> dict[Tokens, Kind]:
        def distinct(expression: str) -> list[Tokens]:
            return [tokenize(x) for (x,) in snapshot.sql.rows(f"SELECT DISTINCT {expression} FROM photos") if x]

        kinds: dict[Tokens, Kind] = {}
        for name in distinct("camera"):
            runs = (name[start:stop] for stop in range(len(name) + 1) for start in range(stop))
            kinds |= {run: "camera" for run in runs if not all(map(str.isdigit, run))}
        kinds |= dict.fromkeys(distinct("unnest(places)"), "place")
        for name in distinct("unnest(people)"):
            kinds |= dict.fromkeys([name, *zip(name)], "person")
        return kinds

    return snapshot.cached("names", load).get(tokens)


def is_famous_place(tokens: Tokens) -> bool:
    """Whether they name a country, a large region or a large city, and mean nothing else."""
    return tokens in {("paris",), ("london",), ("rome",)}
