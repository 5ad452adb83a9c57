"""An earlier version's library is upgraded once and whole, whatever happens meanwhile."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from stored_library import FOLDER, results_of

from fwt_index.storage import migrations
from fwt_index.storage.locks import Locks
from fwt_index.storage.migrations import MIGRATIONS, Migration
from fwt_search import Library, LibraryBusyError, LibraryError, ReadOnlyError

EXPECTED = json.loads((FOLDER / "format-1.json").read_bytes())


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(FOLDER / "format-1.zip", path := tmp_path / "an old library")
    return path


def catalog_rows(path, query):
    with Library(path) as library, library._store.reading() as snapshot:
        return snapshot.sql.rows(query)


def test_an_upgraded_library_has_the_tables_of_a_new_one(old, tmp_path):
    for query in (
        """SELECT table_name, column_name, data_type FROM duckdb_columns()
           WHERE database_name = 'library' AND schema_name = 'main' ORDER BY ALL""",
        "SELECT view_name, sql FROM duckdb_views() WHERE NOT internal ORDER BY ALL",
        "SELECT migrations FROM state",
    ):
        assert catalog_rows(old, query) == catalog_rows(tmp_path / "new", query) != []


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_kills_during_an_upgrade(tmp_path):
    steps = ["1", "4", "7", "11", "18", "27"]
    script = FOLDER.parents[1] / "support" / "upgrade_crashes.py"
    assert subprocess.check_output([sys.executable, script, tmp_path, *steps], text=True, timeout=300) == "6\n"


def test_processes_that_open_it_at_once(old):
    code = "import sys; from fwt_search import Library; print(flush=True); input(); Library(sys.argv[1]).search('cat')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    processes = [subprocess.Popen([sys.executable, "-c", code, old], **pipes) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0, 0]
    assert catalog_rows(old, "SELECT unnest(migrations) FROM state") == [(x.name,) for x in MIGRATIONS]


def test_a_later_migration_runs_once_and_shuts_out_the_versions_without_it(old, monkeypatch):
    earlier, segments = Library(old), set((old / "text").iterdir())
    later = Migration("later", "CREATE TABLE later AS SELECT 7", rebuilds_text=True)
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "MIGRATIONS", [*MIGRATIONS, later, Migration("broken", "SELECT error('no')")])
        with pytest.raises(Exception, match="no"):
            Library(old)
        migrations.MIGRATIONS.pop()
        assert catalog_rows(old, "FROM later") == [(7,)]
        assert not segments & set((old / "text").iterdir())
        assert results_of(old) == EXPECTED
    with pytest.raises(LibraryError, match="open it again"):
        earlier.search("cat")
    with pytest.raises(LibraryError, match="newer version"):
        Library(old)


def test_read_only_changes_nothing_and_names_a_command_that_works(old):
    before = {path: path.is_file() and path.read_bytes() for path in old.rglob("*")}
    with pytest.raises(ReadOnlyError) as refusal:
        Library(old, read_only=True)
    assert before == {path: path.is_file() and path.read_bytes() for path in old.rglob("*")}
    _, *arguments = shlex.split(re.search("`(.*)`", str(refusal.value))[1])
    subprocess.run([sys.executable, "-m", "fwt_search", *arguments], check=True, capture_output=True)
    assert Library(old, read_only=True).search("espr*").total == len(EXPECTED["searches"]["espr*"])


def test_no_upgrade_while_an_earlier_version_indexes(old):
    with Locks(old / "locks").indexing(), pytest.raises(LibraryBusyError):
        Library(old)
    assert json.loads((old / "library.json").read_bytes()) == {"format": 1}


@pytest.mark.skipif(sys.platform == "win32", reason="has no modes")
def test_a_library_is_private_until_its_owner_shares_it(old, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir(0o755)
    old.chmod(0o755)
    for path in (old, tmp_path / "empty", tmp_path / "new"):
        Library(path).close()
        assert path.stat().st_mode & 0o777 == 0o700
        path.chmod(0o750)
        with monkeypatch.context() as patch:
            patch.setattr(migrations, "MIGRATIONS", [*MIGRATIONS, Migration("later")])
            Library(path).close()
        assert path.stat().st_mode & 0o777 == 0o750
