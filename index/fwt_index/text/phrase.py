"""The words of a phrase that say something, for those who look for it in text and in pixels."""

import re
from dataclasses import dataclass

from fwt_index.text.language_words import ENGLISH, Language
from fwt_index.text.languages import LONGEST_PHRASE, Role, colours_in, is_verb, likeliest_languages, small_words
from fwt_index.text.lexicon import Lexicon
from fwt_index.text.tokens import tokenize


@dataclass(frozen=True)
class Part:
    role: Role
    text: str
    word: str | None = None
    """The vocabulary's word for it."""


@dataclass(frozen=True)
class Phrase:
    language: Language
    parts: list[Part]
    """Without articles, prepositions and the like."""


def parts_of(text: str, lexicon: Lexicon) -> Phrase:
    words = [word for word in (word.strip(",;.!?") for word in text.lower().split()) if tokenize(word)]
    language = likeliest_languages([word for word in words if not re.search(r"\d", word)], lexicon.knows)[0]
    small, longest = small_words(language.code), max(lexicon.longest, LONGEST_PHRASE)

    def word_for(text: str) -> str | None:
        return lexicon.word(tokenize(text)) if language is ENGLISH else None

    parts: list[Part] = []
    start, thing_end = 0, None
    while start < len(words):
        runs = (" ".join(words[start:stop]) for stop in range(min(start + longest, len(words)), start, -1))
        run = next((run for run in runs if run in small or word_for(run)), words[start])
        start += len(run.split())
        word = word_for(run)
        if any(found[0] == run for _, found in colours_in(run, language)) and not (word and start == len(words)):
            parts.append(Part(Role.COLOUR, run))
        elif run.isdecimal() or small.get(run) is Role.MODIFIER:
            parts.append(Part(Role.MODIFIER, run))
        elif run not in small or small[run] is Role.OCCASION:
            is_doing = language is ENGLISH and is_verb(run)
            if word and not is_doing and thing_end == start - len(run.split()):  # The kitchen of `kitchen table`.
                parts[-1] = Part(Role.OTHER, parts[-1].text)
            thing_end = start if word and not is_doing else None
            parts.append(Part(Role.VERB if is_doing else Role.THING if word else Role.OTHER, run, word))
    return Phrase(language, parts)
