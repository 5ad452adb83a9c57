"""Our words as the user would write them: in their spelling, and in their place in the user's hierarchy."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

from fwt_index.storage import Snapshot
from fwt_search.base.errors import InputError
from fwt_search.base.paths import AnyPath, absolute
from fwt_search.models.vocabulary import content_lines, parse_entries
from fwt_search.photos.plain_text import read_text
from fwt_search.photos.problems import reason
from fwt_search.photos.tags import keywords

# `People|Rose` is not the flower, nor `Places|Turkey` the bird.
_BRANCHES_OF_NAMES = frozenset(
    {"people", "persons", "person", "names", "faces", "family", "friends", "who", "pets"}
    | {"places", "place", "locations", "location", "countries", "where"}
)


class Wording:
    """With a `vocabulary`, or with `own_words` for the library's keywords, all other words are left out."""

    def __init__(self, snapshot: Snapshot, vocabulary: list[str] | None, own_words: bool) -> None:
        self._key = cache(snapshot.lexicon.key)
        self._is_limited = own_words or vocabulary is not None
        own = [word.word for word in snapshot.taught.words.values()]
        taught = {key for key, word in snapshot.taught.words.items() if word.is_new}
        paths = list(vocabulary or ())
        if own_words or vocabulary is None:
            rows = snapshot.photos.keyworded()
            counts = Counter(path for *_, flat, hierarchical, _ in rows for path in (*flat, *hierarchical))
            in_use = list(_with_ancestors(sorted(counts, key=lambda path: ("|" not in path, -counts[path], path))))
            names = {name for *_, people in rows for name in people}
            names |= {keywords.leaf(path) for path in in_use if _is_name(path)}
            paths += [x for x in in_use if keywords.leaf(x) not in names or self._key(keywords.leaf(x)) in taught]
            thesaurus = snapshot.state.model.thesaurus if snapshot.state.model else ""
            paths += [word.replace("|", "-") for word in (*own, *(x.word for x in parse_entries(thesaurus)))]
        self._paths: dict[str, str] = {}
        for path in paths:
            if (key := self._key(keywords.leaf(path))) in taught or not _is_name(path):
                self._paths.setdefault(key, path)

    def of(self, words: Iterable[str], typed: Iterable[str]) -> list[str]:
        """Each meaning once, without those that the photo's own keywords have."""
        found = {self._key(word): word for word in words}
        said = set(map(self._key, typed))
        wanted = (key for key in found if key not in said and (key in self._paths or not self._is_limited))
        paths = (self._paths.get(key) or found[key].replace("|", "-") for key in wanted)
        # digiKam would take a slash for a step in the hierarchy.
        return sorted({keywords.joined(path.replace("/", "-").split("|")) for path in paths} - {""})


def read_vocabulary(file: AnyPath) -> list[str]:
    """A keyword on each line, as a path such as `Fauna|Felidae`, or indented by tabs as Lightroom exports them."""
    try:
        text = read_text(absolute(file))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {absolute(file)}: {reason(error)}") from error
    paths, parents = [], list[str]()
    for line in text.splitlines():
        for word in content_lines(line):
            if not word.startswith("{"):  # Lightroom's synonyms.
                parents[len(line) - len(line.lstrip("\t")) :] = [word.strip("[]")]
                paths.append(keywords.joined("|".join(parents).split("|")))
    if not any(paths):
        raise InputError(f"{absolute(file)} has no words: put a keyword such as Fauna|Felidae on each line")
    return list(_with_ancestors(filter(None, paths)))


def _with_ancestors(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        while path:
            yield path
            path = path.rpartition("|")[0]


def _is_name(path: str) -> bool:
    return not _BRANCHES_OF_NAMES.isdisjoint(path.lower().split("|")[:-1])
