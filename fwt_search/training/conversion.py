"""`convert`: a model like the default one, on another SigLIP checkpoint."""

import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PIL.Image import Image

from fwt_exporters.npz import digest
from fwt_exporters.quantize import quantize_rows
from fwt_search.base.arguments import checked_path
from fwt_search.base.arrays import unit
from fwt_search.base.cache import cached_file
from fwt_search.base.errors import InputError, UnreadablePhotoError
from fwt_search.base.paths import AnyPath, absolute
from fwt_search.base.progress import Progress
from fwt_search.features.interface import Floats
from fwt_search.features.siglip.codec import RegionCodec
from fwt_search.features.siglip.encoder import Encoder, resized
from fwt_search.features.siglip.features import Conversion, SiglipFeatures
from fwt_search.features.siglip.geometry import Geometry
from fwt_search.features.siglip.inspection import find_checkpoint
from fwt_search.features.siglip.measuring import run_in_float
from fwt_search.features.siglip.qualities import DEFAULT_QUALITY
from fwt_search.models.builtin import builtin_calibration, builtin_entries, builtin_model, read_embeddings
from fwt_search.models.files import check_destination, save_model
from fwt_search.models.open_model import OpenModel, embed_phrase
from fwt_search.photos.read import read_photo
from fwt_search.photos.walk import PhotoFile, Walk, walk
from fwt_search.training.options import TrainingOptions

LEAST_PHOTOS, ADVISED_PHOTOS, MOST_PHOTOS = 40, 200, 400
_PHOTOS_IN_FLOAT = 24
_LEAST_AGREEMENT = 0.95
_PARENT_SHARE = 0.2


def convert(
    checkpoint: AnyPath,
    photos: AnyPath,
    out: AnyPath | None = None,
    *,
    threads: int | None = None,
    offline: bool = False,
    progress: Progress | None = None,
    warn: Callable[[str], object] = warnings.warn,
) -> OpenModel:
    """Make a model of a SigLIP checkpoint, and save it as `out` if that is given.

    `checkpoint` is a folder or a hub name. `photos` is a folder with a few hundred photos, which need no labels.
    """
    options = TrainingOptions(threads=threads, progress=progress, warn=warn)
    if out is not None:
        check_destination(out)
    found = find_checkpoint(os.fspath(checked_path(checkpoint, "checkpoint")), offline=offline)
    images = _sample(absolute(checked_path(photos, "photos")), found.geometry, options)

    exact = run_in_float(found, images[:_PHOTOS_IN_FLOAT], offline=offline, progress=progress)
    encoder = Encoder(found, exact.ranges, offline=offline, progress=progress)
    if (agreement := exact.agreement(encoder, images[:_PHOTOS_IN_FLOAT])) < _LEAST_AGREEMENT:
        warn(f"This checkpoint suffers from int8 (cosine {agreement:.2f} to float32): evaluate the model before use.")
    kept = encoder.folder / f"words-{digest(builtin_entries())}.npz"
    cached_file(kept, lambda path: write_embeddings(encoder, path, options), progress=progress)
    embeddings = read_embeddings(kept)

    regions = region_vectors(encoder, images, options)
    gain = round(builtin_calibration()["spread"] / spread(regions, embeddings), 3)
    conversion = Conversion(found, exact.ranges, RegionCodec.fit(regions * gain, embeddings), gain)
    model = builtin_model(SiglipFeatures(encoder, conversion=conversion), embeddings)
    if out is not None:
        save_model(model, out)
    return model


def write_embeddings(encoder: Encoder, path: Path, options: TrainingOptions) -> None:
    """The built-in vocabulary's text embeddings, in int8."""
    entries = builtin_entries()
    vectors = options.map("Reading words", lambda entry: embed_phrase(encoder, entry.description), entries)
    own = {entry.word: vector for entry, vector in zip(entries, vectors, strict=True)}
    # A kind leans towards its parents, so that an empty café is less of a `waiter`, and so less of a `person`.
    leaning = [own[x.word] + sum(_PARENT_SHARE / len(x.parents) * own[parent] for parent in x.parents) for x in entries]
    levels, scales = quantize_rows(unit(np.array(leaning)))
    with path.open("wb") as file:
        np.savez(file, levels=levels, scales=scales)


def region_vectors(encoder: Encoder, images: Sequence[Image], options: TrainingOptions) -> Floats:
    """(photos × regions, width), at the default quality."""
    vectors = options.map("Encoding photos", lambda image: encoder.regions(image, DEFAULT_QUALITY)[0][1:], images)
    return np.vstack(list(vectors))


def spread(regions: Floats, embeddings: Floats) -> float:
    """The standard deviation of a region's cosines over the words. The calibration holds for one such spread."""
    return float(np.sqrt(np.vecdot(regions @ np.cov(embeddings.T), regions).mean()))


def _sample(folder: str, geometry: Geometry, options: TrainingOptions) -> list[Image]:
    """Different photos from all over the folder, the same ones each time, in the checkpoint's size."""
    if not os.path.isdir(folder):
        raise InputError(f"{folder} is no folder: name one with a few hundred photos")
    files = list(walk(folder, Walk()))
    order = np.random.default_rng(0).permutation(len(files)).tolist()

    def read(file: PhotoFile) -> dict[bytes, Image]:
        try:
            photo = read_photo(file)
            return {photo.fingerprint: resized(photo.decode(geometry.image_size), geometry, geometry.grid)}
        except UnreadablePhotoError as error:
            options.warn(f"Left out {file.path}: {error}")
            return {}

    images: dict[bytes, Image] = {}
    while order and (wanted := MOST_PHOTOS - len(images)):
        chosen, order = [files[x] for x in order[:wanted]], order[wanted:]
        for found in options.map("Reading photos", read, chosen):
            images |= found
    if len(images) < LEAST_PHOTOS:
        raise InputError(f"{folder} has {len(images)} different photos: converting needs {LEAST_PHOTOS} or more")
    if len(images) < ADVISED_PHOTOS:
        options.warn(f"{len(images)} photos are few to measure on: {ADVISED_PHOTOS} varied ones give a better model.")
    return list(images.values())
