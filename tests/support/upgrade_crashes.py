"""python upgrade_crashes.py FOLDER STEP...: upgrade the stored format 1 library, and die after each step in turn."""

import json
import random
import shutil
import signal
import sys
from functools import partial
from pathlib import Path

from crashes import die_after, in_child
from stored_library import FOLDER, results_of

from fwt_index.storage.migrations import MIGRATIONS, Migration
from fwt_search import Library


def upgrade(path, step):
    die_after(step, random.Random(step).uniform(1e-6, 0.01))
    Library(path, create=False)


def verify(path, old):
    if json.loads((path / "library.json").read_bytes())["format"] == 1:  # Version 0.1.0 would open it.
        assert (path / "catalog.duckdb").read_bytes() == (old / "catalog.duckdb").read_bytes()
    Library(path).close()
    assert not {x.name for x in (path / "text").iterdir()} & {x.name for x in (old / "text").iterdir()}
    assert results_of(path) == json.loads((FOLDER / "format-1.json").read_bytes())


def main(folder, steps):
    MIGRATIONS.append(Migration("fails-if-repeated", "CREATE TABLE once (n INTEGER)", rebuilds_text=True))
    shutil.unpack_archive(FOLDER / "format-1.zip", old := folder / "old")
    kills = 0
    for step in steps:
        path = shutil.copytree(old, folder / str(step))
        status = in_child(partial(upgrade, path, step))
        assert status in (0, -signal.SIGALRM), step
        kills += status != 0
        assert in_child(partial(verify, path, old)) == 0, step
    print(kills)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), map(int, sys.argv[2:]))
