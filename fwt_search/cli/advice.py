"""Commands that a message advises, as the user has to type them."""

import os
import re
import shlex

WHEN_MISSING = "Connect their drive, or run `fwt-search index`, with their new folder if they have moved."

# Those that work on a model need no library, nor does --help.
_COMMAND = re.compile(r"(?:(?<=`)|(?<=: ))fwt-search (?!train|convert|export)[a-z-]+(?=[ `])(?! --library| --help)")
_library: str | None = None


def repeat_library(option: str | None) -> None:
    """A process runs one command, so all its advice is about one library."""
    global _library
    _library = option


def with_library(message: str) -> str:
    """Without the user's `--library`, a command that is pasted would work on the default library."""
    option = f" --library {for_shell(_library)}" if _library else ""
    return _COMMAND.sub(lambda command: command[0] + option, message)


def for_shell(words: str, *, may_split: bool = False) -> str:
    if re.fullmatch(r"[\w :./-]+" if may_split else r"[\w:./-]+", words):
        return words
    return '"{}"'.format(words.replace('"', r"\"")) if os.name == "nt" else shlex.quote(words)
