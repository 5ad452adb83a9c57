"""Model files. An `.npz` holds a model's parts; an `.onnx` holds its graph, and that `.npz` in its metadata.

A file is recognised by its content, not its name. An `.npz` is a zip of `.npy` arrays, whose member `manifest` holds
the bytes of a JSON object:

    format, version   `FORMAT` and `VERSION`. Any other version is refused.
    digest            16 hexadecimal digits of a SHA-256 of the tree and its arrays: see `fwt_exporters.npz.digest`.
    model             A tree whose root is a `Parts`. A node is `{"class": NAME, "fields": {...}}` for one of
                      `_CLASSES`, `{"array": NAME}` for a member, `{"mapping": {...}}` for a dict, a list for a tuple,
                      or a plain value. Each class gives the shapes of its arrays, in the order of the vocabulary.

    Model                   scorer                              context
    default or converted    RegionScorer                        TemperedTopics
    default training        TrainedScorer                       TrainedContext
    SML, the paper's FWT    MixtureScorer or MultiViewScorer    WordPrior, PaperTopics
    blobs                   RelevanceScorer or BlobScorer       BlobContext

The names, fields and field order of those classes are the format: even a new field with a default changes the digest.
`tests/stored/models` holds a file of each trained kind. The encoder's weights are not in the file, and a file for
another version of its features is refused.

An `.onnx` takes `features`, float32 (regions, dimensions), and gives `probabilities` (words,) and `topics` (topics,),
which agree with NumPy to 1e-4. Its metadata has `vocabulary` as a JSON list, the name of the `features`, and under
`fwt_search.npz` the whole `.npz` in Base64, which is what we read.
"""

import base64
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fwt_exporters import npz
from fwt_search.base.atomic import replacing
from fwt_search.base.errors import InputError, ModelError
from fwt_search.base.paths import AnyPath, absolute
from fwt_search.features.siglip.features import Conversion, SiglipFeatures
from fwt_search.models.interface import Vocabulary
from fwt_search.models.model import Model
from fwt_search.models.parts import Context, Scorer

FORMAT = "fwt-search model"
VERSION = 1

_CLASSES = {
    "features.siglip.checkpoint": ("Checkpoint",),
    "features.siglip.codec": ("RegionCodec",),
    "features.siglip.downloads": ("Published",),
    "features.siglip.features": ("Conversion",),
    "features.siglip.geometry": ("Geometry", "TowerShape"),
    "models.blobs": ("BlobScorer", "RelevanceScorer", "BlobContext"),
    "models.files": ("Parts",),
    "models.interface": ("Vocabulary",),
    "models.mixtures": ("MixtureScorer", "MultiViewScorer"),
    "models.paper_context": ("WordPrior", "PaperTopics"),
    "models.region_scorer": ("RegionScorer",),
    "models.rivals": ("Rivals",),
    "models.tempered": ("TemperedTopics",),
    "models.trained_context": ("Topics", "TrainedContext"),
    "models.trained_scorer": ("Frame", "TrainedScorer"),
}
"""All that a file can ask for, by module."""
_ARCHIVE_KEY = "fwt_search.npz"
_ZIP = b"PK\x03\x04"


@dataclass(frozen=True)
class Parts:
    features: str | Conversion
    """Their name, or all that makes SigLIP features of another checkpoint."""
    features_identity: str
    vocabulary: Vocabulary
    frequencies: NDArray[np.int64] | None
    scorer: Scorer
    context: Context


def check_destination(path: AnyPath) -> Path:
    """Asked before any long work, so that none is lost to a mistyped path, and no other file to a model."""
    target = Path(absolute(path))
    if target.is_dir():
        raise InputError(f"{target} is a folder: name a file, such as model.npz")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {target}: there is no folder {target.parent}")
    if target.exists() and target.stat().st_size and target.suffix.lower() not in (".npz", ".onnx"):
        try:
            read_parts(str(target))
        except ModelError:
            raise InputError(f"{target} exists and is no model, so it is kept: name another file") from None
    return target


def save_model(model: Model, path: AnyPath) -> None:
    """As ONNX if the name ends in `.onnx`, else as NumPy's archive. The file appears whole or not at all."""
    target = check_destination(path)
    data = _to_onnx(model) if target.suffix.lower() == ".onnx" else _to_npz(model)
    try:
        with replacing(target) as draft:
            draft.write_bytes(data)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error


def read_parts(path: str) -> Parts:
    """Raises only ModelError."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror}") from error
    try:
        manifest, arrays = npz.from_npz(data if data.startswith(_ZIP) else _archive_in_onnx(data, path))
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise _foreign(path)
        if manifest["version"] != VERSION:
            raise ModelError(f"{path} has format {manifest['version']}, but this fwt-search reads only {VERSION}")
        parts = npz.unflatten(manifest["model"], arrays, _find_class)
        if not isinstance(parts, Parts) or npz.digest(parts) != manifest["digest"]:
            raise ValueError("its contents do not match their checksum")
    except ModelError:
        raise
    except Exception as error:  # Zip, zlib, NumPy and JSON share no narrower base.
        raise damaged(path, error) from error
    return parts


def damaged(path: str, error: Exception) -> ModelError:
    cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:120]
    return ModelError(f"{path} is damaged ({cause}): copy, train or export it again")


def _foreign(path: str) -> ModelError:
    return ModelError(f"{path} is not a whole model file from `fwt-search train` or `fwt-search export`")


def _find_class(name: str) -> Callable[..., Any]:
    for module, names in _CLASSES.items():
        if name in names:
            found: Callable[..., Any] = resolve_name(f"fwt_search.{module}:{name}")
            return found
    raise ValueError(f"{name!r} is no part that a model file may hold")


def _to_npz(model: Model) -> bytes:
    features, arrays = model.features, npz.Arrays()
    kind = features.conversion if isinstance(features, SiglipFeatures) and features.conversion else features.name
    parts = Parts(kind, features.identity, model.vocabulary, model.frequencies, model.scorer, model.context)
    tree = npz.flatten(parts, "model", arrays)
    try:
        npz.unflatten(tree, arrays, _find_class)
    except ValueError as error:
        raise ModelError(f"this model cannot be saved: {error}") from error
    return npz.to_npz({"format": FORMAT, "version": VERSION, "digest": npz.digest(parts), "model": tree}, arrays)


def _to_onnx(model: Model) -> bytes:
    from fwt_exporters.tracing import trace

    metadata = {
        "vocabulary": json.dumps(model.vocabulary.words),
        "features": model.features.name,
        _ARCHIVE_KEY: base64.b64encode(_to_npz(model)).decode(),
    }
    return bytes(trace(model.predict, "features", ("regions", model.features.dimensions), metadata).SerializeToString())


def _archive_in_onnx(data: bytes, path: str) -> bytes:
    import onnx

    try:
        metadata = {entry.key: entry.value for entry in onnx.load_model_from_string(data).metadata_props}
        return base64.b64decode(metadata[_ARCHIVE_KEY])
    except Exception as error:  # Protobuf's errors, or ONNX that someone else wrote.
        raise _foreign(path) from error
