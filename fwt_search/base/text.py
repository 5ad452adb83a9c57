"""Text for people. File names and captions are never trusted with a terminal or a page."""

import re

# Control characters, the marks that reorder text, and the bytes of a name that is not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1].replace("\\udc", "\\x"), str(text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def counted_media(total: int, videos: int) -> str:
    """`3 photos`, `1 video` or `3 photos and 1 video`"""
    parts = [counted(count, noun) for count, noun in ((total - videos, "photo"), (videos, "video")) if count]
    return " and ".join(parts) or "0 photos"


def clock(seconds: float) -> str:
    """`0:07` or `1:02:03`"""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
