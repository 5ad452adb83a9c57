"""What people come to the gallery for, and what it does when something goes away."""

import re
import threading
import zipfile

import pytest
import strips
from pages import PHONE, expect, expect_photos, search, tile
from PIL import Image

from fwt_search import Library


def expect_pictures(page, selector):
    expect(page.locator(f"{selector}.failed")).to_have_count(0)
    for image in page.locator(selector).all():
        expect(image).not_to_have_js_property("naturalWidth", 0)


def test_a_selection_outlasts_a_photo_and_a_reload_and_can_be_taken_away(page, visit, library, photos):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visit(library, "?q=tiger")
    page.get_by_label("Select a.png").click()
    page.get_by_role("link", name="b.png").hover()
    page.get_by_label("Open b.png").click()
    page.get_by_label("Select this photo").click()
    with page.expect_download() as download:
        page.locator("#panel").get_by_role("button", name="Download").click()
    assert (download.value.suggested_filename, download.value.path().read_bytes()) == (
        "b.png",
        (photos / "b.png").read_bytes(),
    )
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("photo="))
    page.reload()
    expect(page.locator("#selected-count")).to_have_text("2 selected")

    page.get_by_label("Copy paths").click()
    expect(page.locator("#toast")).to_have_text("Copied 2 paths.")
    assert page.evaluate("navigator.clipboard.readText()").split() == [
        str(photos / name) for name in ("a.png", "b.png")
    ]
    page.get_by_label("Select all 3").click()
    expect(page.locator("#selected-count")).to_have_text("3 selected")
    with page.expect_download() as download:
        page.locator("#download").click()
    assert zipfile.ZipFile(download.value.path()).namelist() == ["a.png", "b.png", "c.png"]

    page.get_by_label("Remove tiger").click()
    expect(page.locator("#count")).to_have_text("4 photos")
    search(page, "river")
    expect(word := page.locator("#selection-word")).to_have_value("river")
    word.click()
    page.keyboard.type("lion")
    expect(word).to_have_value("lion")


def test_filters_are_found_in_the_facets_the_box_the_details_and_the_help(page, visit, described):
    visit(described)
    page.get_by_role("button", name="Place", exact=True).click()
    page.get_by_title("Only photos with Lisbon").click()
    expect(page.locator("#count")).to_have_text("2 photos")
    page.locator("#query").press_sequentially("berg")
    page.get_by_role("option", name="Anna Berg").click()
    expect(page.locator(".chip")).to_have_text(["in Lisbon", "with Anna Berg"])
    expect(page.get_by_label("Strictness")).to_be_hidden()
    tile(page, 0).click()
    page.get_by_title("Search for Canon EOS 5D Mark II").click()
    expect(page.locator(".chip")).to_have_text(["taken with Canon EOS 5D Mark II"])
    page.get_by_role("button", name="Help").click()
    page.get_by_role("button", name="person:anna").click()
    expect(page.locator("#count")).to_have_text("2 photos")


def test_marks_are_listed_and_each_can_be_taken_back(page, visit, library, photos):
    library.teach("Rajah", photos / "b.png")
    visit(library, "?q=tiger -lion")
    tile(page, 0).click()
    page.get_by_label("Right: tiger").click()
    expect(page.locator(".account").first).to_have_text("You said that it is there")
    page.get_by_label("Right: tiger").click()
    expect(page.locator(".word").first).to_contain_text("90%Seen in it")
    page.get_by_title("Show where lion is").click()
    expect(page.locator(".region-label")).to_have_text("No lion is seen here")
    page.get_by_label("Wrong: tiger").click()
    expect(page.locator(".account").first).to_have_text("You said that it is not there")
    page.keyboard.press("Escape")
    expect_photos(page, "b", "c")

    page.get_by_role("button", name="Taught").click()
    page.get_by_label("Take back tiger on a.png").click()
    expect_photos(page, "a", "b", "c")
    page.get_by_label("Forget Rajah").click()
    page.get_by_label("Forget Rajah for good?").press("Enter")
    expect(page.locator("#sheet")).to_contain_text("Nothing yet")
    assert library.taught() == []


def test_the_first_run_shows_how_far_indexing_is(page, visit, tmp_path, photos, monkeypatch):
    monkeypatch.setattr("fwt_search.indexing.activity._SECONDS", -1)
    was_seen = threading.Event()
    with (
        Library(tmp_path / "new", model=strips.StripModel()) as library,
        Library(library.path, model=strips.StripModel(), progress=lambda x: x.total and was_seen.wait(60)) as other,
    ):
        visit(library)
        (indexer := threading.Thread(target=other.index, args=[photos])).start()
        try:
            expect(page.locator("#notice")).to_contain_text("0 of 4")
        finally:
            was_seen.set()
            indexer.join()
        expect(page.locator("#count")).to_have_text("4 photos")
        expect(page.locator("progress:visible")).to_have_count(0)


def test_a_photo_zooms_to_its_real_pixels_and_shows_no_other_photos_details(page, visit, library, photos):
    Image.new("RGB", (900, 4000), "white").save(photos / "screen 2020-01-02.png")
    library.index()
    visit(library)
    tile(page, 0).click()
    expect(page.locator("#panel dl")).to_contain_text("900 × 4000")
    page.locator("#frame").click()
    expect(page.locator("#frame img").last).to_have_js_property("naturalHeight", 4000)
    assert page.locator("#frame").bounding_box()["width"] == 900
    page.keyboard.press("Escape")
    page.route(re.compile("api/photo"), lambda route: None)
    page.get_by_label("Next photo").click()
    expect(page.locator("#photo-name")).not_to_contain_text("screen")
    expect(page.locator("#panel dl")).to_have_count(0)


def test_strictness_goes_by_steps_and_stays_out_of_the_start_page_and_the_history(page, visit, library):
    visit(library, "?q=river")
    search(page, "tiger")
    expect(page.locator(".chip")).to_have_count(2)
    box = page.get_by_label("Strictness").bounding_box()
    middle, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(middle, y)
    page.mouse.down()
    page.mouse.move(box["x"], y)
    expect_photos(page, "b", "c")
    page.mouse.move(middle, y)
    page.mouse.up()
    expect_photos(page, "b")
    page.go_back()
    expect(page.locator(".chip")).to_have_text(["river"])

    search(page, "grass")
    page.get_by_role("button", name="Be less strict").click()
    expect(page.get_by_label("Strictness")).to_have_value("40")
    page.get_by_label("Remove grass").click()
    expect(page.locator(".chip")).to_have_count(1)
    page.get_by_label("Remove river").click()
    expect(page).not_to_have_url(re.compile("strictness"))
    search(page, "lion")
    expect(page.locator("#notice")).to_be_visible()
    search(page, "grass")
    expect(page.locator(".chip")).to_have_text(["grass"])


def test_pictures_come_back_with_their_folder(page, visit, library, photos):
    away = photos.rename(photos.with_name("away"))
    visit(library)
    expect(page.locator("#status")).to_contain_text("connect its drive")
    tile(page, 0).click()
    expect(page.locator("#frame")).to_contain_text("connect its drive")
    away.rename(photos)
    expect_pictures(page, "#frame img")
    expect(page.locator("#frame .fault")).to_have_count(0)
    page.keyboard.press("Escape")
    expect_pictures(page, ".tile img")
    expect(page.locator("#status .trouble")).to_be_hidden()


@pytest.mark.parametrize("page", [{"color_scheme": "dark"}], indirect=True)
def test_the_focus_is_never_dropped_and_can_be_seen(page, visit, library, photos):
    for number in range(3):
        strips.paint(photos / f"walk{number}.png", hiking=0.9, child=0.8, glass=0.9 * (number > 0))
    library.index()
    visit(library)
    expect(page.locator("#facets li").first).to_be_visible()
    focused, stops = page.locator(":focus"), 0
    while not page.locator(".tile :focus").count():
        page.keyboard.press("Tab")
        stops += 1
        assert stops < 14
    page.get_by_role("button", name="Skip to the photos").press("Enter")
    expect(tile(page, 0).locator("a")).to_be_focused()

    for button, count in (("#topic-list [title^='hiking']", 3), ("[title='Only photos with glass']", 2)):
        page.locator(button).press("Enter")
        expect(page.locator("#count")).to_have_text(f"{count} photos")
        expect(tile(page, 0).locator("a")).to_be_focused()
    search(page, "lion")
    page.get_by_role("button", name="Start again").press("Enter")
    expect(tile(page, 0).locator("a")).to_be_focused()

    page.keyboard.press("Enter")
    assert page.evaluate("getComputedStyle(document.activeElement, '::after').boxShadow") != "none"
    page.get_by_label("Next photo").focus()
    for name in ("b.png", "c.png"):
        page.keyboard.press("Enter")
        expect(page.locator("#photo-name")).to_have_text(name)
    page.get_by_label("Wrong: tiger").press("Enter")
    expect(focused).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Search for tiger").press("Enter")
    expect_photos(page, "a", "b")
    expect(page.locator(".tile :focus")).to_have_count(1)

    page.locator("#query").press_sequentially("gra")
    expect(page.get_by_role("option")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("option")).to_have_css("background-color", "rgb(36, 51, 90)")


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_on_a_phone_targets_are_large_and_taps_lose_no_search(page, visit, library):
    small = """() => [...(document.querySelector("dialog[open]") ?? document).querySelectorAll("button, input, #home")]
        .filter(node => node.checkVisibility() && Math.min(node.offsetWidth, node.offsetHeight) < 44)
        .map(node => node.outerHTML)"""
    visit(library, "?q=tiger -lion")
    page.get_by_label("Select b.png").tap()
    expect(page.locator("#facets li").first).to_be_visible()
    assert page.evaluate(small) == []
    page.get_by_label("Open a.png").tap()
    page.get_by_title("Show where grass is").tap()
    expect(page.locator(".region-label")).to_have_text("grass")
    assert page.evaluate(small) == []
    assert {x.evaluate("x => x.autocapitalize") for x in page.get_by_label("Word to teach").all()} == {"none"}
    close = page.locator("#close").bounding_box()
    for _ in range(2):
        page.touchscreen.tap(close["x"] + 20, close["y"] + 20)
    expect(page.locator("#viewer")).to_be_hidden()
    page.reload()
    expect(page.locator(".chip")).to_have_text(["tiger", "no lion"])
