"""python crashes.py FOLDER SEED ROUNDS: index changing photos, and kill the indexer at seeded points.

Each indexer is forked, which saves starting Python, and dies a few milliseconds after a random step of its work.
"""

import os
import random
import shutil
import signal
import sys
from functools import partial
from pathlib import Path

from oracle import afresh, contents
from strips import GradedModel, paint, paint_many

import fwt_search.indexing.checking
import fwt_search.indexing.run  # noqa: F401
from fwt_index.storage.writer import Writer
from fwt_search import Library
from fwt_search.indexing import commits


def in_child(work):
    """Its exit status. The parent never opens a library, since DuckDB's threads do not survive a fork."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    try:
        work()
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(1)
    os._exit(0)


def die_after(fatal_step, delay):
    """A step is a statement of SQL, or a sync, rename or deletion."""
    steps = 0

    def count(frame, event, function):
        nonlocal steps
        is_statement = event == "return" and frame.f_code.co_name == "_execute"
        if is_statement or (event == "c_return" and function in (os.fsync, os.replace, os.unlink, os.rmdir)):
            steps += 1
            if steps == fatal_step:  # Unhandled, it ends the process as SIGKILL does, even inside DuckDB.
                signal.setitimer(signal.ITIMER_REAL, delay)

    sys.setprofile(count)


def index(folder, scale, quality, fatal_step, delay):
    """`committed` lists what has been stored."""
    save = Writer.save_photos

    def noted_save(writer, entries, identity):
        save(writer, entries, identity)
        with (folder / "committed").open("a") as file:
            file.writelines(f"{entry.record.path}\n" for entry in entries)

    Writer.save_photos, commits.LARGEST_COMMIT = noted_save, 4
    die_after(fatal_step, delay)
    Library(folder / "library", threads=1).index(folder / "photos", model=GradedModel(scale=scale), quality=quality)


def verify(folder, scale, quality, *, finish):
    model = GradedModel(quality, scale=scale)
    with Library(folder / "library", model=model) as library:
        committed = set((folder / "committed").read_text().splitlines())
        assert committed <= {hit.path for hit in library.search()}
        library.search("tiger -text:river")
        assert library.check().damaged == {}
        if finish:
            library.index(folder / "photos", quality=quality)
            shutil.rmtree(folder / "afresh", ignore_errors=True)
            assert contents(library) == afresh(folder / "afresh", folder / "photos", model=model)


def change(photos, chance):
    edited, deleted, moved, copied, captioned = chance.sample(sorted(photos.glob("*.png")), 5)
    paint(edited, salt=str(chance.random()), river=0.8, walrus=0.9)
    deleted.unlink()
    moved.rename(photos / f"moved{chance.randrange(10**9)}.png")
    shutil.copy(copied, photos / f"copy{chance.randrange(10**9)}.png")
    captioned.with_suffix(".txt").write_text(f"a field, number {chance.random()}")


def main(folder, seed, rounds):
    chance, scale, kills = random.Random(seed), 1.0, 0
    paint_many(folder / "photos", 10)
    for number in range(rounds):
        (folder / "committed").write_text("")
        quality = ("fast", "best")[number // 2 % 2]
        status = in_child(partial(index, folder, scale, quality, chance.randrange(1, 170), chance.uniform(1e-6, 0.01)))
        assert status in (0, -signal.SIGALRM), number
        kills += status != 0
        finish = number % 6 == 5 or number == rounds - 1
        assert in_child(partial(verify, folder, scale, quality, finish=finish)) == 0, number
        change(folder / "photos", chance)
        scale = chance.choice([scale, scale, 1.0, 0.9])
    print(kills)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]), int(sys.argv[3]))
