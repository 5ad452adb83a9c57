"""The commands that change which photos a library holds."""

import logging
import os
from collections.abc import Iterator
from typing import Annotated

import typer

import fwt_search
from fwt_search.cli.options import JsonOption, LibraryOption, ThreadsOption, library_path, open_library
from fwt_search.cli.terminal import tell, write_result
from fwt_search.output.text import counted

_COUNTS = ("added", "changed", "moved", "removed", "skipped", "reannotated")
_MOST_LISTED = 10


def index(
    folders: Annotated[
        list[str] | None, typer.Argument(metavar="FOLDER", help="By default, every folder indexed so far.")
    ] = None,
    text: Annotated[
        str | None, typer.Option("--text", metavar="CSV", help="Text about the photos, in the columns file and text.")
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", metavar="MODEL", help="A model file to annotate with, or 'default'.")
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option("--exclude", metavar="GLOB", help="Leave these out, in place of the earlier globs. Repeatable."),
    ] = None,
    thesaurus: Annotated[
        str | None,
        typer.Option("--thesaurus", metavar="FILE", help="Your own words, synonyms and broader terms. '' for none."),
    ] = None,
    quality: Annotated[
        str | None,
        typer.Option("--quality", metavar="fast|balanced|best", help="Changing it decodes every photo again."),
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Option("--cluster", metavar="ADDRESS", help="A Dask scheduler, whose workers see the same folders."),
    ] = None,
    threads: ThreadsOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add folders of photos, or catch up with what has changed in them."""
    from fwt_search.indexing.roots import check_folder
    from fwt_search.paths import real

    path, folders = real(library_path(library)), folders or []
    if not os.path.exists(path):
        for folder in folders:  # A mistyped folder should leave no library behind.
            check_folder(real(folder), path)
    if cluster is not None:
        logging.disable()  # Dask logs each fault with a traceback, before it raises what becomes our one line.
    try:
        with open_library(path, create=bool(folders), threads=threads) as opened:
            report = opened.index(
                folders,
                text=text,
                model=model,
                exclude=exclude or None,
                thesaurus=thesaurus,
                quality=quality,
                cluster=cluster,
            )
    except KeyboardInterrupt:
        tell("Stopped. What was done is kept: run the same command to go on.")
        raise
    for warning in _warnings(report):
        tell(warning)
    counts = [f"{count:,} {name}" for name in _COUNTS if (count := getattr(report, name))]
    summary = ", ".join(counts) or "Nothing has changed"
    write_result(as_json, vars(report), f"{summary}. The library has {counted(report.photos, 'photo')}.")


def _warnings(report: "fwt_search.IndexReport") -> Iterator[str]:
    for root in report.offline:
        advice = "If it has moved, index its new place. It stays, offline, until `fwt-search forget` is given it."
        yield f"{root} is missing or empty. {advice}"
    if report.add_again:
        yield _kept_old_words(len(report.add_again))
    if report.skipped:
        yield f"Could not read {counted(report.skipped, 'file')}: `fwt-search status` says why."
    if report.with_problems:
        yield f"Some metadata of {counted(report.with_problems, 'photo')} is broken: `fwt-search status` says what."
    if kinds := report.unread_kinds:
        common = ", ".join(f"{count:,} {kind or 'without extension'}" for kind, count in kinds.most_common(5))
        yield f"Left out {counted(kinds.total(), 'file')} of other kinds: {common}{', ...' * (len(kinds) > 5)}"
    if unmatched := report.unmatched_text:
        yield f"No photo matches {counted(len(unmatched), 'row')} of the text. Paths are relative to the CSV:"
        yield from (f"  {path}" for path in unmatched[:_MOST_LISTED])
        if len(unmatched) > _MOST_LISTED:
            yield f"  and {len(unmatched) - _MOST_LISTED:,} more, which --json lists"


def _kept_old_words(count: int) -> str:
    photos = counted(count, "photo")
    return f"Kept the old words of {photos} without a file, until added again: `status --json` lists the ids."


def check(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Verify the library's files, and rebuild what is damaged."""
    with open_library(library) as opened:
        report = opened.check()
    found = ", ".join(f"{kind} ({count:,})" for kind, count in report.damaged.items()) or "nothing new"
    done = f"Decoded {counted(report.decoded, 'picture')} and annotated {counted(report.reannotated, 'photo')}"
    is_sound = not (report.damaged or report.reannotated)
    write_result(as_json, vars(report), "Found no damage." if is_sound else f"Damaged: {found}. {done} again.")
    if ids := report.without_thumbnail:
        tell(f"These photos have no thumbnail until they are added again: {', '.join(map(repr, ids))}")
    if report.add_again:
        tell(_kept_old_words(len(report.add_again)))
    if report.waiting:
        files = counted(len(report.waiting), "file")
        raise fwt_search.LibraryError(
            f"could not decode {files} again, such as {report.waiting[0]}: run `fwt-search index` once it is there"
        )


def forget(
    roots: Annotated[
        list[str] | None, typer.Argument(metavar="FOLDER", help="Indexed folders to drop, with their photos.")
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Drop what is kept about vanished photos, or drop whole folders. No photo is deleted."""
    with open_library(library) as opened:
        forgotten = opened.forget(*roots or [])
        offline = [root.path for root in opened.status().roots if root.offline]
    for root in () if roots else offline:
        tell(f"{root} is offline, and stays unless you name it.")
    write_result(as_json, {"forgotten": forgotten}, f"Forgot {counted(forgotten, 'photo')}.")
