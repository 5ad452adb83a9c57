import io
import re

import numpy as np
import pytest
import strips
from clips import bars, shots, write_clip
from pages import expect, search, tile
from PIL import Image

from fwt_search import Library
from fwt_search.web.contact_sheet import write_contact_sheet

TIGER, RIVER, BOTH = bars(tiger=0.9), bars(river=0.9), bars(tiger=0.8, river=0.8)


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    frames = shots((20, TIGER), (20, RIVER), (20, BOTH), rate=2)
    write_clip(folder / "clips" / "trip.webm", frames, codec="libvpx-vp9", rate=2, group=4)
    write_clip(folder / "clips" / "old.avi", shots((4, TIGER), (4, bars(lion=0.9))), codec="mpeg4")
    first, second = (Image.fromarray(np.array(x)) for x in (bars(dog=0.9), bars(grass=0.9)))
    first.save(folder / "clips" / "scan.tif", append_images=[second])
    with Library(folder / "library", model=strips.StripModel()) as library:
        library.index(folder / "clips")
        yield library


def test_the_calls_give_a_moment_its_picture_and_parts_of_the_file(client_of, films):
    client = client_of(films)
    [hit] = client.get("/api/search", params={"q": "river"}).json()["photos"]
    assert (hit["duration"], hit["time"], hit["frame"]) == (60, 20, 1)
    asked = {"photo": hit["id"]}
    for frame, expected in enumerate((TIGER, RIVER, BOTH)):
        jpeg = client.get("/api/image", params=asked | {"frame": frame}).content
        assert np.abs(np.asarray(Image.open(io.BytesIO(jpeg)), int) - expected).mean() < 3
    for query, marked in {"river": [20, 40], "tiger AND river": [40], "is:video": [], "text:trip": [], "": []}.items():
        frames = client.get("/api/photo", params=asked | {"q": query}).json()["frames"]
        assert [one["time"] for one in frames if one["matched"]] == marked, query
    assert client.get("/api/region", params=asked | {"word": "river"}).json()["frame"] == 1
    part = client.get("/api/video", params=asked, headers={"Range": "bytes=1-3"})
    assert (part.status_code, part.content, part.headers["content-type"]) == (206, b"\x45\xdf\xa3", "video/webm")
    assert client.get("/api/video", params={"photo": films.search("dog")[0].id}).status_code == 400


def test_a_contact_sheet_names_the_moment(films, tmp_path):
    write_contact_sheet(films, films.search("river"), tmp_path / "sheet.html")
    assert "trip.webm · at 0:20" in (tmp_path / "sheet.html").read_text()


def test_a_video_plays_from_its_moment_or_shows_its_frames(page, visit, films):
    def expect_playing(start):
        playing = f"(x) => !x.paused && x.videoWidth > 0 && x.currentTime > {start} && x.currentTime < {start + 15}"
        for _ in range(300):
            if page.locator("video").evaluate(playing):
                return
            page.wait_for_timeout(100)
        pytest.fail("it is not playing")

    visit(films, "?q=river")
    expect(tile(page, 0).locator(".length")).to_have_text("0:20 / 1:00")
    expect(tile(page, 0).locator("img")).to_have_attribute("src", re.compile("frame=1"))
    tile(page, 0).click()
    expect_playing(20)
    expect(page.locator("#moments .matched")).to_have_text(["0:20", "0:40"])
    page.get_by_role("button", name="0:40, a match").click()
    expect_playing(40)
    page.reload()
    expect_playing(20)
    page.get_by_role("button", name="Close").click()
    expect(page.locator("video")).to_have_count(0)

    page.get_by_role("button", name="Clear the search").click()
    search(page, "lion")
    page.get_by_role("link", name="old.avi, a video of 0:08, at 0:04").click()
    expect(page.locator(".unplayable")).to_contain_text("cannot play")
    expect(page.locator("#frame img").last).to_have_attribute("src", re.compile("frame=1&size=large"))
    page.get_by_role("button", name="0:00").click()
    expect(page.locator("#frame img").last).to_have_attribute("src", re.compile("frame=0&size=large"))
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download the video").click()
    assert saved.value.suggested_filename == "old.avi"


def test_the_pages_of_a_file_can_be_turned(page, visit, films):
    visit(films, "?q=grass")
    tile(page, 0).click()
    expect(page.locator("#moments .matched")).to_have_text("Page 2")
    page.get_by_role("button", name="Page 1").click()
    expect(page.locator("#frame img").last).not_to_have_attribute("src", re.compile("frame=1"))
