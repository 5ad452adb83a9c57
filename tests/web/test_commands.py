import base64
import io
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys

import httpx2
import pytest
import strips
from click.testing import CliRunner
from lxml import html
from PIL import Image

from fwt_search import InputError, Library
from fwt_search.cli.app import app
from fwt_search.web.contact_sheet import write_contact_sheet

MARKUP = '"><script>alert(1)</script>'


@pytest.fixture
def invoke(library, tmp_path):
    def invoke(*arguments):
        environment = {"FWT_SEARCH_LIBRARY": str(library.path), "FWT_SEARCH_CACHE": str(tmp_path / "cache")}
        return CliRunner().invoke(app, list(map(str, arguments)), env=environment, catch_exceptions=False)

    return invoke


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_serve_prints_a_link_that_works_and_stops_on_ctrl_c(library, tmp_path):
    command = [sys.executable, strips.__file__, "serve", "--port", "0", "--json"]
    environment = os.environ | {"FWT_SEARCH_LIBRARY": str(library.path), "FWT_SEARCH_CACHE": str(tmp_path / "cache")}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        try:
            printed = json.loads(server.stdout.readline())
            base, token = printed["url"].split("?")
            assert base.startswith("http://127.0.0.1:")
            with httpx2.Client(base_url=base, follow_redirects=True, trust_env=False, timeout=60) as client:
                assert client.get("api/search").status_code == 403
                assert client.get("api/search", headers={"Authorization": f"Bearer {printed['token']}"}).is_success
                client.get(f"?{token}")
                assert client.get("api/search?q=tiger").json()["total"] == 3
            server.send_signal(signal.SIGINT)
            output, errors = server.communicate(timeout=60)
        finally:
            server.kill()
    assert (server.returncode, output, len(errors.strip().splitlines())) == (130, b"", 1)


def test_serve_without_a_library_says_how_to_fill_it(start, tmp_path):
    library = tmp_path / "a new one"
    server = start("serve", "--port", "0", "--library", str(library), env={"FWT_SEARCH_CACHE": str(tmp_path / "cache")})
    state = httpx2.get(
        server.stdout.readline().decode().strip().replace("?", "api/state?"), trust_env=False, timeout=60
    )
    assert shlex.split(state.json()["index_command"]) == ["fwt-search", "index", "--library", str(library), "FOLDER"]


def test_serve_names_a_taken_port_and_a_bad_host(invoke):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="cannot listen"):
        invoke("serve", "--port", taken.getsockname()[1])
    with pytest.raises(InputError, match="IP address"):
        invoke("serve", "--host", "")


def test_a_contact_sheet_holds_its_pictures_and_only_text(invoke, library, photos, tmp_path):
    library.add(MARKUP, Image.new("RGB", (40, 30)), keywords=["tiger"])
    (photos / "c.png").unlink()
    result = invoke("search", "tiger", "-river", f'-text:"{MARKUP[1:]} x"', "--html", tmp_path / "sheet.html")
    assert result.stdout == ""
    text = (tmp_path / "sheet.html").read_text("utf-8")
    sheet = html.fromstring(text)
    assert [caption.split(" · ")[1] for caption in sheet.xpath("//figcaption/text()")] == [MARKUP, "a.png", "c.png"]
    pictures = [base64.b64decode(link.removeprefix("data:image/jpeg;base64,")) for *_, link, _ in sheet.iterlinks()]
    assert [Image.open(io.BytesIO(jpeg)).size for jpeg in pictures] == [(40, 30), (strips.WIDTH, 1)]
    assert not sheet.xpath("//script")
    assert str(photos) not in text


def test_a_contact_sheet_says_when_it_is_only_a_part(invoke, tmp_path):
    invoke("search", "tiger", "--limit", 1, "--offset", 1, "--html", tmp_path / "sheet.html")
    assert "3 photos, of which these are 2 to 2" in (tmp_path / "sheet.html").read_text("utf-8")


def test_a_contact_sheet_that_cannot_be_written_changes_nothing(invoke, photos):
    before = {path: path.read_bytes() for path in photos.iterdir()}
    for arguments in ([photos / "a.png"], [photos / "missing" / "x.html"], [photos / "x.html", "--json"]):
        with pytest.raises(InputError):
            invoke("search", "tiger", "--html", *arguments)
    assert {path: path.read_bytes() for path in photos.iterdir()} == before


def test_a_contact_sheet_names_no_folder(real_library, sample_photos, tmp_path):
    (folder := tmp_path / "Secret Divorce").mkdir()
    outside = shutil.copy(sample_photos / "coins.png", folder)
    with Library(shutil.copytree(real_library, tmp_path / "library")) as library:
        library.add("C:\\Secret\\upload.png", Image.new("RGB", (40, 30)), keywords=["coin"])
        query = f'(like:"{outside}" OR keyword:coin OR text:"{folder}/x") -folder:"{folder}" -folder:Divorce'
        write_contact_sheet(library, library.search(query), tmp_path / "sheet.html")
    shown = " ".join(html.parse(tmp_path / "sheet.html").xpath("//text()"))
    assert "like:coins.png" in shown and "upload.png" in shown
    assert not re.search(f"Secret|Divorce|{tmp_path.name}", shown, re.IGNORECASE)
