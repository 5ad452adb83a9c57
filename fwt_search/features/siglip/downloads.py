"""Downloading one file from the hub: in as many attempts as it takes, and checked against its SHA-256."""

import hashlib
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from fwt_search.base.errors import ModelError
from fwt_search.base.progress import Progress, Step

FOLDER_VARIABLE = "FWT_SEARCH_ENCODER"
WAYS_OUT = f"connect and run again, or set {FOLDER_VARIABLE} to a folder with a copy of the checkpoint"
_RETRIES = 5  # In a row without a new byte, as in the hub's client.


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
        return cls(path.name, path.stat().st_size, _sha256(path))

    def matches(self, path: Path) -> bool:
        return path.is_file() and path.stat().st_size == self.size and _sha256(path) == self.sha256


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def hub_errors(problem: str, advice: str) -> Iterator[None]:
    """Turns whatever the hub's client raises into one line."""
    from huggingface_hub import get_session

    try:
        get_session()
    except Exception as error:  # Such as a SOCKS proxy without its package, or a missing SSL_CERT_FILE.
        raise ModelError(f"{problem} ({_cause(error)}): check the proxy and certificate variables") from error
    try:
        yield
    except Exception as error:
        # The hub's HTTP client, and so its exceptions, differ between versions.
        if not type(error).__module__.startswith(("httpx", "huggingface_hub")):
            raise
        raise ModelError(f"{problem} ({_cause(error)}): {advice}") from error


def _cause(error: Exception) -> str:
    return re.split(r"\n|\. ", str(error))[0] or type(error).__name__


def download(url: str, file: Published, draft: Path, progress: Progress | None) -> None:
    """Continue from what `draft` holds. `hf_hub_download` would start again from nothing."""
    from huggingface_hub.utils import http_stream_backoff, httpx  # type: ignore[attr-defined]

    with draft.open("ab") as output, hub_errors("cannot download the model", WAYS_OUT):
        furthest, stalls = output.tell(), 0
        while output.tell() < file.size:
            # The client waits and asks again until an answer begins. A break within the answer is left to us.
            with http_stream_backoff(
                "GET", url, headers=_headers(output.tell()), timeout=60, follow_redirects=True
            ) as response:
                response.raise_for_status()
                if "Content-Range" not in response.headers:
                    output.truncate(output.seek(0))
                try:
                    _save(response.iter_bytes(), output, file, progress)
                    break
                except httpx.TransportError:
                    furthest, stalls = max(furthest, output.tell()), 0 if output.tell() > furthest else stalls + 1
                    if stalls > _RETRIES:
                        raise
            time.sleep(stalls)
    if not file.matches(draft):
        draft.unlink()
        raise ModelError(f"the download of {file.name} is damaged: run again to fetch it anew")


def _headers(start: int) -> dict[str, str]:
    from huggingface_hub.utils import get_token_to_send  # type: ignore[attr-defined]

    headers = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"}
    # For private checkpoints and mirrors. The client drops it on a redirect to another host.
    if token := get_token_to_send(None):
        headers["Authorization"] = f"Bearer {token}"
    return headers


def _save(chunks: Iterator[bytes], output: BinaryIO, file: Published, progress: Progress | None) -> None:
    shown = -1
    for chunk in chunks:
        output.write(chunk)
        if progress and shown != (shown := output.tell() >> 20):
            progress(Step(f"Downloading {file.name} (MB)", shown, file.size >> 20))
