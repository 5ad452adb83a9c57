"""The filters that would find some of a search's photos, with their counts."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import PurePath

from fwt_index.query import FILE_TYPES, Execution, Filter, Tally
from fwt_index.text import tokenize
from fwt_search.base.text import printable
from fwt_search.photos.address import address
from fwt_search.web.cards import Json
from fwt_search.web.searches import Search
from fwt_search.web.wording import filter_words

MOST_CHOICES = 60
KINDS = ("favorite", "video", "portrait", "landscape", "square", "panorama")
"""The values of `is:` that are offered."""

_address = lru_cache(maxsize=50_000)(address)
_tokens = lru_cache(maxsize=50_000)(tokenize)


def filter_counts(search: Search) -> Json:
    def count(execution: Execution) -> Json:
        tally = Tally(execution.snapshot, execution.matching())
        years = [{"year": year, "count": count} for year, count in tally.years().items()]
        return {name: choices() for name, choices in Filters(tally).groups.items()} | {"years": years}

    return search.examine(count)


class Filters:
    """Each count is the total of the search with that filter added. With `start`, only the values that it begins."""

    def __init__(self, tally: Tally, start: str | None = None) -> None:
        self._tally, self._start = tally, start

    @property
    def groups(self) -> dict[str, Callable[[], list[Json]]]:
        return {
            "date": self.dates,
            "place": lambda: self._named("place", _address),
            "folder": self.folders,
            "camera": lambda: self._named("camera", tuple),
            "person": lambda: self._named("person", tuple),
            "kind": self.kinds,
        }

    def dates(self) -> list[Json]:
        """The years, or the months if there is only one."""
        years = self._tally.years()
        choices = [_choice(Filter("date", f"{x:04}"), count) for x, count in years.items() if self._is_wanted(str(x))]
        if len(years) == 1 and self._start is None:
            choices += self._counted(Filter("date", f"{min(years):04}-{month:02}") for month in range(1, 13))
        return choices

    def folders(self) -> list[Json]:
        """Those just under the one that holds all the photos. Any can be completed."""
        below: Counter[PurePath] = Counter()
        for texts, count in self._tally.texts("folder").items():
            for folder in map(PurePath, texts):
                below.update(dict.fromkeys((folder, *folder.parents), count))
        most = max(below.values(), default=0)
        whole = {folder for folder, count in below.items() if count == most}
        offered = (
            folder
            for folder, _ in below.most_common()
            if folder not in whole and (folder.parent in whole if self._start is None else self._is_wanted(folder.name))
        )
        chosen = [folder for folder in offered if can_be_typed(os.fspath(folder))][:MOST_CHOICES]
        return [_choice(Filter("folder", os.fspath(folder)), below[folder], folder.name) for folder in chosen]

    def kinds(self) -> list[Json]:
        extensions = {extension for texts in self._tally.texts("type") for extension in texts}
        types = [Filter("type", name) for name, same in FILE_TYPES.items() if extensions.intersection(same)]
        kinds = [*(Filter("is", kind) for kind in KINDS), *types]
        return self._counted(x for x in kinds if self._is_wanted(f"{x.value} {filter_words(x.name, x.value)}"))

    def _named(self, name: str, values_of: Callable[[tuple[str, ...]], tuple[str, ...]]) -> list[Json]:
        counts: Counter[str] = Counter()
        for texts, count in self._tally.texts(name).items():
            counts.update(dict.fromkeys(values_of(texts), count))
        values = [value for value, _ in counts.most_common() if self._is_wanted(value) and can_be_typed(value)]
        choices = [_choice(x := Filter(name, value), self._tally.count(x), value) for value in values[:MOST_CHOICES]]
        return sorted((x for x in choices if x["count"]), key=lambda choice: (-choice["count"], choice["label"]))

    def _counted(self, filters: Iterable[Filter]) -> list[Json]:
        return [_choice(one, count) for one in filters if (count := self._tally.count(one))]

    def _is_wanted(self, text: str) -> bool:
        return not self._start or f" {' '.join(_tokens(self._start))}" in f" {' '.join(_tokens(text))}"


def can_be_typed(value: str) -> bool:
    """Whether a filter with this value comes through a URL and the parser as it is."""
    is_text = printable(value) == value and not set(value) & set('"“”„')
    return is_text and len(value) < 500 and bool(tokenize(value)) and value.lower() != "none"


def _choice(wanted: Filter, count: int, label: str | None = None) -> Json:
    return {"label": label or filter_words(wanted.name, wanted.value), "query": str(wanted), "count": count}
