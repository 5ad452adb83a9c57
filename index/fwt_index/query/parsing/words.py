"""The first step in reading free text: its language, and the part that each word or phrase plays in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from fwt_index.query.dates.periods import MONTHS
from fwt_index.query.names.kinds import is_famous_place
from fwt_index.query.parsing.dates import TypedDate, find_dates
from fwt_index.query.parsing.knowledge import Knowledge, noted
from fwt_index.query.parsing.pieces import PUNCTUATION, Piece
from fwt_index.query.parsing.word import Word
from fwt_index.query.tree import Filter, Query, Term, all_of
from fwt_index.text.dictionary import is_english, is_ordinary, is_proper
from fwt_index.text.language_words import ENGLISH, LANGUAGES, Language
from fwt_index.text.languages import (
    LONGEST_PHRASE,
    Role,
    colours_in,
    english_for,
    is_small_word,
    is_verb,
    likeliest_languages,
    small_words,
)
from fwt_index.text.slips import close_words
from fwt_index.text.tokens import singular, tokenize

_LONGEST_NAME = 5
_LARGEST_COUNT = 20
_PLACE_LINKS = ("in", "at", "near", "from", "to", "around")
_VIDEOS = ("video", "videos", "vidéo", "vidéos", "vídeo", "vídeos", "clips")
_WITHOUTS = {language.denials.split()[0] for language in LANGUAGES}


class WordReader:
    """Reads one stretch of bare words. Whatever the user should know of that is added to `notes`."""

    def __init__(self, pieces: Sequence[Piece], knowledge: Knowledge, notes: list[str]) -> None:
        self._knowledge, self._lexicon, self._notes = knowledge, knowledge.lexicon, notes
        typed = [(text, piece.position) for piece in pieces for text in re.split(r"(?<=\D,)(?=[^\W\d])", piece.text)]
        self._typed, self._positions = [text for text, _ in typed], [position for _, position in typed]
        voters = [text.lower().rstrip(PUNCTUATION + ".") for text in self._voters()]
        self.language, *self._rivals = likeliest_languages(
            voters, self._is_known, lambda word: bool(close_words(word, self._lexicon.forms))
        )
        self._small = small_words(self.language.code)
        self._rewrite()
        self._bare = [text.rstrip(PUNCTUATION) for text in self._typed]

    def words(self) -> list[Word]:
        phrases = self._phrases(self._dates({}))
        dates, words, start = self._dates(phrases), [], 0
        while start < len(self._typed):
            if date := dates.get(start):
                stop = date.stop
                words += self._dated(date)
            else:
                stop = phrases.get(start, start + 1)
                words.append(self._word(start, stop))
            if self._typed[stop - 1].endswith((",", ";")):
                words.append(Word(Role.COMMA, ",", self._positions[start], Term(",")))
            start = stop
        return list(self._with_names_joined(words))

    def _rewrite(self) -> None:
        text = " ".join(self._typed)
        if not self._lexicon.own_word(tokenize(text)):
            for pattern, plain in self.language.rewrites.items():
                text = re.sub(pattern, plain, text, flags=re.IGNORECASE)
        if (typed := [word for word in text.split() if word.strip(PUNCTUATION)]) != self._typed:
            self._typed, self._positions = typed, self._positions[:1] * len(typed)

    def _phrases(self, dates: dict[int, TypedDate]) -> dict[int, int]:
        """Where each taught word, and each known phrase of several words, starts → where it stops."""
        phrases, start = {}, 0
        longest = max(self._lexicon.longest, _LONGEST_NAME, LONGEST_PHRASE)
        while start < len(self._typed):
            stops = range(min(start + longest, len(self._typed)), start, -1)
            if stop := next((stop for stop in stops if self._is_phrase(start, stop, dates)), None):
                phrases[start] = stop
            start = stop or start + 1
        return phrases

    def _is_phrase(self, start: int, stop: int, dates: dict[int, TypedDate]) -> bool:
        if self._typed[start : stop - 1] != self._bare[start : stop - 1] or "&" in (
            self._bare[start],
            self._bare[stop - 1],
        ):
            return False
        text = self._text(start, stop)
        if self._lexicon.own_word(tokens := tokenize(text)):
            return True
        if stop - start == 1 or any(date.start <= start and stop <= date.stop for date in dates.values()):
            return False
        if text.lower() in self._small:
            return True
        # A leading `no` excludes, though "no people" may be a word of the vocabulary.
        if self._small.get(self._bare[start].lower()) is Role.DENIAL:
            return False
        if self.language is ENGLISH and self._lexicon.word(tokens):
            return True
        is_plain = all(self._is_known(token) or token in self._small for token in tokens)
        is_marked = any(word[0].isupper() for word in self._bare[start + 1 : stop]) or self._follows_link(start)
        return (is_marked or not is_plain) and bool(self._knowledge.name_kind(tokens) or is_famous_place(tokens))

    def _dates(self, phrases: dict[int, int]) -> dict[int, TypedDate]:
        taken = {position for start, stop in phrases.items() for position in range(start, stop)}
        # An `or` is the sentence's, but for that of `2005 or earlier`.
        taken |= {
            index
            for index, (word, after) in enumerate(pairwise(self._bare))
            if self._small.get(word.lower()) is Role.OR and after.lower() not in ("earlier", "later", "before", "after")
        }
        words = ["_" if index in taken else text for index, text in enumerate(self._typed)]
        return {date.start: date for date in find_dates(words, language=self.language.code)}

    def _dated(self, date: TypedDate) -> list[Word]:
        """A date loses none of the matches that its words have as a thing, a name or text."""
        self._notes += filter(None, [date.note])
        core, position = date.core.split(), self._positions[date.start]
        typed = self._bare[date.start : date.stop]
        if not date.is_certain:
            first = date.stop - (len(core) if core and typed[-len(core) :] == core else len(typed))
            links = [self._word(start, start + 1) for start in range(date.start, first)]
            word = self._word(first, date.stop)
            if self._is_known(word.text):
                return [*links, replace(word, date=date.query)]
            is_month = isinstance(date.query, Filter) and date.query.value in MONTHS
            term = noted(word.text, self._knowledge) if links and is_month else Term(word.text)  # `from May`
            return [*links, replace(word, role=Role.NUMBER, query=term | date.query)]
        in_text = [noted(word, self._knowledge) for word in core if word.lower() not in self._small]
        query = all_of(*in_text) | date.query if in_text else date.query
        if len(core) > 1 and re.fullmatch(r"\d{4}", core[-1]) and self._is_known(thing := " ".join(core[:-1])):
            query = date.query | (Term(thing) & (in_text[-1] | Filter("date", core[-1])))
        if self._knowledge.has_writing and typed == core and re.search(r"\d", date.core):
            query |= Term(date.core, "written")  # A bare `2014` or `3.5.2021` may be what a receipt says.
        return [Word(Role.NUMBER, self._text(date.start, date.stop), position, query)]

    def _word(self, start: int, stop: int) -> Word:
        text, role = self._text(start, stop), self._role(start, stop)
        query: Query = Term(text)
        if text.lower() in _VIDEOS and not self._lexicon.own_word(tokenize(text)):
            return Word(Role.NUMBER, text, self._positions[start], Filter("is", "video"))
        if role in (Role.THING, Role.OTHER) and self._is_known(text) and self._lexicon.is_foreign(text):
            query = Term(text, "about")
        if role in (Role.THING, Role.OTHER) and (thing := self._translation(text)):
            query = Term(thing) | noted(text, self._knowledge)
        return Word(role, text, self._positions[start], query)

    def _role(self, start: int, stop: int) -> Role:
        text = self._text(start, stop)
        lower, tokens = text.lower(), tokenize(text)
        if self._lexicon.own_word(tokens):
            return Role.NAME
        role = self._small.get(lower)
        if lower == "outside" and is_famous_place(tokenize(" ".join(self._bare[stop : stop + 1]))):
            return Role.DENIAL
        if role and (role is Role.DENIAL or self._lexicon.forms.get(lower) != lower or self.language is not ENGLISH):
            if role is not Role.DENIAL and any(small_words(x.code).get(lower) is Role.DENIAL for x in self._rivals):
                self._notes.append(f"'{text}' was read as {self.language.name}, and excludes nothing: '-word' does")
            return role
        if self._is_foreign_without(start):
            return Role.DENIAL
        if any(found[0] == lower for _, found in colours_in(lower, self.language)):
            return Role.THING if self._is_known(text) and not self._is_before_thing(start) else Role.COLOUR
        if self._is_count(start):
            return Role.MODIFIER
        if stop - start == 1 and re.search(r"\d", text) and not re.fullmatch(r"\d+(?:-[^\W\d]{3,})+", text):
            return Role.NUMBER  # But not `3-year-old`.
        if self._is_name(start, stop):
            return Role.NAME
        if self.language.capitalises_nouns and text.istitle() and start:
            return Role.THING
        if self.language is not ENGLISH or self._lexicon.is_foreign(text):
            return Role.OTHER
        if is_verb(text):
            return Role.VERB
        return Role.THING if self._is_known(text) else Role.OTHER

    def _is_name(self, start: int, stop: int) -> bool:
        text, knowledge = self._text(start, stop), self._knowledge
        tokens, has_capital, word = tokenize(text), text[0].isupper(), re.sub("['’]s$", "", text)
        before, after = "".join(self._bare[max(start - 1, 0) : start]).lower(), "".join(self._bare[stop : stop + 1])
        ends_phrase = not after or after.lower() in self._small or is_verb(after) or after[0].isdigit()
        is_after_link = self._follows_link(start) and (ends_phrase or self._typed[stop - 1] != self._bare[stop - 1])
        if self._is_known(text):  # `dog in Turkey` and `lily with a cat`, but not `dog eating turkey` or `a lily`.
            is_subject = bool(after) and ends_phrase and before in ("", "and")
            is_marked = (has_capital and len(self._typed) > 1) or is_after_link or is_subject
            return is_marked and knowledge.name_kind(tokens) is not None
        if stop - start > 1:
            return True
        kind = knowledge.name_kind(tokens)
        if not kind and is_small_word(text.lower()):
            return False
        if before in ("a", "an") and (kind == "camera" or not has_capital):  # `a panama hat`, `holding an iPhone`
            return False

        def is_in_text() -> bool:
            return all(map(knowledge.is_in_text, tokens))

        if all(is_ordinary(part) or part.isdigit() for part in word.split("-")):  # `Mark in Nice`, but not `nice view`.
            if kind == "place":
                return (has_capital and start > 0) or is_after_link or is_famous_place(tokens)
            return bool(kind) or (has_capital and is_proper(word) and is_in_text()) or is_famous_place(tokens)
        if self.language is ENGLISH:
            return bool(kind) or has_capital or is_in_text() or is_famous_place(tokens)
        return bool(kind) or (is_proper(word) and (is_in_text() or is_famous_place(tokens)))

    def _with_names_joined(self, words: Sequence[Word]) -> Iterator[Word]:
        """`Mount Fuji` is one name, unless the library knows a part of it."""

        def is_part(word: Word) -> bool:
            is_loose = word.role in (Role.NAME, Role.OTHER) and word.query == Term(word.text)
            tokens = tokenize(word.text)
            is_known = self._lexicon.own_word(tokens) or self._knowledge.name_kind(tokens)
            return is_loose and not is_known

        for is_name, group in groupby(words, lambda x: self.language is ENGLISH and x.text.istitle() and is_part(x)):
            parts = list(group)
            if is_name and len(parts) > 1 and any(part.role is Role.NAME for part in parts):
                text = " ".join(part.text for part in parts)
                yield Word(Role.NAME, text, parts[0].position, Term(text, "about"))
            else:
                yield from parts

    def _translation(self, text: str) -> str | None:
        """A lone `Boot` is German only where it is written so, and the library has no boots."""
        languages: Sequence[Language] = [self.language]
        if self.language is ENGLISH and len(self._typed) == 1 and text.istitle():
            languages = [language for language in LANGUAGES if language.capitalises_nouns]
        for language in languages:
            if (thing := english_for(text, language)) and self._is_known(thing):
                if language is self.language:
                    return thing
                word = self._lexicon.word(tokenize(text))
                if not (word and self._knowledge.has_photos(word)):
                    self._notes.append(f"'{text}' was read as {language.name}; in lower case it is English")
                    return thing
        return None

    def _is_foreign_without(self, start: int) -> bool:
        """In any language: `Pizza ohne Salami` and `pizza sin bacon` look English."""
        word = self._bare[start].lower()
        if word not in _WITHOUTS or start + 1 == len(self._bare):
            return False
        before, after = self._bare[start - 1], self._bare[start + 1]
        return not is_ordinary(word) or (start > 0 and self._is_known(before) and after.lower() not in self._small)

    def _is_count(self, start: int) -> bool:
        """`2 cats`, but not `bus 42`."""
        number, after = self._typed[start], "".join(self._bare[start + 1 : start + 2]).lower()
        if not (number.isdecimal() and len(number) < 3 and 0 < int(number) <= _LARGEST_COUNT and after.isalpha()):
            return False
        is_first = not start or self._bare[start - 1].lower() in self._small
        return after not in self._small.keys() - self.language.modifiers.split() and (
            is_first or singular(after) != after
        )

    def _is_before_thing(self, start: int) -> bool:
        """`orange car`, but `orange banana` lists two fruits."""
        if self._typed[start] != self._bare[start] or start + 1 == len(self._bare):
            return False
        one, other = (self._lexicon.word(tokenize(text)) for text in self._bare[start : start + 2])
        families = (set(self._lexicon.broader.get(word or "", ())) for word in (one, other))
        return self._bare[start + 1].lower() not in self._small and not set.intersection(*families)

    def _follows_link(self, start: int) -> bool:
        return start > 0 and self._bare[start - 1].lower() in _PLACE_LINKS

    def _text(self, start: int, stop: int) -> str:
        return " ".join(self._bare[start:stop])

    def _is_known(self, text: str) -> bool:
        return self._lexicon.word(tokenize(text)) is not None

    def _voters(self) -> Iterator[str]:
        """The words that tell the language. A thesaurus's `Felis catus` does not."""
        listed = {
            index
            for start in range(len(self._typed))
            for stop in range(start + 1, min(start + self._lexicon.longest, len(self._typed)) + 1)
            if self._is_listed(" ".join(self._typed[start:stop]))
            for index in range(start, stop)
        }
        return (text for index, text in enumerate(self._typed) if index not in listed and not self._is_neutral(text))

    def _is_listed(self, text: str) -> bool:
        """Whether the vocabulary has it, though it is not English."""
        is_plain = len(tokens := tokenize(text)) == 1 and text.isascii()
        return not is_plain and self._is_known(text) and not all(map(is_english, tokens))

    def _is_neutral(self, typed: str) -> bool:
        """Names and numbers belong to no language."""
        word, tokens, knowledge = typed.lower().rstrip(PUNCTUATION + "."), tokenize(typed), self._knowledge
        if self._is_known(word) or is_small_word(word):
            return False
        if is_ordinary(word):
            return typed[0].isupper() and knowledge.name_kind(tokens) is not None
        if word.isascii() and re.search(r"\d", word):
            return True
        if self._lexicon.own_word(tokens) or knowledge.name_kind(tokens):
            return True
        return len(tokens) == 1 and knowledge.is_in_text(tokens[0])
