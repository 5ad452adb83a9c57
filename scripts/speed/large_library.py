"""Build a large library for timings, from a few real photos: python -m scripts.speed.large_library OUT PHOTOS.

Each photo is a perturbed copy of a real one's code, hash and words, stored through the real write path. Without
--files its path names no file, so do not run `index` on the result: it would only mark the root offline.

Most photos go in a segment at a time. The first and the last two segments' worth go in as the indexer commits them,
merges included, and what they cost is printed.
"""

import argparse
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import xxhash

from fwt_index.records import PERCEPTUAL_HASH_BYTES, AnnotatedPhoto, Frame, PhotoRecord, Root
from fwt_index.storage.store import Store
from fwt_index.storage.writer import Writer
from fwt_index.text.segments import FULL_SEGMENT
from fwt_search.indexing.jobs import annotate
from fwt_search.indexing.survey import signature
from fwt_search.models.interface import POSTING_FLOOR
from fwt_search.models.library_model import LibraryModel
from fwt_search.models.model import Model
from fwt_search.photos.perceptual_hash import perceptual_hash
from fwt_search.photos.read import read_photo
from fwt_search.photos.walk import PhotoFile, photo_file
from fwt_search.training.feature_cache import FeatureCache
from scripts.common.photo_sets import DATA, PhotoSet, decoded

LABELS = (DATA / "ade20k" / "labels.csv", DATA / "coco" / "labels.csv")
COPY_EVERY = 50
"""Each photo whose number is a multiple of this is followed by a smaller near copy of it."""
_ALBUM = 200
_COMMIT = 200
"""About as many photos as two cores index between commits."""


def real_entries(model: Model, labels: Sequence[Path]) -> tuple[list[AnnotatedPhoto], list[AnnotatedPhoto]]:
    """Each labelled photo as it would be stored: without text, and with a caption."""
    cache, plain, captioned = FeatureCache(model.features), [], []
    for photos in map(PhotoSet.read, labels):
        for file, keywords, text in zip(photos.files, photos.keywords, photos.texts, strict=True):
            photo = read_photo(photo_file(file))
            frames = (Frame(cache.fill(photo).read_bytes(), model.quality),)
            caption = text or f"A photo with {', '.join(keywords[:5])}."
            plain.append(
                replace(
                    annotate(PhotoRecord(), photo.fingerprint, frames, model),
                    perceptual_hash=perceptual_hash(decoded(file)),
                )
            )
            captioned.append(annotate(PhotoRecord(caption=caption), photo.fingerprint, frames, model))
    return plain, captioned


def perturbed(
    model: Model,
    real: Sequence[AnnotatedPhoto],
    captioned: Sequence[AnnotatedPhoto],
    text_share: float,
    numbers: range,
    root: str,
) -> Iterator[AnnotatedPhoto]:
    random, count = np.random.default_rng(numbers.start), len(numbers)
    sources = random.integers(len(real), size=count)
    copies = np.flatnonzero(np.array(numbers[1:]) % COPY_EVERY == 1) + 1
    sources[copies] = sources[copies - 1]
    codes = np.frombuffer(b"".join(entry.frames[0].code for entry in real), model.code_dtype)[sources]
    codes["whole"] = (codes["whole"] + random.integers(-2, 3, codes["whole"].shape, np.int16)).clip(-127, 127)
    codes["regions"][..., -4:] = random.integers(256, size=(*codes["regions"].shape[:2], 4), dtype=np.uint8)
    # Far enough apart not to be copies of each other, and still in clusters, as real photos are.
    hashes = np.frombuffer(b"".join(entry.perceptual_hash or b"" for entry in real), np.int8).reshape(
        -1, PERCEPTUAL_HASH_BYTES
    )[sources]
    hashes = 0.7 * hashes + random.normal(0, 8, hashes.shape)
    hashes[copies] = hashes[copies - 1] + random.normal(0, 0.7, (len(copies), PERCEPTUAL_HASH_BYTES))
    hashes = hashes.round().clip(-127, 127).astype(np.int8)
    for position, (number, source) in enumerate(zip(numbers, sources.tolist(), strict=True)):
        original = (captioned if random.random() < text_share else real)[source]
        is_copy, old = number % COPY_EVERY == 1, original.annotation
        taken = datetime(2010, 1, 1) + timedelta(minutes=7 * (number - is_copy), days=number // _ALBUM % 5_000)
        names = (str(taken.year), f"album {number // _ALBUM}")
        record = PhotoRecord(
            path=os.path.join(root, *names, f"{number}.jpg"),
            root=root,
            names=names,
            caption=original.record.caption,
            width=1000 if is_copy else 4000,
            height=750 if is_copy else 3000,
            taken=taken,
        )
        noise = random.normal(0, 0.01, len(old.seen)).astype(np.float32)
        seen, fused = (old.seen + noise).clip(0, 1), (old.fused + noise).clip(POSTING_FLOOR, 1)
        seen = np.where(old.seen == old.fused, fused, seen)
        fingerprint, annotation = xxhash.xxh3_128_digest(number.to_bytes(8)), replace(old, seen=seen, fused=fused)
        frames = (Frame(codes[position].tobytes(), model.quality),)
        yield AnnotatedPhoto(record, fingerprint, frames, annotation, perceptual_hash=hashes[position].tobytes())


def with_file(entry: AnnotatedPhoto) -> AnnotatedPhoto:
    """Make an empty file that `index` takes for this photo, unchanged."""
    path = Path(entry.record.path)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    file = PhotoFile(str(path), 0, path.stat().st_mtime_ns, ctime_ns=path.stat().st_ctime_ns)
    return replace(entry, record=replace(entry.record, signature=signature(file, entry.record.root)))


def put_as_indexer(writer: Writer, entries: list[AnnotatedPhoto], identity: str) -> str:
    started, longest = time.process_time(), 0.0
    for batch in range(0, len(entries), _COMMIT):
        before = time.process_time()
        writer.save_photos(entries[batch : batch + _COMMIT], identity)
        writer.text.merge()
        longest = max(longest, time.process_time() - before)
    cost = 1000 * (time.process_time() - started) / len(entries)
    return f"{cost:.2f} ms of CPU time a photo, {longest:.1f} s for the longest commit"


def build(
    folder: Path, photos: int, text_share: float = 0.25, labels: Sequence[Path] = LABELS, files: Path | None = None
) -> None:
    """`text_share` of the photos get a caption. `files` is a folder in which each gets an empty file."""
    store, root = Store(folder), os.path.abspath(files or os.path.join(os.sep, "photos"))
    with store.reading() as snapshot:
        if snapshot.state.next_doc:
            raise SystemExit(f"{folder} has photos already: name a new folder")
    model = LibraryModel(store, None, False, None).for_indexing(None)[0]
    assert isinstance(model, Model)
    real, captioned = real_entries(model, labels)
    batches = [range(start, min(start + FULL_SEGMENT, photos)) for start in range(0, photos, FULL_SEGMENT)]
    with store.writing() as writer:
        writer.set_roots([Root(root)])
        for numbers in batches:
            entries = list(perturbed(model, real, captioned, text_share, numbers, root))
            entries = list(map(with_file, entries)) if files else entries
            if numbers in (batches[0], *batches[-2:]):
                cost = put_as_indexer(writer, entries, model.identity)
                print(f"Photos {numbers.start:,} to {numbers.stop:,}: {cost}", flush=True)
            else:
                writer.save_photos(entries, model.identity)
        writer.tidy()
    store.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("photos", type=int)
    parser.add_argument("--text-share", type=float, default=0.25, help="the share of photos that have a caption")
    parser.add_argument("--labels", type=Path, nargs="+", default=LABELS, help="the real photos")
    parser.add_argument("--files", type=Path, help="a folder in which to make an empty file for each photo")
    arguments = parser.parse_args()
    build(arguments.out, arguments.photos, arguments.text_share, arguments.labels, arguments.files)
