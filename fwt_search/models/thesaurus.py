"""A user's word list, in the format of the built-in one, laid over a model's vocabulary."""

from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np

from fwt_exporters.npz import digest
from fwt_index.text import has_controls, tokenize
from fwt_search.base.arrays import unit
from fwt_search.base.cache import cached_bytes, private_folder
from fwt_search.base.errors import InputError, ModelError
from fwt_search.base.paths import AnyPath, absolute
from fwt_search.features.interface import Floats
from fwt_search.models.interface import Annotator, Vocabulary
from fwt_search.models.model import Model
from fwt_search.models.open_model import OpenModel, embed_phrase
from fwt_search.models.rivals import rivals_in
from fwt_search.models.trained_model import TrainedModel
from fwt_search.models.vocabulary import Entry, build_vocabulary, content_lines, parse_entries
from fwt_search.photos.plain_text import decode_text
from fwt_search.photos.problems import reason

_FORMAT = "word | synonyms | broader words | description"


def read_thesaurus(file: AnyPath) -> str:
    """Its lines, checked. They keep their capitals, for sidecars."""
    path, lines, meanings = absolute(file), dict[str, str](), dict[str, str]()
    try:
        text = decode_text(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {reason(error)}") from error
    for number, written in enumerate(text.splitlines(), 1):
        for line in content_lines(written):
            (entry,) = parse_entries(tidy := " ".join(line.lower().split()))
            names = (entry.word, *entry.synonyms)
            if line.count("|") > 3 or set(",;\t") & set(line.split("|")[0].strip()) or has_controls(tidy):
                raise InputError(f"{path}: line {number}: expected {_FORMAT}")
            if not all(map(tokenize, (*names, *entry.parents))):
                raise InputError(f"{path}: line {number}: each word needs a letter or a digit")
            for name in names:
                if name in meanings and not (name == entry.word == meanings[name] and tidy in lines):
                    raise InputError(f"{path}: line {number}: '{name}' is listed twice")
            meanings |= dict.fromkeys(names, entry.word)
            lines.setdefault(tidy, " ".join(line.split()))
    if not lines:
        raise InputError(f"{path} has no words: each line is {_FORMAT}")
    return "\n".join(lines.values())


def with_thesaurus(model: Annotator, text: str) -> Annotator:
    """A model without a built-in vocabulary cannot see new words, so it takes only the lines about its own."""
    if not isinstance(model, Model):
        raise ModelError("this kind of model takes no thesaurus")
    given = parse_entries(text.lower())
    entries = _merged(model, given)
    if not isinstance(model, OpenModel):
        known = set(model.vocabulary.words)
        kept = [replace(x, parents=tuple(filter(known.__contains__, x.parents))) for x in entries if x.word in known]
        changed = type(model)(build_vocabulary(kept), model.features, model.scorer, model.context)
        changed.frequencies = model.frequencies
        if isinstance(model, TrainedModel) and isinstance(changed, TrainedModel):
            changed.default = model.default
        return changed
    described = {x.word for x in given if x.description != x.word}
    indices = [index for index, x in enumerate(entries) if x.word in described or model.word_id(x.word) is None]
    return _embedded(model, build_vocabulary(entries), indices, [entries[index].description for index in indices])


def _merged(model: Model, given: Sequence[Entry]) -> list[Entry]:
    """The model's words in their order, then the new ones."""
    vocabulary, broader = model.vocabulary, model.vocabulary.broader
    claimed = {name: entry.word for entry in given for name in (entry.word, *entry.synonyms)}
    synonyms: dict[str, list[str]] = {word: [] for word in vocabulary.words}
    for name, word in vocabulary.synonyms.items():
        if name not in claimed:
            synonyms[word].append(name)
    entries = {}
    for word, names in synonyms.items():
        above = broader.get(word, ())
        nearest = tuple(x for x in above if not any(x in broader.get(other, ()) for other in above))
        entries[word] = Entry(word, tuple(names), nearest, word)
    for entry in given:
        old = entries.get(entry.word, Entry(entry.word, (), (), entry.word))
        parents = tuple(claimed.get(x) or model.lexicon.word(tokenize(x)) or x for x in entry.parents) or old.parents
        entries[entry.word] = replace(entry, synonyms=old.synonyms + entry.synonyms, parents=parents)
        entries |= {x: Entry(x, (), (), x) for x in parents if x not in entries}
    for name, word in claimed.items():
        if name != word and name in entries:  # Two words that the user calls one: each implies the other.
            entries[name] = replace(entries[name], parents=(*entries[name].parents, word))
            entries[word] = replace(entries[word], parents=(*entries[word].parents, name))
    return [replace(x, parents=tuple(dict.fromkeys(p for p in x.parents if p != x.word))) for x in entries.values()]


def _embedded(model: OpenModel, vocabulary: Vocabulary, indices: list[int], descriptions: list[str]) -> OpenModel:
    """The model with this vocabulary, in which the words at these indices look as described."""
    scorer = replace(model.scorer, rivals=model.scorer.rivals and rivals_in(vocabulary))
    if not indices:
        return OpenModel(vocabulary, model.features, scorer, model.context)

    def topics_of(text: str, vector: Floats) -> tuple[Floats, Floats]:
        if (word := model.word_id(text)) is None:
            return model.topics_near(vector)[:2]
        return model.context.word_given_topic[:, word], model.context.word_prior[word]

    def build() -> bytes:
        vectors = [embed_phrase(model.features.encoder, text) for text in descriptions]
        given_topic, prior = zip(*map(topics_of, descriptions, vectors), strict=True)
        np.save(file := BytesIO(), np.column_stack([unit(np.array(vectors)), given_topic, prior]))
        return file.getvalue()

    # Kept, so that loading the model again needs no text tower.
    path = private_folder("words") / f"{digest((model.identity, *descriptions))}.npy"
    rows = np.load(BytesIO(cached_bytes(path, build)))
    table = np.column_stack([model.scorer.embeddings, model.context.word_given_topic.T, model.context.word_prior])
    table = np.pad(table, ((0, len(vocabulary.words) - len(table)), (0, 0)))
    table[indices] = rows
    embeddings, given_topic, prior = np.split(table, [model.features.dimensions, -1], axis=1)
    scorer = replace(scorer, embeddings=embeddings.copy())
    context = replace(model.context, word_given_topic=given_topic.T.copy(), word_prior=prior[:, 0].copy())
    if context.doubts is not None:
        new = [model.topics_near(vector)[2] for vector in embeddings[len(context.doubts) :]]
        context = replace(context, doubts=np.append(context.doubts, np.array(new, np.float32)))
    return OpenModel(vocabulary, model.features, scorer, context)
