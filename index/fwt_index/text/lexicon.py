"""A model's vocabulary as the forms that people write."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from fwt_index.text.dictionary import is_english
from fwt_index.text.tokens import TOKEN, Tokens, fold, plural, singular, stem, tokenize

_OWN_LETTERS = re.compile("[äöüåøãõñçæœß]")


@dataclass(frozen=True)
class Lexicon:
    """Plain data, so that a library stores it as JSON and searches without the model."""

    forms: Mapping[str, str] = field(default_factory=dict)
    """Tokens joined by spaces → the word that they mean."""
    broader: Mapping[str, Sequence[str]] = field(default_factory=dict)
    activities: Mapping[str, str] = field(default_factory=dict)
    """A verb's stem → its word, such as `hike` → `hiking`."""
    longest: int = 1
    """The most tokens in a form."""
    own: Mapping[str, str] = field(default_factory=dict)
    """The forms of the user's own words, which hide the vocabulary's."""

    @classmethod
    def build(
        cls,
        words: Sequence[str],
        synonyms: Mapping[str, str],
        broader: Mapping[str, Sequence[str]],
        *,
        inflect: bool = True,
    ) -> Lexicon:
        """Without `inflect` it is made twenty times as fast, and misses a few irregular plurals."""
        pairs = (*zip(words, words, strict=True), *synonyms.items())
        names = [(tokens, word) for name, word in pairs if (tokens := tokenize(name))]
        singulars = [(tuple(map(singular, tokens)), word) for tokens, word in names if inflect]
        plurals = [((*tokens[:-1], plural(tokens[-1])), word) for tokens, word in names if inflect]
        forms: dict[str, str] = {}
        # The first claim on a form holds, so `glasses` is not the plural of `glass`.
        for tokens, word in (*names, *plurals, *singulars):
            forms.setdefault(" ".join(tokens), word)
        activities = {stem(word): word for word in words if word.isalpha() and word.endswith("ing")}
        return cls(forms, dict(broader), activities, max((len(tokens) for tokens, _ in names), default=1))

    def with_own(self, words: Sequence[str]) -> Lexicon:
        added = Lexicon.build(words, {}, {})
        # A guessed plural or singular must not hide a word: teaching "Jean" leaves `jeans` alone.
        exact = {" ".join(tokenize(word)) for word in words}
        own = {form: word for form, word in added.forms.items() if form in exact or form not in self.forms}
        return replace(self, own=own, longest=max(self.longest, added.longest))

    def word(self, tokens: Tokens) -> str | None:
        """The vocabulary word that these tokens mean as a whole."""
        if self.own_word(tokens):
            return None
        return self.forms.get(" ".join(tokens)) or self.forms.get(" ".join(map(singular, tokens)))

    def knows(self, text: str) -> bool:
        """Whether it is a word of the vocabulary or of the user's."""
        return bool(self.own_word(tokens := tokenize(text)) or self.word(tokens))

    def own_word(self, tokens: Tokens) -> str | None:
        return self.own.get(" ".join(tokens))

    def mentions(self, tokens: Tokens) -> Iterator[str]:
        """The vocabulary words in a text. A "hot dog" is no dog, but a "palm tree" is a tree."""
        phrase_ending_at: dict[int, str] = {}
        for start, token in enumerate(tokens):
            for stop in range(min(start + self.longest, len(tokens)), start, -1):
                if word := self.word(tokens[start:stop]):
                    phrase = phrase_ending_at.setdefault(stop, word)
                    if word == phrase or word in self.broader.get(phrase, ()):
                        yield word
            if token.endswith(("ed", "s")) and not self.word((token,)) and stem(token) in self.activities:
                yield self.activities[stem(token)]

    def key(self, text: str) -> str:
        """One spelling for a term, whatever its case, accents, punctuation and plurals: its word, if it has one."""
        if word := self.own_word(tokens := tokenize(text)) or self.word(tokens):
            return word
        spaced = " ".join(re.findall(rf"(?:{TOKEN.pattern})++", fold(text)))
        return TOKEN.sub(lambda token: self._canonical_token(token[0]), spaced)

    def prompt(self, text: str) -> str:
        """What a model is asked for. Only a lone English word is made plain: `two cats` and `Küche` stay as typed."""
        words = text.lower().split()
        is_plain = self.knows(text) or (len(words) == 1 and is_english(words[0]) and is_english(self.key(text)))
        return self.key(text) if is_plain and not self.is_foreign(text) else " ".join(words)

    def is_foreign(self, text: str) -> bool:
        """Whether it only looks like a word of the vocabulary: `Bär` is no `bar`, though `café` is a `cafe`."""
        if not _OWN_LETTERS.search(text.lower()) or self.own_word(tokens := tokenize(text)) or is_english(text):
            return False
        return not self.word(tokens) or all(map(is_english, tokens))  # Or else it is a thesaurus's, like `Gebäude`.

    def _canonical_token(self, token: str) -> str:
        one = singular(token)
        word = self.forms.get(token) or self.forms.get(one)
        if word and word in (token, plural(one)):
            return word  # Some words are plurals: `jeans`, `glasses`.
        return one if word == self.forms.get(one) else token
