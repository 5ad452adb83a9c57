"""Text → token ids, as each generation of SigLIP was trained."""

import re
import string
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

TOKENIZER_FILES = ("tokenizer.model", "spiece.model")
"""Nothing in a checkpoint's config.json tells the generations apart, but this file's name does."""

_END_OF_TEXT = 1
_LONGEST_TEXT = 2_000
_CAPITAL = re.compile("[A-ZА-Я]")
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class Tokenizer:
    def __init__(self, path: Path, length: int) -> None:
        import sentencepiece

        # As bytes, since it cannot open every path that Python can.
        self._pieces = sentencepiece.SentencePieceProcessor(model_proto=path.read_bytes())
        self._length = length
        self._is_first_generation = path.name == TOKENIZER_FILES[1]

    def __len__(self) -> int:
        return len(self._pieces)

    def without_capitals(self) -> NDArray[np.int64]:
        """The tokens that lower-case text can have, if the tokenizer does not normalise `™` to `TM`."""
        pieces = self._pieces.id_to_piece(list(range(len(self))))
        return np.flatnonzero([not _CAPITAL.search(x) or self._pieces.is_byte(n) for n, x in enumerate(pieces)])

    def ids(self, text: str) -> NDArray[np.int64]:
        """(length,): cut or padded to the one length that the text tower knows."""
        text, padding = text[:_LONGEST_TEXT].lower(), 0
        if self._is_first_generation:
            text, padding = " ".join(text.translate(_NO_PUNCTUATION).split()), _END_OF_TEXT
        pieces = self._pieces.encode(text.encode(errors="replace"))[: self._length - 1]
        ids = np.full(self._length, padding, np.int64)
        ids[: len(pieces) + 1] = [*pieces, _END_OF_TEXT]
        return ids
