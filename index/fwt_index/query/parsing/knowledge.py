"""What a library knows about words, as far as reading a query depends on it."""

from dataclasses import dataclass
from typing import Protocol

from fwt_index.probabilities import MATCH_STEPS
from fwt_index.query.names.kinds import NameKind, name_kind
from fwt_index.query.tree import Term
from fwt_index.storage.id_sets import IdSet, searched
from fwt_index.storage.snapshot import Snapshot
from fwt_index.text.fields import SPELLINGS, WRITING_SPELLINGS, spelled_in
from fwt_index.text.lexicon import Lexicon
from fwt_index.text.tokens import Tokens


class Knowledge(Protocol):
    @property
    def lexicon(self) -> Lexicon: ...

    @property
    def has_writing(self) -> bool:
        """Whether any has been read in its pictures."""

    def name_kind(self, tokens: Tokens) -> NameKind | None:
        """Whether they name one of the library's people, places or cameras."""

    def is_in_text(self, token: str) -> bool:
        """Whether any photo's text has it."""

    def has_photos(self, word: str) -> bool:
        """Whether any photo matches this word of the vocabulary."""


def noted(text: str, knowledge: Knowledge) -> Term:
    """The words of a date or a thing, as a caption or a name may have them. A page that says "may" is not from May."""
    return Term(text, "noted" if knowledge.has_writing else "text")


@dataclass(frozen=True)
class LibraryKnowledge:
    snapshot: Snapshot
    within: IdSet | None = None
    """Only these photos have words and text."""

    @property
    def lexicon(self) -> Lexicon:
        return self.snapshot.lexicon

    @property
    def has_writing(self) -> bool:
        return self.snapshot.state.has_writing

    def name_kind(self, tokens: Tokens) -> NameKind | None:
        return name_kind(self.snapshot, tokens)

    def is_in_text(self, token: str) -> bool:
        def look_up() -> bool:
            # Whoosh keeps the words of removed photos until the next purge.
            photos = searched(snapshot, self.within)
            return any(photos[snapshot.text.with_any(field, [token])].any() for field in spelled_in(token))

        snapshot = self.snapshot
        return look_up() if self.within else snapshot.cached(("is in text", token), look_up)

    def is_spelled(self, token: str) -> bool:
        """As `is_in_text`, but the writing in pictures counts too."""
        if self.is_in_text(token):
            return True
        snapshot = self.snapshot
        docs = snapshot.text.with_any(WRITING_SPELLINGS, [token] * snapshot.state.has_writing)
        return bool(searched(snapshot, self.within)[docs].any())

    def spelled_with_start(self, start: str) -> set[str]:
        """With those of removed photos."""
        text = self.snapshot.text
        return text.starting_with(SPELLINGS, start) | text.starting_with(WRITING_SPELLINGS, start)

    def has_photos(self, word: str) -> bool:
        found, present = self.snapshot.words.matches([word], seen=False), searched(self.snapshot, self.within)
        return bool(present[found.docs[found.steps >= MATCH_STEPS]].any() or present[found.in_text].any())
