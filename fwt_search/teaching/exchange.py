"""Listing the user's own words, and taking them to another library."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fwt_index.records import Example, OwnWord
from fwt_index.storage import Snapshot, Store
from fwt_index.text import tokenize
from fwt_search.base.arguments import require
from fwt_search.base.atomic import draft_of
from fwt_search.base.errors import InputError
from fwt_search.base.paths import AnyPath, absolute
from fwt_search.base.reports import TaughtWord
from fwt_search.models.interface import Annotator
from fwt_search.photos.plain_text import decode_text
from fwt_search.photos.problems import reason
from fwt_search.teaching.fitting import refit
from fwt_search.teaching.teacher import checked_word
from fwt_search.teaching.word_model import WordModel

_FORMAT = "fwt-search words 1"


@dataclass(frozen=True)
class _Exported:
    word_model: WordModel
    verdicts: dict[bytes, bool]
    examples: list[Example]


def taught_words(snapshot: Snapshot) -> list[TaughtWord]:
    names = snapshot.taught.example_names()

    def describe(word: OwnWord) -> TaughtWord:
        verdicts = snapshot.taught.verdicts(word.word)
        sides = ([names.get(x, x.hex()) for x in verdicts if verdicts[x] is side] for side in (True, False))
        shown, absent = (tuple(sorted(side, key=str)) for side in sides)
        return TaughtWord(word.word, shown, absent, word.learned)

    return list(map(describe, snapshot.taught.words.values()))


def export_words(store: Store, file: AnyPath) -> int:
    with store.reading() as snapshot:
        words = []
        for word in snapshot.taught.words.values():
            word_model = WordModel.read(snapshot, word)
            # The rest is fitted to the examples again, against the other library's photos.
            word_model = replace(word_model, detectors=word_model.from_keywords)
            examples = snapshot.taught.examples(verdicts := snapshot.taught.verdicts(word.word))
            judged = [
                vars(examples.get(key, Example(key, None, None, None))) | {"fingerprint": key.hex(), "shows": shows}
                for key, shows in verdicts.items()
            ]
            words.append({"word": word.word, "is_new": word.is_new, "examples": judged} | word_model.as_json())
    with draft_of(file, (".json",)) as draft:
        draft.write_text(json.dumps({"format": _FORMAT, "words": words}, indent=1), "ascii")
    return len(words)


def import_words(store: Store, model: Annotator, file: AnyPath) -> int:
    """A verdict in the file replaces the library's own on the same picture."""
    read = _read(absolute(file))
    with store.writing() as writer:
        merged: dict[str, _Exported] = {}
        with store.reading() as snapshot:
            for one in read:
                word_model = _joined(snapshot, one.word_model)
                earlier = merged.get(word_model.word.word, _Exported(word_model, {}, []))
                merged[word_model.word.word] = _Exported(
                    word_model, earlier.verdicts | one.verdicts, earlier.examples + one.examples
                )
        scored = [refit(store, model, x.word_model, x.verdicts, x.examples) for x in merged.values()]
        writer.own.save_words(scored, list({x.fingerprint: x for one in read for x in one.examples}.values()))
    return len(merged)


def _joined(snapshot: Snapshot, imported: WordModel) -> WordModel:
    """Under this library's spelling, with what it has learned itself unless the file brings that too."""
    word, name, lexicon = imported.word, imported.word.word, snapshot.lexicon
    own = snapshot.taught.words.get(lexicon.key(name))
    if own and (not word.is_new or lexicon.own_word(tokenize(name))):
        return replace(imported, word=replace(own, learned=True)) if word.learned else WordModel.read(snapshot, own)
    known = None if word.is_new else lexicon.word(tokenize(name))
    return replace(imported, word=replace(word, word=known or name))


def _read(path: str) -> list[_Exported]:
    try:
        plain = json.loads(decode_text(Path(path).read_bytes()))
        if not isinstance(plain, dict) or plain.get("format") != _FORMAT:
            raise ValueError(f"its format is not {_FORMAT!r}")
        return list(map(_exported, plain["words"]))
    except OSError as error:
        raise InputError(f"cannot read {path}: {reason(error)}") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not what `fwt-search taught --export` writes: {cause}") from error


def _exported(plain: Mapping[str, Any]) -> _Exported:
    require(plain["is_new"], bool, "is_new is true or false")
    require(plain["codes"], str | None, "codes is a string")
    word = OwnWord(checked_word(plain["word"]), plain["is_new"], learned=bool(plain["detectors"]))
    verdicts, examples = {}, []
    for item in plain["examples"]:
        require(item["shows"], bool, "shows is true or false")
        texts = [item[name] for name in ("path", "code_identity", "code")]
        for text in texts:
            require(text, str | None, "an example's path and code are strings")
        base64.b64decode(item["code"] or "", validate=True)
        examples.append(Example(bytes.fromhex(item["fingerprint"]), *texts))
        verdicts[examples[-1].fingerprint] = item["shows"]
    return _Exported(WordModel.from_json(word, plain), verdicts, examples)
