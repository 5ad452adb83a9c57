"""What the filters would find among some photos, counted without a search for each."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fwt_index.query.filters.conditions import filter_mask
from fwt_index.query.names.places import Addresses
from fwt_index.query.tree import Filter
from fwt_index.records import Docs
from fwt_index.storage.snapshot import Snapshot
from fwt_index.text.tokens import Tokens, contains, tokenize

Texts = tuple[str, ...]

_FIELDS = {
    "camera": "[camera]",
    "folder": "[parse_dirpath(path, 'system')]",
    "person": "people",
    "place": "places",
    "type": "[lower(regexp_extract(path, '[^.]*$')), twin_type]",
}


@dataclass(frozen=True)
class _Groups:
    """The photos that have the same texts in a field."""

    hashes: list[int]
    texts: list[Texts]
    indices: NDArray[np.int32]
    """(docs,): indices in those, for the docs that are present."""

    @property
    def nbytes(self) -> int:
        return self.indices.nbytes

    @cached_property
    def by_tokens(self) -> dict[Tokens, set[int]]:
        found: dict[str, set[int]] = {}
        for index, texts in enumerate(self.texts):
            for text in texts:
                found.setdefault(text, set()).add(index)
        merged: dict[Tokens, set[int]] = {}
        for text, indices in found.items():
            merged.setdefault(tokenize(text), set()).update(indices)
        return merged


class Tally:
    def __init__(self, snapshot: Snapshot, docs: Docs) -> None:
        self._snapshot, self._docs = snapshot, docs
        self._counted: dict[str, NDArray[np.intp]] = {}

    def years(self) -> dict[int, int]:
        """The newest first, without undated photos."""
        counts = np.bincount(self._snapshot.column("year(taken)", np.int16)[self._docs])
        return {int(year): int(counts[year]) for year in np.flatnonzero(counts)[::-1] if year}

    def texts(self, field: str) -> Counter[Texts]:
        """How many photos have just these cameras, people, place names, extensions or folders."""
        texts, counts = self._groups(field).texts, self._counts(field)
        found: Counter[Texts] = Counter()
        for index in np.flatnonzero(counts):
            found[texts[index]] += int(counts[index])
        return found

    def count(self, wanted: Filter) -> int:
        """The total of a search for the filter among the photos."""
        name, tokens = wanted.name, tokenize(wanted.value)
        if name not in ("camera", "person", "place") or wanted.value.lower() == "none":
            return int(filter_mask(self._snapshot, name, wanted.value)[self._docs].sum())
        groups = self._groups(name)

        def passing() -> list[int]:
            if name == "place":
                hashes = Addresses.of(self._snapshot).named(tokens)
                return [index for index, its_hash in enumerate(groups.hashes) if its_hash in hashes]
            found = (
                indices for text, indices in groups.by_tokens.items() if tokens[0] in text and contains(text, tokens)
            )
            return list(set[int]().union(*found))

        return int(self._counts(name)[self._snapshot.cached(("groups", wanted), passing)].sum())

    def _counts(self, field: str) -> NDArray[np.intp]:
        if field not in self._counted:
            groups = self._groups(field)
            self._counted[field] = np.bincount(groups.indices[self._docs], minlength=len(groups.texts))
        return self._counted[field]

    def _groups(self, field: str) -> _Groups:
        snapshot, texts = self._snapshot, _FIELDS[field]

        def load() -> _Groups:
            rows = snapshot.sql.rows(f"SELECT DISTINCT hash({texts}), {texts} FROM photos ORDER BY 1")
            hashes = [its_hash for its_hash, _ in rows]
            docs, of_docs = snapshot.sql.arrays(f"SELECT doc, hash({texts}) FROM photos")
            indices = np.zeros(snapshot.state.next_doc, np.int32)
            indices[docs] = np.array(hashes, np.uint64).searchsorted(of_docs)
            return _Groups(hashes, [tuple(filter(None, its_texts or ())) for _, its_texts in rows], indices)

        return snapshot.cached(("groups", field), load)
