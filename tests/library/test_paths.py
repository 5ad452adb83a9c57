import errno
import os

import pytest

from fwt_index.storage.catalog import storage_errors
from fwt_search import Library, LibraryError


def test_a_path_that_duckdb_would_misread_is_refused(tmp_path):
    with pytest.raises(LibraryError, match=r"cannot hold \?"):
        Library(tmp_path / "what?")
    assert list(tmp_path.iterdir()) == []


def test_a_folder_named_workspace_is_no_full_disk(tmp_path):
    with pytest.raises(LibraryError, match="Permission denied"), storage_errors(tmp_path):
        raise PermissionError(errno.EACCES, "Permission denied", "/workspace/library")


def test_sql_takes_lists_of_names_that_are_not_utf8(library):
    name = os.fsdecode(b"caf\xe9")
    assert library.sql("SELECT unnest(?) AS name", [name]) == [{"name": name}]
