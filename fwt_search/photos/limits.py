"""What we refuse to read. Each limit is well above what cameras and editors write."""

MAX_PIXELS = 300_000_000
MAX_FILE_BYTES = 2 * 2**30
MAX_TEXT_BYTES = 16 * 2**20  # A sidecar, a page, or one block of embedded metadata.
