import pytest
import strips
from pages import expect, tile
from PIL import Image, ImageDraw, ImageFont

from fwt_search import Library


def test_what_matched_is_marked_and_all_the_writing_can_be_copied(page, visit, tmp_path):
    lines = ["Booking <b>confirmed</b>", "Hotel Velmouth"]
    picture = Image.new("RGB", (340, 200), "white")
    for row, line in enumerate(lines):
        ImageDraw.Draw(picture).text((15, 30 + 100 * row), line, "black", ImageFont.load_default(24))
    (tmp_path / "pictures").mkdir()
    picture.save(tmp_path / "pictures" / "booking.png")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    with Library(tmp_path / "written", model=strips.StripModel()) as library:
        library.index(tmp_path / "pictures", ocr=True)
        visit(library, "?q=written:velmouth")
        expect(page.locator(".chip")).to_have_text(["written “velmouth”"])
        expect(page.get_by_label("Strictness")).to_be_hidden()
        tile(page, 0).click()
        expect(page.locator("#panel .account")).to_have_text("Written in it")
        expect(page.locator("#panel mark")).to_have_text([lines[1]])
        mark, frame = (page.locator(x).bounding_box() for x in ("#frame .written", "#frame"))
        assert (mark["y"] + mark["height"] / 2 - frame["y"]) / frame["height"] == pytest.approx(0.73, abs=0.05)
        page.get_by_role("button", name="Copy the writing").click()
        expect(page.locator("#toast")).to_have_text("Copied the writing.")
        assert page.evaluate("navigator.clipboard.readText()").splitlines() == lines
