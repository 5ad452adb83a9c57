"""The most photos a second that one process can store from a cluster: python -m scripts.speed.cluster [PHOTOS].

A real scheduler and worker run on 127.0.0.1, but the worker answers at once, with perturbed copies of real results.
The figure is from the CPU time of the indexing process, which here runs the scheduler too.
"""

import argparse
import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import xxhash
from distributed import Client, LocalCluster

import fwt_search
from fwt_index.records import AnnotatedPhoto
from fwt_search.indexing import remote
from fwt_search.indexing.jobs import Task
from fwt_search.photos.names import name_words
from scripts.speed.large_library import LABELS, perturbed, real_entries

ALBUM = 200
TEXT_SHARE = 0.25


def answer_at_once(entries: list[AnnotatedPhoto]) -> None:
    def run_job(task: Task, *_: object) -> AnnotatedPhoto:
        path = task.file.path
        entry = entries[int(Path(path).stem) % len(entries)]
        record = replace(
            entry.record, path=path, root=task.root, signature=task.signature, names=name_words(path, task.root)
        )
        return replace(entry, record=record, fingerprint=xxhash.xxh3_128_digest(os.fsencode(path)))

    remote.run_job = run_job


def measure(folder: Path, photos: int) -> None:
    model = fwt_search.load_model()
    entries = list(perturbed(model, *real_entries(model, LABELS[1:]), TEXT_SHARE, range(2_000), str(folder)))
    for number in range(photos):
        (album := folder / "photos" / f"album {number // ALBUM}").mkdir(parents=True, exist_ok=True)
        (album / f"{number}.jpg").touch()
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(n_workers=1, threads_per_worker=16, **local) as cluster,
        Client(cluster) as client,
        fwt_search.Library(folder / "library", model=model) as library,
    ):
        client.run(answer_at_once, entries)
        started = time.process_time()
        added = library.index(folder / "photos", cluster=client).added
        spent = time.process_time() - started
        print(f"{added:,} photos in {spent:.1f} s of CPU time: {added / spent:,.0f} photos/s")
        started = time.process_time()
        damaged = library.check().damaged
        print(f"check: {time.process_time() - started:.2f} s of CPU time, damage: {damaged or 'none'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=int, nargs="?", default=50_000)
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), parser.parse_args().photos)
