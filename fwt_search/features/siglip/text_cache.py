"""The vectors of recent searches, kept between runs, so that asking again loads no text tower."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

import diskcache
import numpy as np
from xxhash import xxh3_128_digest

from fwt_index.errors import LibraryError
from fwt_index.storage import take_lock
from fwt_search.features.interface import Floats
from fwt_search.features.siglip.encoder import Encoder

_LIMIT = 30_000_000
"""In bytes: about 8,000 texts. The oldest go first."""
_FAULTS = (OSError, sqlite3.Error, diskcache.Timeout, LibraryError)
"""A full, busy, read-only or damaged cache only makes it miss."""


def remembered_vectors(encoder: Encoder, texts: Sequence[str]) -> list[Floats]:
    """As `encoder.embed_all`. The cache holds a hash of each text, not the text."""
    keys = {text: xxh3_128_digest(text.encode(errors="replace")) for text in texts}
    vectors: dict[str, Floats] = {}
    with suppress(*_FAULTS), _opened(encoder) as cache:
        vectors = {text: np.frombuffer(found, np.float32) for text, key in keys.items() if (found := cache.get(key))}
    if missing := [text for text in keys if text not in vectors]:
        vectors |= zip(missing, encoder.embed_all(missing), strict=True)
        with suppress(*_FAULTS), _opened(encoder) as cache:
            for text in missing:
                cache.set(keys[text], vectors[text].tobytes())
    return [vectors[text] for text in texts]


@contextmanager
def _opened(encoder: Encoder) -> Iterator[diskcache.Cache]:
    (folder := encoder.folder / "searches").mkdir(mode=0o700, exist_ok=True)
    with ExitStack() as stack:
        if not take_lock(stack, folder / "lock"):  # Opening would wait a minute for a process that is stopped in it.
            raise diskcache.Timeout
        yield stack.enter_context(diskcache.Cache(folder, size_limit=_LIMIT, timeout=1, sqlite_synchronous=0))
