"""A dated library of several thousand photos."""

import re
import shutil
from datetime import datetime, timedelta
from urllib.parse import urlsplit

import pytest
import strips
from pages import PHONE, expect, tile
from PIL import Image

from fwt_search import Library
from fwt_search.web.cards import handle_of

COUNT = 3000
SHAPES = [(30, 20), (20, 30), (24, 24), (32, 18)]
BOXES = "tiles => tiles.map(tile => [+tile.dataset.place, tile.getBoundingClientRect().toJSON()])"


def taken(number):
    """The newest first. Every 300th has a month to itself."""
    return datetime(2024, 12, 30) - timedelta(days=1.5 * number + 70 * (number // 300 + (number - 1) // 300 + 1))


def first_of(year):
    return next(number for number in range(COUNT) if taken(number).year == year)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    with Library(tmp_path_factory.mktemp("large") / "library", model=strips.StripModel()) as library:
        colours = ((number % 100, number // 100, 0) for number in range(COUNT))
        library.add_many((n, Image.new("RGB", SHAPES[n % 4], x), None, None, taken(n)) for n, x in enumerate(colours))
        yield library


def scroll_to(page, y):
    """Returns the place of a photo near the top of the window, and how far down it is."""
    page.evaluate("y => new Promise(done => { addEventListener('scroll', done); scrollTo(0, y) })", y)
    return min((place, box["top"]) for place, box in page.locator(".tile").evaluate_all(BOXES) if box["top"] > 90)


def expect_at(page, place, top):
    expect(tile(page, place)).to_be_in_viewport()
    assert tile(page, place).bounding_box()["y"] == pytest.approx(top, abs=2)


def jump(page, year):
    page.get_by_label("Jump to a year").select_option(label=str(year))
    expect(tile(page, first_of(year))).to_be_in_viewport()


def test_the_years_can_be_jumped_through_and_the_place_is_kept(page, visit, large):
    visit(large)
    jump(page, 2017)
    with page.expect_response(re.compile("api/search")):
        earlier = scroll_to(page, 700)
    expect(page.locator("html")).not_to_have_js_property("scrollTop", 700)  # Earlier photos have come in above.
    expect_at(page, *earlier)
    expect(page.get_by_label("Jump to a year")).to_have_value(str(first_of(2018)))

    rows = {
        box["top"]: box["right"] for _, box in sorted(page.locator(".tile").evaluate_all(BOXES)) if box["top"] < 900
    }
    assert len({right for top, right in rows.items() if top > 0}) == 1
    page.reload()
    expect_at(page, *earlier)
    page.get_by_label("Help").click()
    page.get_by_role("button", name="cat or dog").click()
    expect(page.locator("#notice")).to_be_visible()
    page.go_back()
    expect_at(page, *earlier)

    page.keyboard.press("Home")
    page.get_by_role("button", name="Oldest").click()
    expect(tile(page, 0).locator("a")).to_have_accessible_name(str(COUNT - 1))
    later = scroll_to(page, 1500)
    page.go_back()
    expect(tile(page, 0).locator("a")).to_have_accessible_name("0")
    page.go_forward()
    expect(tile(page, later[0]).locator("a")).to_have_accessible_name(str(COUNT - 1 - later[0]))
    expect_at(page, *later)


def test_a_month_of_one_photo_shares_its_row(page, visit, large):
    visit(large, f"?photo={handle_of(900)}")
    for key, name in (("ArrowLeft", "899"), ("ArrowRight", "900")):
        expect(page.get_by_label("Previous photo")).to_be_visible()
        page.keyboard.press(key)
        expect(page.locator("#photo-name")).to_have_text(name)
    page.keyboard.press("Escape")
    expect(tile(page, 900)).to_be_in_viewport()
    expect(page.locator("#grid h2", has_text=f"{taken(900):%b %Y}")).to_be_visible()
    boxes = dict(page.locator(".tile").evaluate_all(BOXES))
    assert sum(box["top"] == boxes[900]["top"] for box in boxes.values()) > 2


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_turning_a_phone_keeps_the_place(page, visit, large):
    visit(large)
    jump(page, 2019)
    for width, height in ((780, 390), (390, 780)):
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        expect(tile(page, first_of(2019))).to_be_in_viewport()


def test_the_page_says_that_the_server_has_gone_and_goes_on_when_it_is_back(page, visit, serve, large):
    gallery = visit(large)
    expect(page.get_by_label("Jump to a year")).to_be_visible()
    gallery.stop()
    expect(page.locator("#status")).to_contain_text("not answering")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(page.locator(".tile img.failed").first).to_be_attached()
    serve(large, urlsplit(gallery.url).port)
    expect(page.locator("#status .trouble")).to_be_hidden()
    expect(page.locator(".tile img.failed")).to_have_count(0)
    expect(tile(page, 120)).to_be_in_viewport()


def test_firefox_searches_jumps_and_zooms(serve, large, monkeypatch):
    firefox, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (firefox and driver):
        pytest.skip("needs Firefox and geckodriver")
    from selenium import webdriver
    from selenium.webdriver.support.ui import Select, WebDriverWait

    monkeypatch.setenv("no_proxy", "localhost,127.0.0.1")
    options = webdriver.FirefoxOptions()
    options.binary_location = firefox
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)  # So it reaches nothing but our address.
    options.set_preference("network.proxy.type", 0)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:

        def find(selector):
            return WebDriverWait(browser, 30).until(lambda _: browser.find_element("css selector", selector))

        browser.get(serve(large).url)
        find("#query").send_keys("before 2022", webdriver.Keys.ENTER)
        assert find(".chip").text == "before 2022"
        Select(find("#years:not([hidden])")).select_by_visible_text("2018")
        find(f".tile a[aria-label='{first_of(2018)}']").click()
        find("#panel dl")
        fitted = find("#frame").size["width"]
        find("#zoom").click()
        assert find("#frame").size["width"] == pytest.approx(2 * fitted, abs=2)
        browser.back()
        assert find(".tile :focus").accessible_name == str(first_of(2018))
