"""The commands by which a library gets the user's own words."""

import os
from collections.abc import Iterable, Iterator

import click

import fwt_search
from fwt_search.base.errors import InputError
from fwt_search.base.text import counted, printable
from fwt_search.cli.options import (
    PATH,
    KeepsDashes,
    check_no_option,
    expanded,
    open_library,
    photo_named,
    shared_options,
)
from fwt_search.cli.terminal import tell, write_json, write_lines, write_result

_word_argument = click.argument("word", help="A word, or a name or a phrase in quotes.")
_NOT = "--not"


@click.command(cls=KeepsDashes)
@_word_argument
@click.argument(
    "photos",
    nargs=-1,
    metavar="PHOTO... [--not PHOTO...]",
    type=PATH,
    help="Photos that show it; after --not, those that do not.",
)
@shared_options
def teach(word: str, photos: tuple[str, ...], library: str | None, as_json: bool) -> None:
    """Teach a new word, or correct a known one, from a few indexed photos."""
    if word.startswith("--") or (os.path.isfile(word) and os.path.splitext(word)[1]):
        raise InputError("the word comes first: teach WORD PHOTO... [--not PHOTO...]")
    # A shell expands `--not cats/*` to many photos, where an option would take only the first.
    shown: list[str] = []
    absent: list[str] = []
    side = shown
    for item in photos:
        option, _, value = item.partition("=")
        if option == _NOT:
            side = absent
            side += expanded(value) if value else []
        else:
            check_no_option(item)
            side.append(item)
    if side is absent and not absent:
        raise InputError("--not needs a photo after it")
    with open_library(library) as opened:
        try:
            report = opened.teach(word, _named(opened, shown), not_photos=_named(opened, absent))
        except fwt_search.UnknownPhotoError as error:
            if shown and shown[0].isalpha() and str(error).startswith(repr(shown[0])):
                raise InputError(f'{error}: put several words in quotes, as in "{word} {shown[0]}"') from None
            raise
    _report(report, as_json)


@click.command()
@_word_argument
@click.argument(
    "photos", nargs=-1, metavar="[PHOTO]...", type=PATH, help="By default, all that were named for the word."
)
@shared_options
def unteach(word: str, photos: tuple[str, ...], library: str | None, as_json: bool) -> None:
    """Take back what was taught about a word, or about some photos."""
    with open_library(library) as opened:
        report = opened.unteach(word, _named(opened, photos))
    _report(report, as_json)


def _named(library: "fwt_search.Library", names: Iterable[str]) -> list[str | int]:
    return [photo_named(library, name) for name in names]


def _report(report: "fwt_search.TeachReport", as_json: bool) -> None:
    for note in report.notes:
        tell(f"Note: {note}.")
    basis = f"{counted(report.examples, 'example')} and {counted(report.counter_examples, 'counter-example')}"
    standing = f"matches {counted(report.matches, 'photo')}, from {basis}"
    if not (report.examples or report.counter_examples):
        standing = "has no examples any more"
    write_result(as_json, report, f"'{printable(report.word)}' {standing}.")


@click.command()
@click.option("--export", metavar="FILE", type=PATH, help="Write them to a .json file instead.")
@click.option("--import", "source", metavar="FILE", type=PATH, help="Add those that another library exported.")
@shared_options
def taught(export: str | None, source: str | None, library: str | None, as_json: bool) -> None:
    """List, export or import your taught and learned words."""
    if export is not None and source is not None:
        raise InputError("give either --export or --import")
    with open_library(library) as opened:
        if export is not None:
            _write_count("exported", opened.export_words(export), as_json)
        elif source is not None:
            _write_count("imported", opened.import_words(source), as_json)
        elif not (words := opened.taught()):
            tell("No word has been taught or learned yet.")
        elif as_json:
            write_json(words)
        else:
            write_lines(map(printable, _taught_lines(words)))


def _write_count(verb: str, count: int, as_json: bool) -> None:
    write_result(as_json, {verb: count}, f"{verb.capitalize()} {counted(count, 'word')}.")


def _taught_lines(words: "list[fwt_search.TaughtWord]") -> Iterator[str]:
    for word in words:
        yield word.word + " (learned from keywords)" * word.learned
        yield from (f"  + {photo}" for photo in word.examples)
        yield from (f"  - {photo}" for photo in word.counter_examples)


@click.command()
@click.option("--people", is_flag=True, help="Learn people's names too.")
@click.option("--undo", is_flag=True, help="Drop all that was learned. What was taught stays.")
@shared_options
def learn(people: bool, undo: bool, library: str | None, as_json: bool) -> None:
    """Learn the keywords that your photos have, and find them in the rest."""
    with open_library(library) as opened:
        if undo:
            _write_count("unlearned", opened.unlearn(), as_json)
            return
        words = opened.learn(people=people)
    if as_json:
        write_json(words)
    else:
        write_lines(["photos  precision  recall  word", *map(_learned_line, words)])
    adopted = sum(word.skipped is None for word in words)
    undo_it = " `fwt-search learn --undo` takes that back." * bool(adopted)
    tell(f"Adopted {adopted:,} of {counted(len(words), 'keyword')}.{undo_it}")


def _learned_line(word: "fwt_search.LearnedWord") -> str:
    precision, recall = ("" if share is None else f"{share:.0%}" for share in (word.precision, word.recall))
    verdict = f" (skipped: {word.skipped})" if word.skipped else ""
    return f"{word.photos:6,}  {precision:>9}  {recall:>6}  {printable(word.word)}{verdict}"
