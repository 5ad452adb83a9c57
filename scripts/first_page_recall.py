"""How much of a phrase's exact first page the shortlist finds: python scripts/first_page_recall.py DATA.

The photos are real and distinct, and the shortlist is the same share of them as in a large library. That is harsh: the
best 20 of 6,000 photos lie much deeper in the ranking than the best 20 of a million. The share was chosen on other
phrases than these.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from fwt_index.ids import key_of
from fwt_index.query import shortlist
from fwt_index.records import Record
from fwt_index.storage.store import Store
from fwt_search import Library, Term
from fwt_search.indexing.jobs import annotate
from fwt_search.library_model import LibraryModel
from fwt_search.models.model import Model
from fwt_search.photos.read import read_photo
from fwt_search.photos.walk import photo_file
from fwt_search.training.feature_cache import FeatureCache
from markdown_tables import print_header, print_row
from photo_sets import PhotoSet

LABELS = ("ade20k/labels.csv", "coco/labels.csv", "corel5k/train.csv", "corel5k/test.csv")
SMALL_THINGS = """
    a bedside alarm clock, a small mirror, a candle on a table, a black remote control, a drawer knob, a wall lamp, a
    smoke detector on the ceiling, a bar of soap, a wicker basket, a silver kettle, a blue towel, a pair of shoes, a
    red umbrella, a parked bicycle, a small window, a satellite dish on a house, a park bench in the distance, a white
    van, a tiny sail on the horizon, a man's wristwatch, a pair of dark sunglasses, a black backpack, a silver fork, a
    wine glass on a table, a paper napkin, a small rug, an exit sign, a metal railing, an insect on a leaf, a flock of
    birds far away
"""
SCENES = """
    a foggy forest, a crowded market, an empty classroom, a hotel bedroom, a narrow alley, a field of tulips, a
    harbour at dusk, a frozen lake, a desert road, a cathedral interior, a city skyline at night, a rocky coast, a
    tidy kitchen, a thatched village, a garden pond, a steam train, a herd of zebras, a bear catching fish, a boy
    playing baseball, a family at dinner, a skier on a slope, a fox in the snow, dancers in costume, a deer among
    trees, a plane on a runway, a dog catching a frisbee, a woman cooking, an owl on a branch, a bright living room,
    cars in a traffic jam
"""
PAGE = 20


def build(folder: Path, data: Path) -> Model:
    store = Store(folder)
    model = LibraryModel(store, None, False, None).for_indexing(None)[0]
    assert isinstance(model, Model)
    cache, entries = FeatureCache(model.features), []
    for number, file in enumerate(file for labels in LABELS for file in PhotoSet.read(data / labels).files):
        photo = read_photo(photo_file(file))
        entries.append(annotate(Record(key=key_of(number)), photo.fingerprint, cache.fill(photo).read_bytes(), model))
    with store.writing() as writer:
        writer.put(entries, model.identity)
    store.close()
    return model


def terms_of(phrases: str) -> list[Term]:
    return [Term(" ".join(phrase.split())) for phrase in phrases.split(",")]


def main(data: Path, folder: Path) -> None:
    model = build(folder, data)
    shortlist.LEAST_PENDING = 1
    small, scenes = terms_of(SMALL_THINGS), terms_of(SCENES)
    captions = [Term(text) for text in PhotoSet.read(data / "coco/labels.csv").texts if text][::10]
    kinds = {
        "Small things": small,
        "Scenes and actions": scenes,
        "COCO's captions": captions,
        "`phrase -person`": [term & ~Term("person") for term in (*small[::2], *scenes[::2])],
        "`phrase OR phrase`": [one | other for one, other in zip(small, scenes, strict=True)],
    }
    print_header("Queries", "Number", f"Best {PAGE} found", "In the worst query", "Best 3 found")
    for kind, queries in kinds.items():
        found = []
        for query in queries:
            # Opened anew, so that no scan is remembered. Without a cut no page is short, and so none is made exact.
            with Library(folder, model=model) as library:
                page = library.search(query, limit=PAGE, threshold=0).hits
                found.append([hit in page for hit in library.search(query, limit=PAGE, threshold=0, exact=True)])
        print_row(kind, len(found), np.mean(found), np.mean(found, axis=1).min(), np.mean(np.array(found)[:, :3]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().data, Path(scratch))
