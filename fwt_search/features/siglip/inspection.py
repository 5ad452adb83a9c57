"""Finding out which checkpoint a folder or a hub name stands for."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fwt_exporters.npz import digest
from fwt_search.base.cache import cache_folder, cached_bytes
from fwt_search.base.errors import ModelError
from fwt_search.base.paths import absolute
from fwt_search.features.siglip.checkpoint import DEFAULT_CHECKPOINT, REPOSITORY, TOKENIZER, WEIGHTS, Checkpoint
from fwt_search.features.siglip.downloads import Published, hub_errors
from fwt_search.features.siglip.geometry import Geometry, geometry_of
from fwt_search.features.siglip.tokenizer import TOKENIZER_FILES

_CONFIG, _PREPROCESSOR = "config.json", "preprocessor_config.json"
_NOT_FOUND = 404

Find = Callable[[str], Path | None]
"""A file of the checkpoint by its name, if there is one."""


def find_checkpoint(source: str, *, offline: bool = False) -> Checkpoint:
    """`source` is a folder, or a hub name with an optional `@revision`. The weights are not downloaded yet."""
    try:
        folder = Path(absolute(source))
        return _in_folder(folder) if folder.is_dir() else _on_hub(source, offline)
    except (ValueError, OSError) as error:
        raise ModelError(f"cannot use the checkpoint {source}: {error}") from error


def default_in(folder: Path) -> Checkpoint:
    """The default checkpoint, to be read from this folder."""
    if not (folder / WEIGHTS.name).is_file():
        raise ModelError(f"{folder} is a folder without {WEIGHTS.name}: name a model file, or a copy of {REPOSITORY}")
    if not _holds(folder, WEIGHTS):
        advice = f"make a model of it with `fwt-search convert {folder} PHOTOS --out MODEL`"
        raise ModelError(f"{folder} holds another checkpoint than {REPOSITORY}: {advice}")
    if not _holds(folder, TOKENIZER):
        raise ModelError(f"{folder} lacks the {TOKENIZER.name} of {REPOSITORY}: copy it there")
    return replace(DEFAULT_CHECKPOINT, folder=str(folder))


def _holds(folder: Path, file: Published) -> bool:
    """A fine-tuned copy has the same size, so only the checksum tells. It is kept, since it takes seconds."""
    path = folder / file.name
    if not path.is_file() or (status := path.stat()).st_size != file.size:
        return False
    note = cache_folder() / "checksums" / digest((str(path), status.st_ino, status.st_mtime_ns, status.st_ctime_ns))
    return cached_bytes(note, lambda: Published.of(path).sha256.encode()).decode() == file.sha256


def _in_folder(folder: Path) -> Checkpoint:
    def find(name: str) -> Path | None:
        return folder / name if (folder / name).is_file() else None

    geometry, tokenizer = _describe(find)
    return Checkpoint(geometry, Published.of(_require(find, WEIGHTS.name)), tokenizer, folder=str(folder))


def _on_hub(source: str, offline: bool) -> Checkpoint:
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils.tqdm import tqdm

    repository, _, asked = source.partition("@")
    offline = offline or hub.is_offline_mode()
    no_bar: Any = partial(tqdm, disable=True)
    download = partial(hub.hf_hub_download, repository, local_files_only=offline, tqdm_class=no_bar)
    with hub_errors(f"{source} is no folder, and cannot be had from the hub", "check the name and the connection"):
        config = download(_CONFIG, revision=asked or None)
        revision = Path(config).parent.name

        def cached(name: str) -> Path | None:
            copy = hub.try_to_load_from_cache(repository, name, revision=revision)
            return Path(copy) if isinstance(copy, str) else None

        def published(name: str) -> hub.HfFileMetadata | None:
            try:
                return (
                    None if offline else hub.get_hf_file_metadata(hub.hf_hub_url(repository, name, revision=revision))
                )
            except HfHubHTTPError as error:
                if error.response.status_code != _NOT_FOUND:
                    raise
                return None

        def find(name: str) -> Path | None:
            if cached(name) is None and published(name):
                download(name, revision=revision)
            return cached(name)

        geometry, tokenizer = _describe(find)
        if cached(WEIGHTS.name) is None and (large := published(WEIGHTS.name)):
            weights = Published(WEIGHTS.name, large.size or 0, large.etag or "")  # A large file's tag is its SHA-256.
        else:
            weights = Published.of(_require(cached, WEIGHTS.name))
    return Checkpoint(geometry, weights, tokenizer, repository, revision)


def _describe(find: Find) -> tuple[Geometry, Published]:
    preprocessor = find(_PREPROCESSOR)
    geometry = geometry_of(_read(_require(find, _CONFIG)), _read(preprocessor) if preprocessor else {})
    return geometry, Published.of(_require(find, *TOKENIZER_FILES))


def _require(find: Find, *names: str) -> Path:
    for path in filter(None, map(find, names)):
        return path
    raise ValueError(f"it has no {' or '.join(names)}")


def _read(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"its {path.name} is no JSON ({error})") from error
    if not isinstance(settings, dict):
        raise ValueError(f"its {path.name} is no JSON object")
    return settings
