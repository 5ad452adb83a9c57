"""Getting the published SigLIP 2 files: from a local folder, the hub's cache or the hub."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from fwt_search.cache import cached_file
from fwt_search.errors import ModelError
from fwt_search.progress import Progress, Step

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
FOLDER_VARIABLE = "FWT_SEARCH_ENCODER"

_WAYS_OUT = f"connect and run again, or set {FOLDER_VARIABLE} to a folder with a copy of {REPOSITORY}"


@dataclass(frozen=True)
class Published:
    name: str
    size: int
    sha256: str

    def matches(self, path: Path) -> bool:
        with path.open("rb") as file:
            return path.stat().st_size == self.size and hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


WEIGHTS = Published(
    "model.safetensors", 1_500_800_904, "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b"
)
TOKENIZER = Published("tokenizer.model", 4_241_003, "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2")


def fetch(file: Published, downloads: Path, *, offline: bool = False, progress: Progress | None = None) -> Path:
    """The file's path. It is downloaded into `downloads` only if the user has no copy."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        path = Path(folder).expanduser() / file.name
        if not (path.is_file() and file.matches(path)):
            raise ModelError(f"{FOLDER_VARIABLE} is set, but {path} is missing or is not the file from {REPOSITORY}")
        return path

    import huggingface_hub

    if isinstance(copy := huggingface_hub.try_to_load_from_cache(REPOSITORY, file.name, revision=REVISION), str):
        return Path(copy)
    path = downloads / file.name
    if not path.exists() and (offline or huggingface_hub.constants.HF_HUB_OFFLINE):
        raise ModelError(f"the model is not on this machine yet and downloads are off: {_WAYS_OUT}")
    url = huggingface_hub.hf_hub_url(REPOSITORY, file.name, revision=REVISION)
    return cached_file(path, lambda draft: download(url, file, draft, progress))


def download(url: str, file: Published, draft: Path, progress: Progress | None) -> None:
    """Continue from what `draft` holds. `hf_hub_download` would start again from nothing."""
    import huggingface_hub

    with draft.open("ab") as output:
        if output.tell() < file.size:
            headers = {"Range": f"bytes={output.tell()}-", "Accept-Encoding": "identity"}
            try:
                with huggingface_hub.get_session().stream("GET", url, headers=headers, timeout=60) as response:
                    response.raise_for_status()
                    if "Content-Range" not in response.headers:
                        output.truncate(output.seek(0))
                    for chunk in response.iter_bytes(1 << 20):
                        output.write(chunk)
                        if progress:
                            progress(Step(f"Downloading {file.name} (MB)", output.tell() >> 20, file.size >> 20))
            except Exception as error:
                # The hub's HTTP client, and so its exceptions, differ between versions.
                if not type(error).__module__.startswith(("httpx", "huggingface_hub")):
                    raise
                cause = str(error).partition("\n")[0] or type(error).__name__
                raise ModelError(f"cannot download the model ({cause}): {_WAYS_OUT}") from error
    if not file.matches(draft):
        draft.unlink()
        raise ModelError(f"the download of {file.name} is damaged: run again to fetch it anew")
