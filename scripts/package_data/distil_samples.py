"""What the distillation learns from: the `best` encoder's passes over photos and their enlarged corners."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from fwt_index.records import Box
from fwt_search.base.arrays import logsumexp, unit
from fwt_search.base.boxes import cropped
from fwt_search.base.cache import cached_file
from fwt_search.features.siglip.closer_look import VIEWS, corners, painted
from fwt_search.features.siglip.encoder import Encoder, resized
from fwt_search.features.siglip.geometry import BASE
from fwt_search.features.siglip.qualities import BEST_QUALITY
from fwt_search.models.region_scorer import RegionScorer

CANVAS = 2 * BASE.grid
"""The cells along each side of the canvas that the teacher's regions are painted on."""
CROP_SHARE = 0.7
CROP_SHARPNESS = 2.0
MOSAIC_SHARE = 0.25
CROP_TILE_SHARE = 0.6
LEAST_ZOOM = 0.88


@dataclass(frozen=True)
class View:
    """One pass of the teacher."""

    file: Path
    box: Box
    vectors: np.ndarray
    """(1 + REGIONS, width)"""
    layout: np.ndarray
    """(grid, grid): each patch's region."""

    def pixels(self) -> Image.Image:
        with Image.open(self.file) as image:
            return cropped(image.convert("RGB"), self.box)


@dataclass(frozen=True)
class Sample:
    image: Image.Image
    scores: np.ndarray
    """(words,)"""
    whole: np.ndarray
    """(width,): zero for a mosaic, which has no meaning as a whole."""
    canvas: np.ndarray
    """(CANVAS, CANVAS, regions): the weight of each of the teacher's regions in each cell."""
    regions: np.ndarray
    """(regions, width)"""


def teach(files: list[Path], folder: Path, threads: int) -> list[list[View]]:
    """Each file's views. They are kept in the folder, so that another run need not make them again."""
    encoder = Encoder()

    def write(file: Path, path: Path) -> None:
        with Image.open(file) as image:
            passes = [encoder.regions(cropped(image.convert("RGB"), box), BEST_QUALITY) for box in VIEWS]
        vectors, layouts = zip(*passes, strict=True)
        with path.open("wb") as out:
            np.savez(out, vectors=np.array(vectors, np.float16), layouts=np.array(layouts, np.uint8))

    def views(file: Path) -> list[View]:
        with np.load(cached_file(folder / f"{file.parent.name}-{file.stem}.npz", partial(write, file))) as saved:
            layouts = saved["layouts"].reshape(-1, BASE.grid, BASE.grid)
            return [View(file, *view) for view in zip(VIEWS, saved["vectors"], layouts, strict=True)]

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(views, files))


class Sampler:
    """Photos with all their views, and 2 × 2 mosaics of any views, whose teacher is each tile's own pass."""

    def __init__(self, photos: list[list[View]], scorer: RegionScorer) -> None:
        self._photos = photos
        self._tiles = [[views[0] for views in photos], [view for views in photos for view in views[1:]]]
        self._scorer = scorer
        self._scored: dict[tuple[Path, Box], np.ndarray] = {}

    def draw(self, chance: np.random.Generator, grid: int) -> Sample:
        sample = self._mosaic(chance) if chance.random() < MOSAIC_SHARE else self._photo(chance)
        sample = replace(sample, image=resized(sample.image, BASE, grid))
        if chance.random() < 0.5:
            sample = replace(sample, image=ImageOps.mirror(sample.image), canvas=sample.canvas[:, ::-1])
        image = sample.image
        for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
            image = enhancer(image).enhance(chance.uniform(0.85, 1.15))
        return replace(sample, image=image)

    def _photo(self, chance: np.random.Generator) -> Sample:
        whole, *crops = views = self._photos[chance.integers(len(self._photos))]
        size = chance.uniform(LEAST_ZOOM, 1, 2)
        start = chance.uniform(0, 1 - size)
        boxes = [(np.array(view.box) - np.tile(start, 2)) / np.tile(size, 2) for view in views]
        scores = (1 - CROP_SHARE) * self._scores([whole]) + CROP_SHARE * self._scores(crops)
        image = cropped(whole.pixels(), (*start, *(start + size)))
        return Sample(image, scores, unit(whole.vectors[0].astype(np.float32)), *_painted(views, boxes))

    def _mosaic(self, chance: np.random.Generator) -> Sample:
        kinds = (self._tiles[int(chance.random() < CROP_TILE_SHARE)] for _ in range(4))
        views, boxes, side = [kind[chance.integers(len(kind))] for kind in kinds], corners(0.5), BASE.image_size
        image = Image.new("RGB", (2 * side, 2 * side))
        for view, (left, top, *_) in zip(views, boxes, strict=True):
            image.paste(view.pixels().resize((side, side)), (round(left * 2 * side), round(top * 2 * side)))
        return Sample(image, self._scores(views), np.zeros(BASE.vision.width, np.float32), *_painted(views, boxes))

    def _scores(self, views: list[View]) -> np.ndarray:
        for view in views:
            if (view.file, view.box) not in self._scored:
                self._scored[view.file, view.box] = self._scorer.score(view.vectors.astype(np.float32))["scores"]
        scores = np.array([self._scored[view.file, view.box] for view in views])
        return ((logsumexp(scores * CROP_SHARPNESS, axis=0) - np.log(len(views))) / CROP_SHARPNESS).astype(np.float32)


def _painted(views: list[View], boxes: list) -> tuple[np.ndarray, np.ndarray]:
    canvas = painted([view.layout for view in views], boxes, CANVAS)
    return canvas, np.vstack([view.vectors[1:] for view in views]).astype(np.float32)
