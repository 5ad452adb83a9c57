"""Text files that people and their programs save beside photos."""

from fwt_search.photos.limits import MAX_TEXT_BYTES

# With more code pages to choose from, a short file with one accent is often taken for the wrong one.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def decode_text(data: bytes, *, declares_encoding: bool = False) -> str:
    """Raises ValueError if `data` is not text."""
    import chardet

    candidates = None if declares_encoding else _ENCODINGS
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=candidates)["encoding"]
    if encoding is None:
        raise ValueError("not a text file")
    return data.decode(encoding, "replace")


def read_text(path: str, *, declares_encoding: bool = False) -> str:
    """A sidecar or a page. Raises OSError, or ValueError if it is too large or not text."""
    with open(path, "rb") as stream:
        size = stream.seek(0, 2)
        if size > MAX_TEXT_BYTES:
            raise ValueError(f"larger than {MAX_TEXT_BYTES >> 20} MB")
        stream.seek(0)
        return decode_text(stream.read(size), declares_encoding=declares_encoding)
