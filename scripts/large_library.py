"""Build a large library for timings, from a few real photos: python scripts/large_library.py OUT PHOTOS.

Each photo is a perturbed copy of a real one's code, sketch and words, stored through the real write path. Its path
names no file, so do not run `index` on the result: it would only mark the root offline.
"""

import argparse
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import xxhash

from fwt_index.records import SKETCH_BYTES, Entry, Record, Root
from fwt_index.storage.store import Store
from fwt_index.text.segments import FULL_SEGMENT
from fwt_search.indexing.jobs import annotate
from fwt_search.library_model import LibraryModel
from fwt_search.models.interface import POSTING_FLOOR
from fwt_search.models.model import Model
from fwt_search.photos.read import read_photo
from fwt_search.photos.sketch import sketch
from fwt_search.photos.walk import photo_file
from fwt_search.training.feature_cache import FeatureCache
from photo_sets import PhotoSet, decoded

DATA = Path(__file__).parents[2] / "shared" / "data"
LABELS = (DATA / "ade20k" / "labels.csv", DATA / "coco" / "labels.csv")
COPY_EVERY = 50
"""Each photo whose number is a multiple of this is followed by a smaller near copy of it."""
_ALBUM = 200


def real_entries(model: Model, labels: Sequence[Path]) -> tuple[list[Entry], list[str]]:
    """Each labelled photo as it would be stored, and a sentence about it."""
    cache, entries, sentences = FeatureCache(model.features), [], []
    for photos in map(PhotoSet.read, labels):
        for file, keywords, text in zip(photos.files, photos.keywords, photos.texts, strict=True):
            photo = read_photo(photo_file(file))
            entry = annotate(Record(), photo.fingerprint, cache.fill(photo).read_bytes(), model)
            entries.append(replace(entry, sketch=sketch(decoded(file))))
            sentences.append(text or f"A photo with {', '.join(keywords[:5])}.")
    return entries, sentences


def perturbed(
    model: Model, real: Sequence[Entry], texts: Sequence[str | None], numbers: range, root: str
) -> Iterator[Entry]:
    random, count = np.random.default_rng(numbers.start), len(numbers)
    sources = random.integers(len(real), size=count)
    copies = np.flatnonzero(np.array(numbers[1:]) % COPY_EVERY == 1) + 1
    sources[copies] = sources[copies - 1]
    codes = np.frombuffer(b"".join(entry.code for entry in real), model.code_dtype)[sources]
    codes["whole"] = (codes["whole"] + random.integers(-2, 3, codes["whole"].shape, np.int16)).clip(-127, 127)
    codes["regions"][..., -4:] = random.integers(256, size=(*codes["regions"].shape[:2], 4), dtype=np.uint8)
    # Far enough apart not to be copies of each other, and still in clusters, as real photos are.
    sketches = np.frombuffer(b"".join(entry.sketch or b"" for entry in real), np.int8).reshape(-1, SKETCH_BYTES)[
        sources
    ]
    sketches = 0.7 * sketches + random.normal(0, 8, sketches.shape)
    sketches[copies] = sketches[copies - 1] + random.normal(0, 0.7, (len(copies), SKETCH_BYTES))
    sketches = sketches.round().clip(-127, 127).astype(np.int8)
    for place, (number, source) in enumerate(zip(numbers, sources.tolist(), strict=True)):
        is_copy, old = number % COPY_EVERY == 1, real[source].annotation
        taken = datetime(2010, 1, 1) + timedelta(minutes=7 * (number - is_copy), days=number // _ALBUM % 5_000)
        names = (str(taken.year), f"album {number // _ALBUM}")
        record = Record(
            path=os.path.join(root, *names, f"{number}.jpg"),
            root=root,
            names=names,
            caption=texts[(source + len(real) * number) % len(texts)],
            width=1000 if is_copy else 4000,
            height=750 if is_copy else 3000,
            taken=taken,
        )
        seen = (old.seen + random.normal(0, 0.01, len(old.seen))).clip(POSTING_FLOOR, 1).astype(np.float32)
        fingerprint, annotation = xxhash.xxh3_128_digest(number.to_bytes(8)), replace(old, seen=seen, fused=seen)
        yield Entry(record, fingerprint, codes[place].tobytes(), annotation, sketch=sketches[place].tobytes())


def build(folder: Path, photos: int, text_share: float = 0.25, labels: Sequence[Path] = LABELS) -> None:
    """`text_share` of the photos get a caption."""
    store, root = Store(folder), os.path.abspath(os.path.join(os.sep, "photos"))
    with store.reading() as snapshot:
        if snapshot.state.next_doc:
            raise SystemExit(f"{folder} has photos already: name a new folder")
    model = LibraryModel(store, None, False, None).for_indexing(None)[0]
    assert isinstance(model, Model)
    real, sentences = real_entries(model, labels)
    texts = [text if percent < 100 * text_share else None for percent in range(100) for text in sentences]
    with store.writing() as writer:
        writer.set_roots([Root(root)])
        # A full segment is never merged, so each document goes through Whoosh once.
        for start in range(0, photos, FULL_SEGMENT):
            numbers = range(start, min(start + FULL_SEGMENT, photos))
            writer.put(list(perturbed(model, real, texts, numbers, root)), model.identity)
    store.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("photos", type=int)
    parser.add_argument("--text-share", type=float, default=0.25, help="the share of photos that have a caption")
    parser.add_argument("--labels", type=Path, nargs="+", default=LABELS, help="the real photos")
    arguments = parser.parse_args()
    build(arguments.out, arguments.photos, arguments.text_share, arguments.labels)
