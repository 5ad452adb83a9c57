import os
import shutil
from ipaddress import ip_address

import pytest
import strips

from fwt_search.web.server import token_for

OWN = {"Origin": "http://127.0.0.1:8470"}
TEACH_REQUEST = {"word": "tiger", "not_photos": ["fwt:1"]}


@pytest.mark.parametrize("host", ["localhost:8470", "LOCALHOST", "[::1]:9000", "127.0.0.1:1"])
def test_loopback_names_are_answered_on_any_forwarded_port(client, host):
    assert client.get("/api/search", headers={"Host": host}).json()["total"] == 4


@pytest.mark.parametrize("host", ["other.example:8470", "localhost.other.example", "127.0.0.1.other.example", ""])
def test_other_hosts_get_nothing(client, host):
    for path in ("/", "/api/search", "/api/image?photo=fwt:1", "/static/main.js"):
        assert client.get(path, headers={"Host": host}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_teach(client, library, headers):
    assert client.get("/api/search", headers=headers).status_code == 403
    assert client.get("/api/image?photo=fwt:1", headers=headers).status_code == 403
    assert client.post("/api/teach", json=TEACH_REQUEST, headers=headers).status_code == 403
    assert library.search("tiger").total == 3
    assert client.post("/api/teach", json=TEACH_REQUEST, headers=OWN).status_code == 200
    assert library.search("tiger").total == 2


def test_a_link_may_lead_to_the_page_but_no_site_may_frame_it(client):
    page = client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]


def test_beyond_loopback_there_is_always_a_token():
    assert token_for(ip_address("127.0.0.1"), False) is token_for(ip_address("::1"), False) is None
    tokens = {token_for(ip_address(host), False) for host in ("0.0.0.0", "::", "192.0.2.1")}
    assert len(tokens | {token_for(ip_address("127.0.0.1"), True), None}) == 5


def test_a_token_is_needed_once_and_then_leaves_the_url(client_of, library):
    client = client_of(library, token="secret")
    for path in ("/", "/api/search", "/api/image?photo=fwt:1", "/?token=wrong", "/?token=", "/?token=é"):
        assert client.get(path).status_code == 403
    assert client.post("/api/teach", json=TEACH_REQUEST, headers=OWN).status_code == 403
    welcome = client.get("/?token=secret")
    assert (welcome.status_code, welcome.url.query) == (200, b"")
    assert "httponly" in welcome.history[0].headers["set-cookie"].lower()
    assert client.get("/api/search").json()["total"] == 4
    assert client.get("/api/search", headers={"Origin": "http://other.example"}).status_code == 403


def test_a_path_never_names_a_photo(client, photos, tmp_path):
    for path in (str(photos / "a.png"), strips.paint(tmp_path / "private.png"), "../private.png"):
        for name in (path, f"s{path}"):
            for question in ("image", "photo", "region", "contributions"):
                assert client.get(f"/api/{question}", params={"photo": name, "word": "tiger"}).status_code == 404
            assert client.post("/api/teach", json={"word": "x", "photos": [name]}, headers=OWN).status_code == 404
    assert client.get("/static/%2e%2e/app.py").status_code == 404


def test_likeness_reads_no_file_outside_the_library(client_of, real_library, sample_photos):
    from fwt_search import Library

    outside = sample_photos / "coins.png"
    with Library(real_library) as library:
        assert library.search(f'like:"{outside}"', threshold=0).total == 5
        for name in (outside, f"s{outside}"):
            assert client_of(library).get("/api/search", params={"q": f'like:"{name}"'}).status_code == 404


def test_another_picture_at_an_indexed_path_is_not_served(client, library, photos, tmp_path):
    [hit] = library.search("grass")
    shutil.copy(strips.paint(tmp_path / "private.png"), hit.path)
    for size in ("small", "large"):
        refused = client.get("/api/image", params={"photo": hit.id, "size": size})
        assert (refused.status_code, "changed" in refused.text) == (404, True)


def test_a_cached_thumbnail_goes_with_its_photo(client, library):
    [hit] = library.search("grass")
    assert client.get("/api/image", params={"photo": hit.id}).status_code == 200
    os.remove(hit.path)
    assert client.get("/api/image", params={"photo": hit.id}).status_code == 200
    library.index()
    assert client.get("/api/image", params={"photo": hit.id}).status_code == 404
