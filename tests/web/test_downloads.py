import io
import os
import zipfile
from pathlib import Path

import pytest
import strips
from PIL import Image

from fwt_search.web.cards import handle_of
from fwt_search.web.downloads import Downloads

OWN = {"Origin": "http://127.0.0.1:8470"}


def zip_of(client, hits):
    offer = client.post("/api/files", json={"photos": [handle_of(hit.id) for hit in hits]}, headers=OWN).json()
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"/{offer['zip']}").content))
    return offer, {name: archive.read(name) for name in archive.namelist()}


def test_a_zip_holds_what_copying_would_write(client_of, described, tmp_path):
    hits = described.search()
    offer, files = zip_of(client_of(described), hits)
    hits.copy_to(tmp_path / "copied")
    assert files == {path.name: path.read_bytes() for path in (tmp_path / "copied").iterdir()}
    assert (len(files), offer["paths"]) == (7, [hit.path for hit in hits])


def test_a_zip_names_what_it_lacks_and_holds_no_other_picture(client, library, photos):
    library.add("upload", Image.new("RGB", (40, 30)))
    (photos / "a.png").unlink()
    strips.paint(photos / "b.png", salt="private")
    os.utime(photos / "c.png", (0, 0))  # Before the first date that a zip can hold.
    _, files = zip_of(client, library.search())
    lacking = files.pop("Not included.txt").decode()
    assert files.keys() == {"c.png", "d.png"}
    assert all(name in lacking for name in ("a.png", "b.png", "upload"))
    assert client.get("/api/zip?ticket=old").status_code == 404


def test_a_zip_is_sent_while_it_is_made(library, photos):
    with (photos / "a.txt").open("wb") as sidecar:
        sidecar.truncate(20 << 20)
    downloads = Downloads(library)
    ticket = downloads.offer([hit.id for hit in library.search()])["zip"].partition("=")[2]
    sizes = list(map(len, downloads.zip(ticket)))
    assert sum(sizes) > 20 << 20 and max(sizes) < 2 << 20


@pytest.mark.parametrize("name", ["Straße “1”.png", os.fsdecode(b"caf\xe9.png"), 'a";b.png'])
def test_an_original_comes_as_it_is_under_any_name(client, library, photos, name):
    try:
        path = Path(strips.paint(photos / name, lion=0.9))
    except (OSError, UnicodeError):
        pytest.skip("this file system has no such names")
    library.index()
    hits = library.search("lion")
    answer = client.get("/api/original", params={"photo": hits[0].id})
    assert answer.headers["content-disposition"].startswith("attachment")
    assert [answer.content] == [path.read_bytes()] == list(zip_of(client, hits)[1].values())
