"""Real processes that are killed, that compete, and that run out of room; and files that are damaged."""

import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from strips import counts, names, paint_many

from fwt_search import Library, LibraryBusyError, LibraryError

COUNT = 150
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@pytest.fixture
def many(tmp_path):
    return paint_many(tmp_path / "many", COUNT)


def check_whole(library):
    """Whatever has been committed agrees in the catalog, the codes and the text. Returns how many photos that is."""
    results = library.search("tiger -river -walrus OR seen:tiger", limit=None)
    assert all(int(name) % 2 == 0 for name in names(results))
    assert all(int(name) % 3 == 0 for name in names(library.search("walrus", limit=None)))
    assert library.search("-(river OR field)").total == 0
    return library.search().total


def wait_for_more(library, process, than):
    while library.status().photos <= than:
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)


def test_kills_lose_nothing_that_was_committed(library, model, many, start):
    committed = 0
    for pause in (0, 0.03, 0.06, 0.09):
        process = start("index", many, "--threads", "1", env={"STRIP_DELAY": "0.08"})
        wait_for_more(library, process, committed)
        seen = library.status().photos
        time.sleep(pause)
        process.kill()
        process.wait()
        committed = check_whole(library)
        assert seen <= committed < COUNT
    assert counts(library.index()) == {"added": COUNT - committed}
    assert len(model.encoded) == COUNT - committed
    assert check_whole(library) == COUNT
    assert names(library.search("walrus AND field", limit=None)) == [f"{number:03}" for number in range(0, COUNT, 6)]


def test_threads_search_while_another_process_writes(library, many, start):
    process = start("index", many, "--threads", "2", env={"STRIP_DELAY": "0.02"})

    def watch(_):
        totals = []
        while process.poll() is None:
            totals.append(check_whole(library))
            time.sleep(0.02)
        return totals

    with ThreadPoolExecutor(4) as pool:
        watched = list(pool.map(watch, range(4)))
    assert process.returncode == 0
    assert all(totals == sorted(totals) for totals in watched)
    assert any(0 < total < COUNT for totals in watched for total in totals)
    assert check_whole(library) == COUNT


@posix
def test_a_second_indexer_is_refused_and_ctrl_c_is_clean(library, many, start):
    process = start("index", many, "--threads", "1", env={"STRIP_DELAY": "0.2"})
    wait_for_more(library, process, 0)
    with pytest.raises(LibraryBusyError, match="already being indexed"):
        library.index(many)
    process.send_signal(signal.SIGINT)
    errors = process.communicate()[1].decode()
    assert (process.returncode, "Stopped" in errors, "Traceback" in errors) == (130, True, False), errors
    assert check_whole(library) > 0


@posix
def test_a_write_that_fails_is_one_line_and_harms_nothing(library, photos, many, run):
    import resource

    run("index", photos)
    limit = (library.path / "catalog.duckdb").stat().st_size // 2
    _, errors = run(
        "index", many, status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert errors.splitlines()[-1].startswith("fwt-search: cannot use the library")
    assert names(library.search("tiger folder:photos")) == ["a", "b"]
    library.index(many)
    assert library.search("field").total == COUNT // 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_says_so(library, photos):
    library.index(photos)
    [summaries] = library.path.glob("vectors/summaries*")
    summaries.unlink()
    summaries.symlink_to("/dev/full")
    with pytest.raises(LibraryError, match="is full: free some space"):
        library.index()


@pytest.mark.parametrize("damage", ["deleted", "overwritten"])
def test_a_damaged_text_index_is_rebuilt(library, model, photos, damage):
    library.index(photos)
    [segment] = library.path.glob("text/*/*.seg")
    if damage == "deleted":
        shutil.rmtree(library.path / "text")
    else:
        segment.write_bytes(segment.read_bytes().replace(b"trip", b"trap"))
    with Library(library.path, read_only=True) as reader, pytest.raises(LibraryError, match="damaged"):
        reader.search("text:trip")
    assert (names(library.search("text:trip")), names(library.search("tig*"))) == (["c"], ["a", "b"])


@pytest.mark.parametrize(("lost", "decodes"), [("codes", 3), ("summaries", 0)])
def test_lost_vectors_are_made_again(library, model, photos, lost, decodes):
    library.index(photos)
    next(library.path.glob(f"vectors/{lost}*")).unlink()
    with pytest.raises(LibraryError, match="run `fwt-search index`"):
        library.search("walrus")
    library.index()
    assert (names(library.search("walrus")), len(model.encoded)) == (["c"], 3 + decodes)


def test_what_is_no_library_is_refused(library, photos, tmp_path):
    with pytest.raises(LibraryError, match="holds other files"):
        Library(photos)
    with pytest.raises(LibraryError, match="no library"):
        Library(tmp_path / "nothing", create=False)
    (library.path / "catalog.duckdb").write_bytes(b"\1" * 50_000)
    with pytest.raises(LibraryError, match="cannot use the library"):
        library.search("tiger")
    (library.path / "library.json").write_text('{"format": 99}')
    with pytest.raises(LibraryError, match="newer version"):
        Library(library.path)
