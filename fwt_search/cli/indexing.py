"""The commands that change which photos a library holds."""

import logging
import os
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from typing import Any

import click

import fwt_search
from fwt_search.base.paths import enclosing, is_within, real
from fwt_search.base.text import counted, counted_media, printable
from fwt_search.cli.advice import for_shell
from fwt_search.cli.options import PATH, library_path, open_library, shared_options, threads_option
from fwt_search.cli.terminal import resumable, tell, write_result
from fwt_search.cli.watching import watch_options, watch_settings

_COUNTS = ("added", "changed", "moved", "removed", "skipped", "reannotated")
_MOST_LISTED = 10


@click.command()
@click.argument("folders", nargs=-1, metavar="[FOLDER]...", type=PATH, help="By default, every folder indexed so far.")
@click.option("--text", metavar="CSV", type=PATH, help="Text about the photos, in the columns file and text.")
@click.option("--model", metavar="MODEL", type=PATH, help="A model file to annotate with, or 'default'.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="Leave these out from now on. Repeatable.")
@click.option("--unexclude", metavar="GLOB", multiple=True, help="Take back an earlier --exclude. Repeatable.")
@click.option("--thesaurus", metavar="FILE", type=PATH, help="Your own words and synonyms. '' for none.")
@click.option("--quality", metavar="fast|balanced|best", help="Changing it decodes every photo again.")
@click.option("--ocr/--no-ocr", default=None, help="From now on, also read the writing in pictures that show some.")
@click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler, whose workers see the same folders.")
@watch_options
@threads_option
@shared_options
def index(
    folders: tuple[str, ...],
    exclude: tuple[str, ...],
    watch: bool,
    rescan: float | None,
    refine: bool,
    threads: int | None,
    library: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Add folders of photos, or catch up with what has changed in them."""
    from fwt_search.indexing.roots import check_folder

    path, watching = real(library_path(library)), watch_settings(watch, rescan, refine)
    if not os.path.exists(path):
        for folder in folders:  # A mistyped folder should leave no library behind.
            check_folder(real(folder), path)
    if settings["ocr"]:
        from fwt_search.ocr.engine import load_engine

        load_engine()  # Nor should a missing extra.
    if settings["cluster"] is not None:
        logging.disable()  # Dask logs each fault with a traceback, before it raises what becomes our one line.
    with resumable():
        if not watch or exclude or any(value not in (None, ()) for value in settings.values()):
            with open_library(path, create=bool(folders), threads=threads) as opened:
                report = opened.index(folders, exclude=exclude or None, **settings)
                warnings = list(warnings_of(opened, report))
            _write(report, warnings, as_json)
        if watch:
            with open_library(path, create=bool(folders), threads=threads) as opened:
                tell("Watching for changes. Ctrl-C stops it.")
                opened.watch(folders, on_report=lambda x: _write(x, warnings_of(opened, x), as_json), **watching)


def _write(report: "fwt_search.IndexReport", warnings: Iterable[str], as_json: bool) -> None:
    for warning in warnings:
        tell(warning)
    write_result(as_json, report, summary_of(report))


def summary_of(report: "fwt_search.IndexReport") -> str:
    counts = ", ".join(f"{count:,} {name}" for name in _COUNTS if (count := getattr(report, name)))
    if report.read:
        counts = f"{counts + '. ' * bool(counts)}Read the writing in {counted(report.read, 'photo')}"
    holding = f"The library {printable(report.library)} has {counted_media(report.photos, report.videos)}"
    return f"{counts or 'Nothing has changed'}. {holding}."


def warnings_of(library: "fwt_search.Library", report: "fwt_search.IndexReport") -> Iterator[str]:
    from fwt_search.photos.kinds import VIDEOS

    in_use = {root.path for root in library.status().roots if root.photos} if report.offline else set()
    for root in report.offline:
        kept = "Its photos stay, offline. If it has moved, index its new place"
        has_photos = any(is_within(inner, root) for inner in in_use)  # `forget` takes the roots inside it too.
        standing = kept if has_photos else "The library has no photo there any more"
        yield f"{root} is missing or empty. {standing}. To drop it: fwt-search forget {for_shell(root)}"
    if report.add_again:
        yield _kept_old_words(len(report.add_again))
    if report.skipped:
        yield f"Skipped {counted(report.skipped, 'file')}: `fwt-search status` says why."
    if report.with_problems:
        yield f"Some metadata of {counted(report.with_problems, 'photo')} is broken: `fwt-search status` says what."
    if kinds := report.unread_kinds:
        common = ", ".join(f"{count:,} {kind or 'without extension'}" for kind, count in kinds.most_common(5))
        yield f"Left out {counted(kinds.total(), 'file')} of other kinds: {common}{', ...' * (len(kinds) > 5)}"
        if kinds.keys() & VIDEOS and not find_spec("av"):
            yield "To index videos, add the extra `video`: pip install av"
    if unmatched := report.unmatched_text:
        yield f"No photo matches {counted(len(unmatched), 'row')} of the text. Paths are relative to the CSV:"
        yield from (f"  {path}" for path in unmatched[:_MOST_LISTED])
        if len(unmatched) > _MOST_LISTED:
            yield f"  and {len(unmatched) - _MOST_LISTED:,} more, which --json lists"


def _kept_old_words(count: int) -> str:
    photos = counted(count, "photo")
    return f"Could not encode {photos} without a file, until added again: `fwt-search status --json` lists the ids."


@click.command()
@shared_options
def check(library: str | None, as_json: bool) -> None:
    """Verify the library's files, and rebuild what is damaged."""
    with open_library(library) as opened:
        report = opened.check()
    found = ", ".join(f"{kind} ({count:,})" for kind, count in report.damaged.items()) or "nothing new"
    done = f"Decoded {counted(report.decoded, 'picture')} and annotated {counted(report.reannotated, 'photo')}"
    is_sound = not (report.damaged or report.reannotated)
    write_result(as_json, report, "Found no damage." if is_sound else f"Damaged: {found}. {done} again.")
    if ids := report.without_thumbnail:
        tell(f"These photos have no thumbnail until they are added again: {', '.join(map(repr, ids))}")
    if report.add_again:
        tell(_kept_old_words(len(report.add_again)))
    if report.waiting:
        files = counted(len(report.waiting), "file")
        raise fwt_search.LibraryError(
            f"could not decode {files} again, such as {report.waiting[0]}: run `fwt-search index` once it is there"
        )


@click.command()
@click.argument("roots", nargs=-1, metavar="[FOLDER]...", type=PATH, help="Indexed folders to drop, with their photos.")
@click.option("--writing", is_flag=True, help="Erase only the writing that --ocr has read, and read no more.")
@shared_options
def forget(roots: tuple[str, ...], writing: bool, library: str | None, as_json: bool) -> None:
    """Drop what is kept about deleted photos, or drop whole folders. No photo is deleted."""
    if writing and roots:
        raise fwt_search.InputError("--writing is for the whole library: name no folder")
    if writing:
        with open_library(library) as opened:
            erased = opened.forget_writing()
        write_result(as_json, {"forgotten": erased}, f"Forgot the writing in {counted(erased, 'photo')}.")
        return
    with open_library(library) as opened:
        before = opened.search(limit=1).total
        forgotten = opened.forget(*roots)
        after = opened.status()
    left = {root.path: root for root in after.roots}
    offline = [path for path, root in left.items() if root.offline]
    for root in roots if not forgotten else ():
        if outer := enclosing(real(root), left):
            tell(f"{root} is still part of {outer[-1]}. To leave it out, run `fwt-search index --exclude GLOB`.")
    for root in () if roots else offline:
        tell(f"{root} is offline, and stays unless you name it.")
    deleted = forgotten - (before - after.photos)
    remark = f", of which {deleted:,} had been deleted already" * (deleted > 0)
    write_result(as_json, {"forgotten": forgotten}, f"Forgot {counted(forgotten, 'photo')}{remark}.")
