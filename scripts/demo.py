"""Index the public-domain photos that scikit-image ships, and search them.

    python scripts/demo.py [QUERY...]

The copies are named by number, so that only the pixels can answer. Nothing is kept but the model.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import skimage.data

PHOTOS = (
    "astronaut.png",
    "brick.png",
    "camera.png",
    "chelsea.png",
    "coffee.png",
    "coins.png",
    "grass.png",
    "rocket.jpg",
)
QUERIES = ("animal", "person", "person -astronaut", "coffee OR rocket", '"a cup on a wooden table"')


def main(queries: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, options = Path(scratch, "photos"), ["--library", str(Path(scratch, "library"))]
        folder.mkdir()
        names = {f"{number}{Path(name).suffix}": name for number, name in enumerate(PHOTOS)}
        for copy, name in names.items():
            shutil.copyfile(Path(skimage.data.__file__).with_name(name), folder / copy)
        program = [sys.executable, "-m", "fwt_search"]
        if status := subprocess.call([*program, "index", str(folder), *options]):
            sys.exit(status)
        for query in queries:
            print(f"\n$ fwt-search search {query}", flush=True)
            found = subprocess.run(
                [*program, "search", query, *options], stdout=subprocess.PIPE, text=True, check=False
            )
            for path in found.stdout.splitlines():
                print(" ", names[Path(path).name], flush=True)


if __name__ == "__main__":
    main([" ".join(sys.argv[1:])] if sys.argv[1:] else list(QUERIES))
