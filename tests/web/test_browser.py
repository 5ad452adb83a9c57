import re
import shutil

import pytest
import strips
from pages import expect, expect_photos, search
from PIL import Image

from fwt_search import Library

MARKUP = "<img src=x onerror=alert(1)>"


def test_search_exclude_open_and_teach_with_the_default_model(page, visit, real_library, tmp_path):
    with Library(shutil.copytree(real_library, tmp_path / "copy")) as library:
        visit(library)
        search(page, "person")
        expect(page.locator(".chip")).to_have_text("person")
        expect_photos(page, *strips.names(library.search("person")))
        search(page, "-astronaut")
        expect(page.locator("#left-out")).to_contain_text("with astronaut")
        expect(page.get_by_role("link", name="astronaut.png")).to_have_count(0)

        page.get_by_role("link", name="camera.png").click()
        expect(page.locator("#frame img").last).to_have_js_property("naturalWidth", 512)
        expect(page.locator(".account").first).to_contain_text(re.compile(r"pixels \d+%"))
        page.locator(".word").first.hover()
        expect(page.locator(".region-label")).to_have_text("person")
        page.locator("#panel").get_by_label("Word to teach").fill("Lav")
        page.keyboard.press("Enter")
        expect(page.locator("#toast")).to_contain_text("Learned")
        assert strips.names(library.search("Lav"))[0] == "camera"

        page.get_by_role("button", name="More like this").click()
        expect(page.locator(".chip img")).to_have_attribute("alt", "camera.png")
        expect(page.locator("#viewer")).to_be_hidden()


def test_a_sentence_is_one_chip_and_a_slip_is_offered_beside_the_hits(page, visit, real_library):
    with Library(real_library, read_only=True) as library:
        visit(library)
        search(page, "a cat looking at the camera -peple")
        expect(page.locator(".chip")).to_have_text(["a cat looking at the camera", re.compile("peple")])
        expect_photos(page, "chelsea")
        page.get_by_role("button", name="Did you mean").click()
        expect(page.locator(".chip").last).to_contain_text("people")


def test_chips_words_and_controls_are_in_the_history(page, visit, library):
    visit(library, "?q=tiger")
    page.get_by_label("Leave out river").click()
    expect_photos(page, "a", "c")
    page.get_by_label("Strictness").fill("80")
    expect_photos(page, "a")
    page.reload()
    expect(page.locator(".chip")).to_have_text(["tiger", "no river"])
    expect_photos(page, "a")
    page.go_back()
    page.get_by_role("button", name="no river").click()
    expect_photos(page, "b")
    page.get_by_label("Remove river").click()
    page.get_by_title("Only photos with grass").click()
    expect_photos(page, "a")
    page.go_back()
    expect_photos(page, "a", "b", "c")


def test_a_term_typed_while_another_is_on_its_way_joins_it(page, visit, library):
    visit(library)
    expect(page.locator("#count")).to_have_text("4 photos")
    page.route(re.compile(r"api/search\?q=tiger&"), lambda route: None)
    search(page, "tiger")
    search(page, "-river")
    expect(page.locator(".chip")).to_have_text(["tiger", "no river"])


def test_by_keyboard_alone(page, visit, library):
    visit(library)
    page.keyboard.type("tig")
    expect(page.get_by_role("option")).to_have_count(1)
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect_photos(page, "a", "b", "c")
    for key in ("ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#photo-name")).to_have_text("b.png")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#photo-name")).to_have_text("c.png")
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="c.png")).to_be_focused()
    page.keyboard.press(" ")
    expect(page.locator("#selected-count")).to_have_text("1 selected")
    for key in ("Escape", "/", "Backspace"):
        page.keyboard.press(key)
    expect(page.locator("#count")).to_have_text("4 photos")
    expect(page.locator("#selection")).to_be_hidden()


def test_the_arrow_keys_keep_their_place_when_the_library_changes(page, visit, library, photos):
    visit(library, "?q=tiger")
    expect_photos(page, "a", "b", "c")
    for key in ("ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    strips.paint(photos / "e.png", tiger=0.55)
    library.index()
    expect_photos(page, "a", "b", "c", "e")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("link", name="c.png")).to_be_focused()


def test_wrong_buttons_and_selection_teach_and_can_be_taken_back(page, visit, library):
    visit(library, "?q=tiger")
    page.get_by_role("link", name="a.png").click()
    wrong = page.get_by_label("Wrong: tiger")
    for pressed, total in (("true", 2), ("false", 3), ("true", 2)):
        wrong.click()
        expect(wrong).to_have_attribute("aria-pressed", pressed)
        assert library.search("tiger").total == total
    page.go_back()
    expect_photos(page, "b", "c")

    page.get_by_label("Select b.png").click()
    page.get_by_role("link", name="c.png").click()
    page.get_by_role("button", name="It’s not").click()
    expect(page.locator("#notice")).to_contain_text("No photo matches")
    page.get_by_role("button", name="Undo").click()
    expect_photos(page, "b", "c")


def test_each_dead_end_says_what_to_do(page, visit, tmp_path, photos):
    with Library(tmp_path / "empty", model=strips.StripModel()) as library:
        gallery = visit(library)
        expect(page.locator("#notice")).to_contain_text("fwt-search index FOLDER")
        library.index(photos)
        expect(page.locator("#count")).to_have_text("4 photos")

        search(page, "tigr")
        page.get_by_role("button", name="Search for tiger").click()
        expect_photos(page, "a", "b", "c")
        search(page, "(river")
        expect(page.locator("#notice")).to_contain_text("never closed")
        expect(page.get_by_role("combobox")).to_have_value("(river")
        search(page, "(river)")
        expect_photos(page, "b")

        gallery.stop()
        page.wait_for_event("requestfailed", lambda request: "api/state" in request.url)
        search(page, "grass")
        expect(page.locator("#notice")).to_contain_text("fwt-search serve")


def test_a_missing_file_keeps_its_place_and_says_what_to_do(page, visit, library, photos):
    (photos / "a.png").unlink()
    visit(library, "?q=grass")
    page.get_by_text("No picture of a.png").click()
    expect(page.locator("#frame")).to_contain_text("connect its drive")
    expect(page.locator("#frame img:visible")).to_have_count(0)


def test_names_and_captions_stay_text(page, visit, library):
    library.add(MARKUP, Image.new("RGB", (40, 30)), text=f"lion {MARKUP}", keywords=[MARKUP])
    visit(library)
    search(page, f'lion text:"{MARKUP}"')
    expect(page.locator(".chip").last).to_contain_text(MARKUP)
    page.locator(".tile a").click()
    for place in ("#photo-name", ".prose", "#panel dl"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    assert page.locator("img[src=x]").count() == 0


def test_the_grid_is_justified_endless_and_light_on_a_phone(page, visit, tmp_path):
    shapes = [(60, 40), (40, 60), (50, 50), (80, 45), (90, 30)]
    with Library(tmp_path / "many", model=strips.StripModel()) as library:
        library.add_many(
            (number, Image.new("L", shapes[number % 5], number), None, None, f"{2100 - number // 100}-01-01")
            for number in range(250)
        )
        page.set_viewport_size({"width": 390, "height": 700})
        visit(library)
        expect(page.locator("#grid h2").first).to_have_text("2100")
        tiles = page.locator(".tile").evaluate_all(
            "tiles => tiles.map(tile => [tile.firstChild.ariaLabel, tile.getBoundingClientRect().toJSON()])"
        )
        for name, box in tiles:
            width, height = shapes[int(name) % 5]
            assert box["width"] / box["height"] == pytest.approx(width / height, rel=0.02)
        edges = {box["top"]: box["right"] for _, box in tiles}
        assert len(edges) > 2
        assert set(edges.values()) == {page.evaluate("document.body.clientWidth")}
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

        scrolling = page.evaluate("setInterval(() => scrollTo(0, document.body.scrollHeight), 50)")
        expect(page.locator(".tile[data-place='249']")).to_be_in_viewport()
        page.evaluate("clearInterval", scrolling)
        assert page.locator(".tile").count() < 60

        page.locator(".tile[data-place='249'] a").click()
        page.go_back()
        search(page, "text:nothing")
        expect(page.locator("#notice")).to_be_visible()
        assert page.locator("#controls").bounding_box()["width"] <= page.locator("#summary").bounding_box()["width"]
        page.go_back()
        expect(page.locator(".tile[data-place='249']")).to_be_in_viewport()


def test_the_panel_says_where_a_date_came_from_and_invents_no_time(page, visit, library, photos):
    strips.paint(photos / "IMG-20190714-WA0003.png", lion=0.9)
    library.index()
    visit(library)
    search(page, "lion")
    expect_photos(page, "IMG")
    page.get_by_role("link", name="IMG-20190714").click()
    expect(page.locator("#panel header p")).to_have_text("July 14, 2019")
    expect(page.locator("#panel dl")).to_contain_text("Date fromfile name")
