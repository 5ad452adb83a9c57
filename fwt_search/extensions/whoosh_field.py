"""A field for a host's Whoosh schema, and exclusions that are right."""

from collections.abc import Iterator, Mapping
from typing import Any

from whoosh import fields, formats, matching, query, scoring

from fwt_index.records import MATCH_PROBABILITY
from fwt_search.base.arguments import require
from fwt_search.extensions.tagger import Tagger

_SET_OPERATORS = (query.And, query.Or, query.Not, query.AndNot)


# Hosts' indexes hold pickles of this class and of `Lexicon`, so neither can move to another module.
class WordsField(fields.FieldType):  # type: ignore[misc]
    """Holds what `Tagger.words` returns. A word matches from `threshold` up, and its score is its probability.

    Whoosh's query parser reads plurals and synonyms in this field as their words.
    """

    def __init__(self, tagger: Tagger, *, threshold: float = MATCH_PROBABILITY, stored: bool = False) -> None:
        require(tagger, Tagger, "tagger is a Tagger")
        # Whoosh scores a field that is not `scorable` by the weights of its postings.
        super().__init__(formats.Existence(), None, scorable=False, stored=stored)
        self.lexicon = tagger.lexicon
        self.threshold = threshold

    def index(self, value: Mapping[str, float], **options: Any) -> Iterator[tuple[bytes, int, float, bytes]]:
        require(value, Mapping, "a WordsField holds what Tagger.words returns")
        return ((word.encode(), 1, weight, b"") for word, weight in value.items() if weight >= self.threshold)

    def process_text(self, text: str, mode: str = "", **options: Any) -> Iterator[str]:
        yield self.lexicon.key(text) or text


def exact_exclusions(asked: query.Query) -> query.Query:
    """The same Whoosh query, over any fields, with each `Not` and `AndNot` made a true difference of sets.

    Whoosh's own lets excluded documents through. An exclusion here adds nothing to a score.
    """
    return _Exact(asked) if isinstance(asked, _SET_OPERATORS) else asked.apply(exact_exclusions)


class _Exact(query.Query):  # type: ignore[misc]
    """Does the unions and intersections too, since Whoosh's `Or` drops a document whose score is 0."""

    def __init__(self, asked: query.Query) -> None:
        self.asked = asked

    def __str__(self) -> str:
        return str(self.asked)

    def is_leaf(self) -> bool:
        return False

    def children(self) -> Iterator[query.Query]:
        yield self.asked

    def field(self) -> None:
        return None

    def estimate_size(self, reader: Any) -> int:
        return int(reader.doc_count())

    def matcher(self, searcher: Any, context: Any = None) -> Any:
        if not (scores := _scores(self.asked, searcher)):
            return matching.NullMatcher()
        docs = sorted(scores)
        return _Scored(docs, [scores[doc] for doc in docs], scorer=scoring.WeightScorer(max(scores.values())))


class _Scored(matching.ListMatcher):  # type: ignore[misc]
    def supports_block_quality(self) -> bool:
        """Or Whoosh would skip documents whose score is 0."""
        return False


def _scores(asked: query.Query, searcher: Any) -> dict[int, float]:
    """The documents that match, with their scores."""
    if not isinstance(asked, _SET_OPERATORS):
        return dict(_drain(exact_exclusions(asked).matcher(searcher, searcher.context())))
    parts = [_scores(part, searcher) for part in asked.children()]
    if isinstance(asked, query.Not):
        docs = set(searcher.reader().all_doc_ids()) - parts[0].keys()
    elif isinstance(asked, query.AndNot):
        docs = parts[0].keys() - parts[1].keys()
    else:
        docs = set().union(*parts)
        if isinstance(asked, query.And):
            docs.intersection_update(*parts)
    return {doc: asked.boost * sum(part.get(doc, 0.0) for part in parts) for doc in docs}


def _drain(matcher: Any) -> Iterator[tuple[int, float]]:
    while matcher.is_active():
        yield matcher.id(), matcher.score()
        matcher.next()
