"""Programs that fork. Each is run as `python forking.py NAME FOLDER`, and fails by an assertion or its alarm."""

import faulthandler
import io
import multiprocessing
import os
import signal
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import strips
from PIL import Image

from fwt_index import forks
from fwt_search import Library, LibraryBusyError

TOTALS = {"tiger": 12, "text:field": 6, "walrus": 4, '"a river"': 6, "tiger type:png": 12}


def opened(**options):
    return Library(folder / "library", model=strips.StripModel(), **options)


def filled():
    (library := opened()).index(strips.paint_many(folder / "photos", 12))
    return library


def search(library):
    assert {query: library.search(query).total for query in TOTALS} == TOTALS
    assert library.sql("SELECT count(path) AS n FROM photos") == [{"n": 12}]


def use(library):
    search(library)
    Image.new("L", (strips.WIDTH, 1)).save(image := io.BytesIO(), "JPEG")
    library.add(os.getpid(), image.getvalue(), text="forked")
    assert os.getpid() in [hit.id for hit in library.search("text:forked")]
    with opened() as another:
        search(another)
        another.remove(os.getpid())


def in_child(work):
    if not (child := os.fork()):
        signal.alarm(60)
        work()
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0


@contextmanager
def meanwhile(*tasks):
    """Repeats each task on a thread of its own."""
    done, faults, parent = threading.Event(), [], os.getpid()

    def repeat(task):
        try:
            while not done.is_set():
                task()
        except Exception as error:
            faults.append(error)

    threads = [threading.Thread(target=repeat, args=[task], daemon=True) for task in tasks]
    for thread in threads:
        thread.start()
    yield
    done.set()
    for thread in threads:
        thread.join()
    assert (faults, os.getpid()) == ([], parent)


def when_idle():
    library = filled()
    in_child(lambda: use(library))
    use(library)
    in_child(lambda: None)
    in_child(library.close)
    in_child(lambda: (use(library), in_child(lambda: use(library))))
    (process := multiprocessing.get_context("fork").Process(target=use, args=[library])).start()
    process.join()
    assert process.exitcode == 0
    use(library)


def among_threads():
    library = filled()
    image = Path(strips.paint(folder / "plain.png")).read_bytes()
    with meanwhile(*[lambda: search(library)] * 2, lambda: library.add("plain", image)):
        for _ in range(int(os.getenv("FORKS", "3"))):
            in_child(lambda: use(library))
    use(library)


def beside_a_stuck_thread():
    """The fork gives up waiting for a thread that is in a read, with the catalog attached and Whoosh in use."""
    library, inside, leave = filled(), threading.Event(), threading.Event()
    forks.LONGEST_DELAY = 0.05

    def read():
        with library._store.reading() as snapshot, library._store._opened._lock:
            snapshot.sql.value("SELECT 1")
            inside.set()
            leave.wait()

    with meanwhile(read):
        inside.wait()
        in_child(lambda: search(library))
        leave.set()
    use(library)


def in_a_run():
    """One child exits through the run's own `with` blocks, and another outlives it."""
    reader, writer = os.pipe()

    def progress(step):
        if step.done != 5 or len(children) == 1:
            return
        in_child(lambda: None)
        try:
            opened().index()
        except LibraryBusyError as error:
            assert f"process {os.getpid()} " in str(error)
        else:
            raise AssertionError("the child has released the lock")
        if not (child := os.fork()):
            os.close(writer)
            os.read(reader, 1)
            os._exit(0)
        children.append(child)

    children = []
    library = opened(progress=progress)
    assert library.index(strips.paint_many(folder / "photos", 12)).added == 12
    assert children
    assert not strips.counts(library.index())
    use(library)


def outliving_the_parent():
    """The parent dies with the lock, so nobody unlocks it."""
    library = filled()
    reader, writer = os.pipe()
    with library._store.writing():
        if os.fork():
            os._exit(0)
        signal.alarm(60)
        os.close(writer)
        os.read(reader, 1)
        use(library)
    print("used")


def with_the_default_model():
    from skimage import data

    library = Library(folder / "library")
    library.add("cat", data.chelsea())

    def describe():
        # A new text each time, since the vectors of earlier ones are kept on disk.
        query = f'about:"a striped cat looking at the camera {os.urandom(2).hex()}"'
        assert library.locate("cat", query).box
        assert library.search(query, threshold=0.01, limit=1).total

    with meanwhile(describe):
        in_child(describe)
    in_child(lambda: None)
    in_child(lambda: (describe(), library.add("again", data.chelsea()), library.close()))
    describe()


if __name__ == "__main__":
    faulthandler.register(signal.SIGALRM, chain=True)
    folder = Path(sys.argv[2])
    globals()[sys.argv[1]]()
