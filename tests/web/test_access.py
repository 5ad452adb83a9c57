import os
import shutil

import pytest
import strips

from fwt_search.web.access import reading_token, token_of

posix = pytest.mark.skipif(os.name == "nt", reason="needs modes")
OWN = {"Origin": "http://127.0.0.1:8470"}
TEACH_REQUEST = {"word": "tiger", "not_photos": ["fwt:1"]}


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


@pytest.mark.parametrize("link", ["/", "/?token=wrong", "/?token=", "/?token=é"])
def test_nothing_is_answered_without_the_token(client_of, library, link):
    client = client_of(library, link)
    for path in (link, "/api/search", "/api/image?photo=fwt:1", "/static/main.js"):
        assert client.get(path).status_code == 403
    assert client.post("/api/teach", json=TEACH_REQUEST, headers=OWN).status_code == 403
    assert not client.cookies


def test_the_link_works_without_cookies_and_lets_later_bookmarks_work(client_of, library):
    client = client_of(library, "/")
    assert client.get("/api/search?token=secret").json()["total"] == 4
    welcome = client.get("/?token=secret&q=tiger", follow_redirects=False)
    assert welcome.status_code == 200
    assert {"HttpOnly", "Max-Age=34560000"} <= set(welcome.headers["set-cookie"].split("; "))
    assert client.get("/?q=river").status_code == client.get("/api/search").status_code == 200


@pytest.mark.parametrize("token", ["secret", reading_token("secret")])
def test_a_bearer_can_read_but_neither_teach_nor_get_the_cookie(client_of, library, token):
    client = client_of(library, "/")
    client.headers["Authorization"] = f"Bearer {token}"
    assert client.get("/api/search?q=tiger").json()["total"] == 3
    assert client.post("/api/teach", json=TEACH_REQUEST, headers=OWN).status_code == 403
    assert (client.get("/").status_code, len(client.cookies)) == (403, 0)
    assert client.get("/api/search", headers={"Authorization": f"Bearer {token}x"}).status_code == 401
    assert client_of(library, "/").get("/", params={"token": reading_token("secret")}).status_code == 403


@posix
def test_a_library_keeps_its_token_until_others_can_read_it(tmp_path):
    token, file = token_of(tmp_path), tmp_path / "gallery-token"
    assert (token_of(tmp_path), file.stat().st_mode & 0o777) == (token, 0o600)
    file.chmod(0o644)
    assert token != token_of(tmp_path) == file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600
    file.write_text("")
    assert len(token_of(tmp_path)) == 32


@posix
def test_a_library_that_cannot_keep_a_token_has_one_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FWT_SEARCH_CACHE", str(tmp_path / "cache"))
    for name in "ab":
        (tmp_path / name / "gallery-token").mkdir(parents=True)  # Unlike a mode, this stops root too.
    assert token_of(tmp_path / "a") == token_of(tmp_path / "a") != token_of(tmp_path / "b")
    assert [file.stat().st_mode & 0o777 for file in (tmp_path / "cache" / "galleries").iterdir()] == [0o600] * 2


def test_a_path_never_names_a_photo(client, photos, tmp_path):
    for path in (str(photos / "a.png"), strips.paint(tmp_path / "private.png"), "../private.png"):
        for name in (path, f"s{path}"):
            for question in ("image", "original", "photo", "region", "contributions"):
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
    assert client.get("/api/original", params={"photo": hit.id}).status_code == 404


def test_a_cached_thumbnail_goes_with_its_photo(client, library):
    [hit] = library.search("grass")
    assert client.get("/api/image", params={"photo": hit.id}).status_code == 200
    os.remove(hit.path)
    assert client.get("/api/image", params={"photo": hit.id}).status_code == 200
    library.index()
    assert client.get("/api/image", params={"photo": hit.id}).status_code == 404
