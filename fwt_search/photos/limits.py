"""What we refuse to read, and the memory that reading may take. Each limit is well above what cameras write."""

from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.base.parallel import Budget

MAX_PIXELS = 300_000_000
MAX_FILE_BYTES = 2 * 2**30
MAX_FRAMES = 600  # Of one video, animation or TIFF.
MAX_TEXT_BYTES = 16 * 2**20  # A sidecar, a page, or one block of embedded metadata.

# 2 GB in all. A thread takes them in this order and never waits for the first, so none can deadlock.
KEPT_FILES = Budget(512 * 2**20)  # Held from reading to decoding.
OPEN_FILES = Budget(512 * 2**20)  # Those that found no room there, while they are read.
PIXELS = Budget(1024 * 2**20)


def check_size(size: tuple[int, int]) -> None:
    width, height = size
    if width * height > MAX_PIXELS:
        raise UnreadablePhotoError(f"{width}×{height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels")
    if not (width and height):
        raise UnreadablePhotoError("the picture has no pixels")
