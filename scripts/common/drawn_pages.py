"""Screens, pages and drawings for the distillation, since its photos have almost none."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fwt_search.models.builtin import builtin_entries

SIZES = ((360, 720), (720, 450), (480, 680), (500, 500))


def draw_pages(folder: Path, count: int) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    words, paths = [entry.word for entry in builtin_entries()], [folder / f"{n}.png" for n in range(count)]
    for number, path in enumerate(paths):
        _page(np.random.default_rng(number), words).save(path)
    return paths


def _page(chance: np.random.Generator, words: list[str]) -> Image.Image:
    def colour(least: int, most: int) -> tuple[int, ...]:
        return tuple(chance.integers(least, most, 3).tolist())

    paper, ink = (colour(235, 256), colour(0, 60))[:: chance.choice([1, 1, -1])]
    page = Image.new("RGB", SIZES[chance.integers(len(SIZES))], paper)
    pen, top, shape_share = ImageDraw.Draw(page), 20, chance.choice([0, 0.3, 0.8])
    while top < page.height - 40:
        height, left = int(chance.choice([14, 14, 18, 24, 40, 64])), int(chance.integers(10, page.width // 4))
        if chance.random() < shape_share:
            box = (left, top, chance.integers(left + 40, page.width), top + 2 * height)
            shape = (pen.rectangle, pen.ellipse)[chance.integers(2)]
            shape(box, colour(40, 256) if chance.random() < 0.6 else None, ink, 2)
        line = " ".join(chance.choice(words, chance.integers(1, 2 + 100 // height)))
        pen.text((left + 8, top + height // 4), line.capitalize(), ink, ImageFont.load_default(height))
        top += round(height * chance.uniform(1.4, 2.6))
    return page
