"""Storing and erasing what has been read in pictures. The caller holds the write lock."""

from collections.abc import Iterable, Sequence

from fwt_index.records import Reading, WrittenLine
from fwt_index.storage.snapshot import Snapshot
from fwt_index.storage.sql import Sql


def lines_by_fingerprint(
    snapshot: Snapshot, fingerprints: Iterable[bytes], new: Sequence[Reading]
) -> dict[bytes, list[WrittenLine]]:
    """What these pictures will have once the new readings are stored."""
    if not (new or snapshot.state.has_writing):
        return {}
    pictures = {fingerprint: picture for fingerprint, (picture, _) in snapshot.pictures.find(fingerprints).items()}
    lines = snapshot.writing.of(pictures.values())
    for reading in new:
        lines.setdefault(reading.picture, []).extend(reading.lines)
    return {fingerprint: lines.get(picture, []) for fingerprint, picture in pictures.items()}


def insert(sql: Sql, readings: Sequence[Reading]) -> None:
    frames = [{"picture": x.picture, "time": x.position.time, "page": x.position.page} for x in readings]
    sql.insert("readings", [frame | {"problem": x.problem} for frame, x in zip(frames, readings, strict=True)])
    lines = [vars(line) | {"picture": x.picture, "line": n} for x in readings for n, line in enumerate(x.lines)]
    if lines:
        sql.insert("writing", lines)
        sql.run("UPDATE state SET has_writing = true")


def delete(sql: Sql, condition: str) -> None:
    """A condition on `picture`."""
    sql.run(f"DELETE FROM readings WHERE {condition}; DELETE FROM writing WHERE {condition}")
    sql.run("UPDATE state SET has_writing = EXISTS (FROM writing)")
