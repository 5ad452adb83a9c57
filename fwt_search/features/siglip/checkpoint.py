"""Getting the files of a SigLIP checkpoint: from a local folder, the hub's cache or the hub."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fwt_search.cache import cache_folder, cached_file
from fwt_search.errors import ModelError
from fwt_search.features.siglip.geometry import BASE, Geometry
from fwt_search.progress import Progress, Step

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
FOLDER_VARIABLE = "FWT_SEARCH_ENCODER"

_WAYS_OUT = f"connect and run again, or set {FOLDER_VARIABLE} to a folder with a copy of the checkpoint"


@dataclass(frozen=True)
class Published:
    name: str
    size: int
    sha256: str

    def __post_init__(self) -> None:
        # Both come from model files, and become parts of paths.
        if not (re.fullmatch(r"\w+\.\w+", self.name) and re.fullmatch("[0-9a-f]{64}", self.sha256)):
            raise ValueError(f"{self.name!r} is no plain file name, or has no SHA-256")

    @classmethod
    def of(cls, path: Path) -> "Published":
        with path.open("rb") as file:
            return cls(path.name, path.stat().st_size, hashlib.file_digest(file, "sha256").hexdigest())

    def matches(self, path: Path) -> bool:
        if not path.is_file() or path.stat().st_size != self.size:
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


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

    if isinstance(copy := huggingface_hub.try_to_load_from_cache(repository, file.name, revision=revision), str):
        return Path(copy)
    path = downloads / file.name
    if not path.exists() and (offline or huggingface_hub.constants.HF_HUB_OFFLINE):
        raise ModelError(f"the model {repository} is not on this machine yet and downloads are off: {_WAYS_OUT}")
    url = huggingface_hub.hf_hub_url(repository, file.name, revision=revision)
    return cached_file(path, lambda draft: download(url, file, draft, progress))


@contextmanager
def hub_errors(problem: str, advice: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # The hub's HTTP client, and so its exceptions, differ between versions.
        if not type(error).__module__.startswith(("httpx", "huggingface_hub")):
            raise
        cause = re.split(r"\n|\. ", str(error))[0] or type(error).__name__
        raise ModelError(f"{problem} ({cause}): {advice}") from error


def download(url: str, file: Published, draft: Path, progress: Progress | None) -> None:
    """Continue from what `draft` holds. `hf_hub_download` would start again from nothing."""
    import huggingface_hub

    with draft.open("ab") as output:
        if output.tell() < file.size:
            headers = {"Range": f"bytes={output.tell()}-", "Accept-Encoding": "identity"}
            with (
                hub_errors("cannot download the model", _WAYS_OUT),
                huggingface_hub.get_session().stream("GET", url, headers=headers, timeout=60) as response,
            ):
                response.raise_for_status()
                if "Content-Range" not in response.headers:
                    output.truncate(output.seek(0))
                for chunk in response.iter_bytes(1 << 20):
                    output.write(chunk)
                    if progress:
                        progress(Step(f"Downloading {file.name} (MB)", output.tell() >> 20, file.size >> 20))
    if not file.matches(draft):
        draft.unlink()
        raise ModelError(f"the download of {file.name} is damaged: run again to fetch it anew")
