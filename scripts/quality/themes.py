"""How well a library's themes are named: python -m scripts.quality.themes LIBRARY LABELS.

LIBRARY holds the photos of the labels file, indexed without their text. A theme is judged if the first or else the
second word of its name is a label, or a broader word for some. Its share is that of its photos with such a label.
"""

import argparse
import os
from pathlib import Path
from statistics import mean

from fwt_search import Library
from fwt_search.web.cards import lexicon_of
from scripts.common.photo_sets import PhotoSet

FIRST = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--list", action="store_true", help="print each theme")
    arguments = parser.parse_args()
    photos = PhotoSet.read(arguments.labels)
    with Library(arguments.library, read_only=True) as library:
        lexicon, topics = lexicon_of(library), library.topics()
        members = [[hit.path for hit in library.search(f"topic:{topic.number}")] for topic in topics]
    shows = {
        os.path.realpath(file): {
            word for key in map(lexicon.key, labels) for word in (key, *lexicon.broader.get(key, ()))
        }
        for file, labels in zip(photos.files, photos.keywords, strict=True)
    }
    labelled, shares = set().union(*shows.values()), []
    for topic, paths in zip(topics, members, strict=True):
        name = next((word for word in list(topic.words)[:2] if word in labelled), None)
        right = [name in shows[path] for path in paths]
        if name:
            shares.append((mean(right), mean(right[:FIRST])))
        if arguments.list:
            print(
                f"{topic.photos:5}  {', '.join(list(topic.words)[:3]):50}", f"{name} {mean(right):.2f}" if name else ""
            )
    covered = len(set().union(*members)) / len(shows)
    print(f"{len(topics)} themes, the smallest of {topics[-1].photos}, hold {covered:.0%} of {len(shows):,} photos.")
    whole, first = map(mean, zip(*shares, strict=True))
    print(f"{len(shares)} can be judged: {whole:.2f} of a theme shows its name, and {first:.2f} of its first {FIRST}.")


if __name__ == "__main__":
    main()
