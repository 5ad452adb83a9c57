"""Screenshots and pages with known words, for `quality/writing.py`."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from fwt_search.photos.tables import read_table

ACCENTS = "crème brûlée élève garçon größer Mädchen mañana coração São żółty příliš Ørsted İzmir déjà München"
CHINESE = "会议 时间 明天 下午 地点 北京 大学 图书馆 发票 金额 快递 已经 送达 密码 天气 预报 火车 车站 出口"
JAPANESE = "東京 天気 ありがとう ございます 予約 確認 ホテル 新幹線 メニュー 領収書 パスワード きょう 会議室"


class Pages:
    def __init__(self, data: Path, cjk_font: Path | None) -> None:
        captions = " ".join(row.values["text"] for row in read_table(data / "coco" / "text.csv", ("file", "text")))
        self._english = sorted(set(re.findall(r"\b[a-z]{2,}\b", captions)))
        self._photos = sorted((data / "ade20k" / "images").iterdir())
        self._cjk_font = cjk_font
        self._random = random.Random(0)
        self._said: list[str] = []

    def all(self) -> Iterator[tuple[str, Image.Image, list[str]]]:
        """Each with its kind and its words."""
        kinds = {
            "Screenshots": [self._screen, self._chat, lambda: self._screen((1920, 1080), 15, 8)],
            "Dark mode": [lambda: self._screen(dark=True), lambda: self._chat(dark=True)],
            "Long screenshots": [lambda: self._screen((1080, 9000), 40, 40)],
            "Pages": [self._page, lambda: self._page(rows=4)],
            "Small print, 6 points": [lambda: self._page((2480, 3508), 25, 10)],
            "Turned pages": [lambda angle=angle: _turned(self._page(), angle) for angle in (90, 180, 270, 8)],
            "Receipts and captions on photos": [self._receipt, self._receipt, self._caption, self._caption],
            "Accents": [lambda: self._screen(words=ACCENTS.split())],
        }
        if self._cjk_font:
            kinds["Chinese"] = [lambda: self._screen(words=CHINESE.split(), unspaced=True)]
            kinds["Japanese"] = [lambda: self._screen(words=JAPANESE.split(), unspaced=True, dark=True)]
        for kind, makers in kinds.items():
            for make in makers:
                self._said = []
                yield kind, make(), self._said

    def _line(self, picture, place, width, font, ink, words=None, space=" ") -> None:
        line: list[str] = []
        while font.getlength(space.join([*line, word := self._random.choice(words or self._english)])) < width:
            line.append(word)
        ImageDraw.Draw(picture).text(place, space.join(line), ink, font)
        self._said += line

    def _screen(self, size=(1080, 2340), height=42, rows=12, *, dark=False, words=None, unspaced=False):
        picture = Image.new("RGB", size, "#121212" if dark else "white")
        ImageDraw.Draw(picture).rectangle((0, 0, size[0], 4 * height), "#1a5fb4")
        font = ImageFont.truetype(self._cjk_font if unspaced else "DejaVuSans.ttf", height)
        for row in range(rows):
            top, width = 6 * height + row * (size[1] - 8 * height) // rows, self._random.uniform(0.4, 0.9) * size[0]
            self._line(picture, (50, top), width, font, "#ddd" if dark else "#222", words, "" if unspaced else " ")
        return picture

    def _chat(self, *, dark=False):
        picture = Image.new("RGB", (1170, 2532), "#0b141a" if dark else "#efeae2")
        for row in range(9):
            left, top = (40, 330)[is_own := self._random.random() < 0.5], 260 + 230 * row
            colour = (("white", "#d9fdd3"), ("#202c33", "#005c4b"))[dark][is_own]
            ImageDraw.Draw(picture).rounded_rectangle((left, top, left + 800, top + 130), 30, colour)
            font = ImageFont.truetype("LiberationSans-Regular.ttf", 46)
            self._line(picture, (left + 30, top + 38), 740, font, "#eee" if dark else "#111")
        return picture

    def _page(self, size=(1240, 1754), height=23, rows=14):
        picture, font = Image.new("RGB", size, "#faf9f4"), ImageFont.truetype("LiberationSerif-Regular.ttf", height)
        for row in range(rows):
            self._line(picture, (size[0] // 10, size[1] // 10 + row * 1.4 * height), 0.8 * size[0], font, "#222")
        return picture.filter(ImageFilter.GaussianBlur(0.6))

    def _photo(self):
        return Image.open(self._random.choice(self._photos)).convert("RGB").resize((1600, 1200))

    def _receipt(self):
        slip, font = Image.new("RGBA", (460, 800), "#eeeae0"), ImageFont.truetype("DejaVuSansMono.ttf", 24)
        for row in range(12):
            self._line(slip, (25, 50 + 58 * row), 300, font, "#444")
            ImageDraw.Draw(slip).text((360, 50 + 58 * row), f"{self._random.uniform(1, 40):.2f}", "#444", font)
        picture, slip = self._photo(), slip.rotate(self._random.uniform(-15, 15), Image.Resampling.BICUBIC, True)
        picture.paste(slip, (500, 150), slip)
        return picture

    def _caption(self):
        picture = self._photo()
        ImageDraw.Draw(picture).rectangle((0, 950, 1600, 1050), "#222")
        self._line(picture, (200, 968), 1200, ImageFont.truetype("DejaVuSans-Bold.ttf", 54), "white")
        return picture


def _turned(page: Image.Image, angle: float) -> Image.Image:
    return page.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="#faf9f4")
