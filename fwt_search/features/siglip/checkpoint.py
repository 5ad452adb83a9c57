"""Getting the files of a SigLIP checkpoint: from a local folder, the hub's cache or the hub."""

import os
from dataclasses import dataclass
from pathlib import Path

from fwt_search.base.cache import cache_folder, cached_file, is_cached
from fwt_search.base.errors import ModelError
from fwt_search.base.progress import Progress
from fwt_search.features.siglip.downloads import FOLDER_VARIABLE, WAYS_OUT, Published, download
from fwt_search.features.siglip.geometry import BASE, Geometry

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"


@dataclass(frozen=True)
class Checkpoint:
    """The checksums say which one it is. The rest says where to look for it."""

    geometry: Geometry
    weights: Published
    tokenizer: Published
    repository: str | None = None
    revision: str | None = None
    folder: str | None = None

    @property
    def downloads(self) -> Path:
        return cache_folder() / "downloads" / self.weights.sha256[:16]

    def files(self, *, offline: bool = False, progress: Progress | None = None) -> tuple[Path, Path]:
        """The tokenizer and the weights."""
        tokenizer, weights = (
            fetch(x, self.downloads, self, offline=offline, progress=progress) for x in (self.tokenizer, self.weights)
        )
        return tokenizer, weights


WEIGHTS = Published(
    "model.safetensors", 1_500_800_904, "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b"
)
TOKENIZER = Published("tokenizer.model", 4_241_003, "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2")
DEFAULT_CHECKPOINT = Checkpoint(BASE, WEIGHTS, TOKENIZER, REPOSITORY, REVISION)


def fetch(
    file: Published,
    downloads: Path,
    checkpoint: Checkpoint = DEFAULT_CHECKPOINT,
    *,
    offline: bool = False,
    progress: Progress | None = None,
) -> Path:
    """The path of one of a checkpoint's files. It is downloaded into `downloads` only if the user has no copy."""
    repository, revision = checkpoint.repository, checkpoint.revision
    if checkpoint.folder and file.matches(path := Path(checkpoint.folder, file.name)):
        return path
    if folder := os.environ.get(FOLDER_VARIABLE):
        if not file.matches(path := Path(folder).expanduser() / file.name):
            origin = repository or checkpoint.folder
            raise ModelError(f"{FOLDER_VARIABLE} is set, but {path} is missing or is not the file from {origin}")
        return path
    if repository is None:
        advice = f"set {FOLDER_VARIABLE} to a folder with that checkpoint"
        raise ModelError(f"{checkpoint.folder} lacks the {file.name} that the model was converted from: {advice}")

    import huggingface_hub

    copy = huggingface_hub.try_to_load_from_cache(repository, file.name, revision=revision)
    if isinstance(copy, str) and file.matches(Path(copy)):  # The hub's client checks only a file's size.
        return Path(copy)
    path = downloads / file.name
    if not is_cached(path) and (offline or huggingface_hub.is_offline_mode()):
        raise ModelError(f"the model {repository} is not on this machine yet and downloads are off: {WAYS_OUT}")
    url = huggingface_hub.hf_hub_url(repository, file.name, revision=revision)
    return cached_file(path, lambda draft: download(url, file, draft, progress), progress=progress)
