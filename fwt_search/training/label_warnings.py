"""Warnings about labels that can be trained on, but are probably not what was meant."""

from collections.abc import Sequence

from fwt_index.text import singular
from fwt_search.training.examples import Examples
from fwt_search.training.labels import quoted, searched_as
from fwt_search.training.options import TrainingOptions


def warn_of_doubtful_words(examples: Examples, options: TrainingOptions, known: Sequence[str] = ()) -> None:
    """`known` are the words of a model that these are to join."""
    if single := [word for word, count in zip(examples.words, examples.frequencies, strict=True) if count == 1]:
        options.warn(f"Only one photo shows {quoted(single)}. One example is too few to learn a word well: add more.")
    if lists := [word for word in examples.words if "," in word]:
        options.warn(f"A comma does not end a keyword, as in {quoted(lists)}. Separate keywords with ';'.")
    # These are not merged, since `glasses` may well be no plural of `glass`.
    forms: dict[tuple[str, ...], list[str]] = {}
    for word in (*known, *examples.words):
        forms.setdefault(tuple(map(singular, searched_as(word))), []).append(word)
    if pairs := [" / ".join(words) for words in forms.values() if len(words) > 1 and words[-1] in examples.words]:
        options.warn(f"A singular and its plural are learned as two words: {quoted(pairs)}. Use one, if they are one.")
