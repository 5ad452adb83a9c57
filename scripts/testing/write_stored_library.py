"""Write a small library of the present format, and what it says, to tests/stored/libraries.

    python -m scripts.testing.write_stored_library

Run it once for each new format, and keep the older files. The photos are scikit-image's public-domain and CC0 ones.
"""

import json
import runpy
import shutil
import tempfile
from datetime import datetime
from pathlib import Path

import skimage.data

from fwt_index.storage.layout import FORMAT
from fwt_search import Library

SAMPLES = Path(skimage.data.__file__).parent
FILES = {"chelsea.png": "1.png", "camera.png": "Průhonice 2.png", "rocket.jpg": "trips/3.jpg", "coffee.png": "4.png"}


def main() -> None:
    stored = runpy.run_path(str(Path(__file__).parents[2] / "tests" / "support" / "stored_library.py"))
    with tempfile.TemporaryDirectory() as scratch:
        photos, path = Path(scratch, "photos"), Path(scratch, "library")
        (photos / "trips").mkdir(parents=True)
        for sample, name in FILES.items():
            shutil.copyfile(SAMPLES / sample, photos / name)
        (photos / "4.txt").write_text("A morning espresso, with no cat")
        with Library(path) as library:
            library.index(photos)
            library.add(7, skimage.data.astronaut(), keywords=["NASA"], taken=datetime(2019, 7, 20))
            library.teach("Smudge", [photos / "1.png"], not_photos=[photos / "4.png"])
        target = stored["FOLDER"] / f"format-{FORMAT}"
        shutil.make_archive(str(target), "zip", path)
        target.with_suffix(".json").write_text(json.dumps(stored["results_of"](path)) + "\n")


if __name__ == "__main__":
    main()
