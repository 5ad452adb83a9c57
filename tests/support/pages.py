"""Steps and checks that the browser tests share."""

import re

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}


def search(page, text):
    page.locator("#query").fill(text)
    page.keyboard.press("Enter")


def expect_photos(page, *names):
    expect(page.locator(".tile")).to_have_count(len(names))
    for place, name in enumerate(names):
        expect(page.locator(f".tile[data-place='{place}'] a")).to_have_accessible_name(re.compile(f"^{name}"))


def tile(page, place):
    return page.locator(f".tile[data-place='{place}']")
