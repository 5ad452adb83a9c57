"""Faults in a photo's text, which are reported and never cost the photo."""

from collections.abc import Iterator
from contextlib import contextmanager


class ReadFault(str):
    """A problem that may pass though the file stays the same."""


def reason(error: Exception) -> str:
    """One line, without the path that an OSError repeats."""
    message = getattr(error, "strerror", None) or (error.args[0] if len(error.args) == 1 else error)
    text = message.decode(errors="replace") if isinstance(message, bytes) else str(message)
    return " ".join(text.split()) or type(error).__name__


@contextmanager
def reported(source: str, problems: list[str]) -> Iterator[None]:
    """Turns whatever goes wrong while `source` is parsed into a line of `problems`."""
    try:
        yield
    except Exception as error:
        kind = ReadFault if isinstance(error, OSError) and error.errno else str
        problems.append(kind(f"{source}: {reason(error)}"))
