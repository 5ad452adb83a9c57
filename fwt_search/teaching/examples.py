"""The pictures that the user has judged. One that is turned by its EXIF flag is another, with the same verdicts."""

import base64
from collections.abc import Iterable
from dataclasses import replace

from fwt_index.records import Example, StoredPhoto
from fwt_index.storage import Snapshot

Changes = dict[bytes, bool | None]


def follow_turns(snapshot: Snapshot, word: str, verdicts: Changes, start: int = 0) -> tuple[Changes, list[Example]]:
    """These verdicts, and those that pass to turned photos from the doc `start` on, with the examples that they make.

    A file of several pages counts as a turn of its first page, which is what version 0.1.0 kept its verdicts by.
    A verdict on a picture that no photo has any more moves rather than spreads, so that an example counts once.
    """
    stored, passed, photos = snapshot.taught.verdicts(word), Changes(), []
    keys = stored.keys() | verdicts.keys()
    turned = snapshot.taught.turns_of(keys, start) + snapshot.taught.grown_from(keys, start)
    shown = {key for key, _ in snapshot.taught.docs_showing((judged for judged, *_ in turned), 0)} if turned else set()
    turned.sort(key=lambda row: row[0] in verdicts)  # New verdicts have the last say.
    for judged, fingerprint, doc in turned:
        if judged in verdicts:
            passed[fingerprint] = verdicts[judged]
        elif fingerprint not in stored:
            passed[fingerprint] = stored[judged]
        photos.append(doc)
    moved = dict.fromkeys(judged for judged, *_ in turned if judged not in shown)
    return passed | verdicts | moved, examples_of(snapshot, snapshot.photos.with_docs(photos)) if photos else []


def examples_of(snapshot: Snapshot, photos: Iterable[StoredPhoto]) -> list[Example]:
    """One for each picture."""
    by_picture = {photo.picture: photo for photo in photos}
    fingerprints, info = snapshot.pictures.fingerprints(by_picture), snapshot.state.model
    assert info is not None, "a library with photos has a model"
    examples = []
    for picture, photo in by_picture.items():
        example = Example(fingerprints[picture], photo.record.path, None, None)
        if photo.generation == snapshot.state.generation:
            code = base64.b64encode(snapshot.vectors.codes_of(photo.doc).tobytes()).decode()
            example = replace(example, code_identity=info.code_identity, code=code)
        examples.append(example)
    return examples
