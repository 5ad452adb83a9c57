"""python small_disk.py DISK FOLDER: on a small disk, index with more and more room, and then without write access."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from oracle import afresh, contents
from strips import StripModel, paint_many

from fwt_search import Library, LibraryError
from fwt_search.indexing import commits


def leave_free(disk, size):
    (disk / "ballast").unlink(missing_ok=True)
    space = os.statvfs(disk)
    (disk / "ballast").write_bytes(bytes(max(space.f_bavail * space.f_frsize - size, 0)))


def main(disk, folder):
    commits.LARGEST_COMMIT, model = 10, StripModel()
    library, photos = Library(disk / "library", model=model), paint_many(folder / "photos", 4)
    library.index(photos)
    paint_many(photos, 40)
    committed, refusals = 4, 0
    for kilobytes in (0, 4, 8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 4096):
        leave_free(disk, kilobytes << 10)
        try:
            library.index()
            break
        except LibraryError as error:
            assert "is full: free some space" in str(error), (kilobytes, error)
            refusals += 1
        with Library(library.path, model=model) as reader:  # While the disk is still full.
            assert committed <= (committed := reader.search("tiger -text:lion").total)
    assert refusals > 3
    expected = afresh(folder / "afresh", photos, model=model)
    assert contents(library) == expected
    assert library.check().damaged == {}

    library.close()
    subprocess.run(["mount", "-o", "remount,ro,bind", disk], check=True)
    with Library(disk / "library", model=model) as library:
        paint_many(folder / "more", 1)
        for write in (
            lambda: library.index(folder / "more"),
            lambda: library.teach("lion", photos / "000.png"),
            lambda: library.add(1, (photos / "000.png").read_bytes()),
            lambda: library.forget(photos),
        ):
            with pytest.raises(LibraryError, match="Read-only file system"):
                write()
        assert contents(library) == expected


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
