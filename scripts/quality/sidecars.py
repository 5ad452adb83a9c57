"""Print how many words `write-xmp` writes at each threshold, and how many are right.

    python -m scripts.quality.sidecars LIBRARY LABELS.csv

LIBRARY holds the labelled photos. Only the words that the labels use can be judged.
"""

import sys
from pathlib import Path

from fwt_search import Library
from fwt_search.library.library import snapshot_of
from scripts.common.photo_sets import PhotoSet


def main(path: str, labels: str) -> None:
    photos = PhotoSet.read(Path(labels))
    with Library(path, create=False) as library:
        with snapshot_of(library) as snapshot:
            lexicon = snapshot.lexicon
        rows = library.sql("SELECT path, word, probability FROM annotations")
    pairs = zip(photos.files, photos.keywords, strict=True)
    given = {(Path(file).name, lexicon.key(word)) for file, words in pairs for word in words}
    judged = {word for _, word in given}
    true = given | {(name, broad) for name, word in given for broad in lexicon.broader.get(word, ()) if broad in judged}
    print("| Threshold | Words a photo | Precision | Recall |\n| --- | --- | --- | --- |")
    for threshold in (0.5, 0.8, 0.85, 0.9):
        written = {(Path(row["path"]).name, row["word"]) for row in rows if row["probability"] >= threshold}
        right, claimed = len(written & true), sum(word in judged for _, word in written)
        figures = f"{len(written) / len(photos.files):.1f} | {right / claimed:.2f} | {right / len(true):.2f}"
        print(f"| {threshold} | {figures} |")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
