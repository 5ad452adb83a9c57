"""Draw the first ten hits of each query in a file, to be judged by eye.

python -m scripts.quality.typed_queries LIBRARY OUT_FOLDER [QUERIES]
"""

import io
import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

import fwt_search

HITS, QUERIES_A_SHEET = 10, 10
TILE, HEADING = (156, 117), 16


def sheet(library: fwt_search.Library, queries: list[str], first: int) -> Image.Image:
    image = Image.new("RGB", (TILE[0] * HITS, (TILE[1] + HEADING) * len(queries)), "white")
    for row, query in enumerate(queries):
        results, top = library.search(query, limit=HITS), row * (TILE[1] + HEADING)
        print(first + row, query, results.query, results.total, *results.notes, sep="\t")
        heading = f"{first + row}. {query} ({results.total})"
        ImageDraw.Draw(image).text((2, top), heading, "black", ImageFont.load_default(HEADING - 2))
        for column, hit in enumerate(results):
            tile = ImageOps.pad(Image.open(io.BytesIO(library.thumbnail(hit))), TILE, color="white")
            image.paste(tile, (column * TILE[0], top + HEADING))
    return image


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    file = Path(sys.argv[3] if sys.argv[3:] else Path(__file__).with_suffix(".txt"))
    lines = [line for line in file.read_text(encoding="utf-8").splitlines() if line and not line.startswith("#")]
    (folder := Path(sys.argv[2])).mkdir(parents=True, exist_ok=True)
    with fwt_search.Library(sys.argv[1], read_only=True) as opened:
        for start in range(0, len(lines), QUERIES_A_SHEET):
            sheet(opened, lines[start : start + QUERIES_A_SHEET], start + 1).save(folder / f"{start + 1:03}.png")
