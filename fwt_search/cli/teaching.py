"""The commands by which a library gets the user's own words."""

import os
from collections.abc import Iterator
from typing import Annotated

import typer

import fwt_search
from fwt_search.cli.options import JsonOption, LibraryOption, library_path
from fwt_search.cli.terminal import counted, printable, progress_display, tell, write_json, write_lines
from fwt_search.errors import InputError

WordArgument = Annotated[str, typer.Argument(metavar="WORD", help="A word, a name or a phrase.")]
_NOT = "--not"


def teach(
    word: WordArgument,
    photos: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PHOTO... [--not PHOTO...]", help="Photos that show it; after --not, those that do not."
        ),
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Teach a new word, or correct a known one, from a few indexed photos."""
    if word.startswith("--") or (os.path.isfile(word) and os.path.splitext(word)[1]):
        raise InputError("the word comes first: teach WORD PHOTO... [--not PHOTO...]")
    # A shell expands `--not cats/*` to many photos, where an option would take only the first.
    shown: list[str] = []
    absent: list[str] = []
    side = shown
    for item in photos or []:
        option, _, value = item.partition("=")
        if option == _NOT:
            side = absent
            side += [value] if value else []
        elif item.startswith("--"):
            raise InputError(f"there is no option {item}: see `fwt-search teach --help`")
        else:
            side.append(item)
    if side is absent and not absent:
        raise InputError("--not needs a photo after it")
    with fwt_search.Library(library_path(library), create=False) as opened:
        _report(opened.teach(word, shown, not_photos=absent), as_json)


def unteach(
    word: WordArgument,
    photos: Annotated[
        list[str] | None, typer.Argument(metavar="PHOTO", help="By default, all that were named for the word.")
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take back what was taught about a word, or about some photos."""
    with fwt_search.Library(library_path(library), create=False) as opened:
        _report(opened.unteach(word, photos or []), as_json)


def _report(report: "fwt_search.TeachReport", as_json: bool) -> None:
    for note in report.notes:
        tell(f"Note: {note}.")
    if as_json:
        write_json([vars(report)])
    elif report.examples or report.counter_examples:
        basis = f"{counted(report.examples, 'example')} and {counted(report.counter_examples, 'counter-example')}"
        write_lines([f"'{printable(report.word)}' matches {counted(report.matches, 'photo')}, from {basis}."])
    else:
        write_lines([f"'{printable(report.word)}' has no examples any more."])


def taught(
    export: Annotated[
        str | None, typer.Option("--export", metavar="FILE", help="Write them to a .json file instead.")
    ] = None,
    source: Annotated[
        str | None, typer.Option("--import", metavar="FILE", help="Add those that another library exported.")
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List, export or import your taught and learned words."""
    if export is not None and source is not None:
        raise InputError("give either --export or --import")
    with fwt_search.Library(library_path(library), create=False) as opened:
        if export is not None:
            verb, count = "exported", opened.export_words(export)
        elif source is not None:
            verb, count = "imported", opened.import_words(source)
        elif as_json:
            return write_json(map(vars, opened.taught()))
        else:
            return write_lines(map(printable, _taught_lines(opened.taught())))
    if as_json:
        return write_json([{verb: count}])
    return write_lines([f"{verb.capitalize()} {counted(count, 'word')}."])


def _taught_lines(words: "list[fwt_search.TaughtWord]") -> Iterator[str]:
    for word in words:
        yield word.word + " (learned from keywords)" * word.learned
        yield from (f"  + {photo}" for photo in word.examples)
        yield from (f"  - {photo}" for photo in word.counter_examples)


def learn(
    people: Annotated[bool, typer.Option("--people", help="Learn people's names too.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Drop all that was learned. What was taught stays.")] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Learn the keywords that your photos have, and find them in the rest."""
    with (
        progress_display() as progress,
        fwt_search.Library(library_path(library), create=False, progress=progress) as opened,
    ):
        if undo:
            count = opened.unlearn()
            return (
                write_json([{"unlearned": count}]) if as_json else write_lines([f"Unlearned {counted(count, 'word')}."])
            )
        words = opened.learn(people=people)
    if as_json:
        write_json(map(vars, words))
    else:
        write_lines(["photos  precision  recall  word", *map(_learned_line, words)])
    adopted = sum(word.skipped is None for word in words)
    return tell(f"Adopted {adopted:,} of {counted(len(words), 'keyword')}. `fwt-search learn --undo` takes that back.")


def _learned_line(word: "fwt_search.LearnedWord") -> str:
    precision, recall = ("" if share is None else f"{share:.0%}" for share in (word.precision, word.recall))
    verdict = f" (skipped: {word.skipped})" if word.skipped else ""
    return f"{word.photos:6,}  {precision:>9}  {recall:>6}  {printable(word.word)}{verdict}"
