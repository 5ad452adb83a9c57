"""Trees of dataclasses and arrays as `.npz` files, without pickle.

The member `manifest` is the tree as UTF-8 JSON, in which `{"array": NAME}` stands for another member.
"""

import hashlib
import io
import json
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

_MANIFEST = "manifest"
ADDED = {"added": True}
"""The metadata of a field that older files lack. While it is None it is left out, so that their digests hold."""


def flatten(value: Any, name: str, arrays: Arrays) -> Any:
    """The value as JSON data. Its arrays go into `arrays`, named by their path below `name`."""
    if type(value) is str:  # Most of a vocabulary, which every search for a phrase flattens.
        return value
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if is_dataclass(value):
        kept = (x.name for x in fields(value) if x.metadata != ADDED or getattr(value, x.name) is not None)
        members = {key: flatten(getattr(value, key), f"{name}.{key}", arrays) for key in kept}
        return {"class": type(value).__name__, "fields": members}
    if isinstance(value, Mapping):
        return {"mapping": {key: flatten(item, f"{name}.{key}", arrays) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [flatten(item, f"{name}.{number}", arrays) for number, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def unflatten(tree: Any, arrays: Arrays, find_class: Callable[[str], Callable[..., Any]]) -> Any:
    """The inverse of `flatten`. Only the classes that `find_class` gives are ever called."""
    match tree:
        case {"array": name}:
            return arrays[name]
        case {"class": name, "fields": members}:
            return find_class(name)(**unflatten({"mapping": members}, arrays, find_class))
        case {"mapping": members}:
            return {key: unflatten(item, arrays, find_class) for key, item in members.items()}
        case list():
            return tuple(unflatten(item, arrays, find_class) for item in tree)
    return tree


def digest(value: Any) -> str:
    """Of everything that `flatten` keeps, so it is the same after a round trip."""
    arrays: Arrays = {}
    total = hashlib.sha256(json.dumps(flatten(value, "", arrays)).encode())
    for array in arrays.values():
        total.update(f"{array.dtype.str}{array.shape}".encode())
        total.update(np.ascontiguousarray(array).data)
    return total.hexdigest()[:16]


def to_npz(manifest: Any, arrays: Arrays) -> bytes:
    file = io.BytesIO()
    members = {_MANIFEST: np.frombuffer(json.dumps(manifest).encode(), np.uint8), **arrays}
    np.savez_compressed(file, allow_pickle=False, **members)
    return file.getvalue()


def from_npz(data: bytes) -> tuple[Any, Arrays]:
    """The manifest, which is None in an archive that has none, and the other members."""
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        if _MANIFEST not in archive:
            return None, {}
        arrays = dict(archive)
    return json.loads(arrays.pop(_MANIFEST).tobytes()), arrays
