import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fwt_search.base.errors import InputError
from fwt_search.photos.tables import read_table


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def read(folder, content, required=("file", "keywords"), optional=("text",)):
    (folder / "table.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(folder / "table.csv", required, optional)


cells = st.text("ab é,;\"'\t\n", max_size=10).map(str.strip)


@given(
    st.lists(st.tuples(cells, cells), max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([[], [["My photos, 2024"], []]]),
)
def test_what_a_spreadsheet_saves_is_read_back(folder, rows, delimiter, encoding, quoting, title):
    stream = io.StringIO()
    table = [
        *title,
        ["Text", "File", "Notes", "KEYWORDS"],
        *([text, "a.jpg", "", words] for text, words in rows),
        [""] * 4,
    ]
    csv.writer(stream, delimiter=delimiter, quoting=quoting).writerows(table)
    found = read(folder, stream.getvalue().encode(encoding))
    assert [(row.values["text"], row.values["keywords"]) for row in found] == rows


@pytest.mark.parametrize("word", ["café", "niño", "£5 naïve", "Anna’s"])
def test_windows_1252(folder, word):
    assert read(folder, f"file,keywords\r\na.jpg,{word}\r\n".encode("cp1252"))[0].values["keywords"] == word


def test_lines_paths_and_absent_columns(folder):
    rows = read(folder, 'sep=,\rfile, keywords\r\r..\\up\\a.jpg,"two\rlines"\rfile,keywords\r/b.jpg\r')
    assert [(row.line, row.file) for row in rows] == [(4, str(folder.parent / "up" / "a.jpg")), (7, "/b.jpg")]
    assert rows[1].values == {"file": "/b.jpg", "keywords": "", "text": ""}


def test_bare_delimiters_in_an_only_column(folder):
    assert read(folder, "file;keywords\na.jpg;dog;grass\n")[0].values["keywords"] == "dog;grass"
    assert read(folder, "file,text\na.jpg,A\xa0dog, running\n", ["file", "text"])[0].values["text"] == "A dog, running"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("name,tags\na.jpg,dog\n", "columns 'file' and 'keywords', but it starts with 'name,tags'"),
        ("file,keywords,Keywords\n", "exactly one column named 'keywords'"),
        ("file;keywords;text\na.jpg;dog;grass;A dog\n", "line 2: 4 cells under 3 columns"),
        ("file,keywords\na.jpg,dog,grass\n", "line 2: 3 cells under 2 columns"),
        ('file,keywords\na.jpg,"dog\nb.jpg,cat\n', "line 2: unexpected end of data"),
        ("file,keywords\n,dog\n", "line 2: the 'file' column is empty"),
        (bytes(range(256)), "not a text file"),
    ],
)
def test_a_mistake_is_one_line_that_names_it(folder, content, cause):
    with pytest.raises(InputError, match=rf"\A.*table\.csv: .*{cause}.*\Z"):
        read(folder, content)


def test_missing_files_and_workbooks(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "labels.xlsx", ["file"])
    (tmp_path / "labels.xlsx").write_bytes(b"PK\3\4" + bytes(100))
    with pytest.raises(InputError, match="save this workbook as CSV"):
        read_table(tmp_path / "labels.xlsx", ["file"])


def test_a_table_copied_from_a_chat_or_a_terminal(folder):
    (row,) = read(folder, b"```csv\nfile,keywords\na.jpg,\x1b[32mdog\x1b[0m\n```\n")
    assert row.values["keywords"] == "dog"
