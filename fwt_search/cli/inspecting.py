"""The commands that describe a photo and a library."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import click

import fwt_search
from fwt_search.base.text import clock, counted, counted_media, printable
from fwt_search.cli.advice import WHEN_MISSING, with_library
from fwt_search.cli.options import PATH, open_library, photo_named, shared_options
from fwt_search.cli.terminal import link, tell, write_result

_MOST_WORDS = 25


@click.command()
@click.argument("photo", type=PATH, help="The path or the id of a photo.")
@click.option("--overlay", metavar="FILE", type=PATH, help="Also draw its words in place, as a new image.")
@shared_options
def show(photo: str, overlay: str | None, library: str | None, as_json: bool) -> None:
    """Show what is known about one photo: its metadata, its words and its writing."""
    from fwt_index.records import taken_text

    with open_library(library) as opened:
        info = opened.show(photo_named(opened, photo))
        if overlay is not None:
            labels = fwt_search.save_overlay(opened, info.id, overlay)
            tell(f"Wrote {overlay} with {counted(len(labels), 'label')}")
    plain = vars(info) | {"taken": info.taken and taken_text(info.taken, info.taken_precision), "taken_precision": None}
    write_result(as_json, info, *_photo_lines(plain))


def _photo_lines(facts: dict[str, Any]) -> Iterator[str]:
    yield link(facts.pop("path"))
    words = list(facts.pop("annotations").items())[:_MOST_WORDS]
    writing = facts.pop("writing")
    facts = {"place" if name == "places" else name: value for name, value in facts.items()}
    facts["place"] = ", ".join(facts["place"])
    facts["duration"] = facts["duration"] and clock(facts["duration"])
    size = f"{facts.pop('width')} × {facts.pop('height')}"
    facts = {"size": size, **facts, "words": ", ".join(f"{word} {probability:.0%}" for word, probability in words)}
    for name, value in facts.items():
        if name not in ("id", "root") and value not in (None, (), ""):
            yield f"  {name.replace('_', ' '):14}{printable('; '.join(value) if isinstance(value, tuple) else value)}"
    for (time, page), lines in groupby(writing, lambda line: (line.time, line.page)):
        heading = f"page {page}" if page else "writing" if time is None else f"at {clock(time)}"
        yield from (f"  {'' if number else heading:14}{printable(line.text)}" for number, line in enumerate(lines))


@click.command()
@shared_options
def status(library: str | None, as_json: bool) -> None:
    """Show what the library holds, and which files it could not read."""
    with open_library(library) as opened:
        state = opened.status()
    write_result(as_json, state, *_status_lines(state))


def _status_lines(state: "fwt_search.Status") -> Iterator[str]:
    from fwt_index.records import REFINED

    yield f"{counted_media(state.photos, state.videos)} in {printable(state.library)}"
    for root in state.roots:
        away = ", offline" if root.offline else f", {root.missing:,} missing" if root.missing else ""
        excluding = f", excluding {' '.join(root.exclude)}" if root.exclude else ""
        yield f"  {link(root.path)}: {counted_media(root.photos, root.videos)}{away}{printable(excluding)}"
    if state.missing:
        yield _advising(f"Missing: the files of {counted(state.missing, 'photo')}. {WHEN_MISSING}")
    if state.model:
        yield f"Model: {printable(state.model)}" + (f", quality {printable(state.quality)}" if state.quality else "")
    if refined := state.qualities.get(REFINED):
        yield f"Refined: {refined:,} of {counted(sum(state.qualities.values()), 'frame')}"
    if state.qualities.keys() - {state.quality, REFINED}:
        yield f"Frames by quality: {', '.join(f'{n:,} {printable(name)}' for name, n in state.qualities.items())}"
    if state.outdated:
        yield _advising(f"Not yet annotated by this model: {counted(state.outdated, 'photo')}. Run `fwt-search index`.")
    if state.vanished:
        photos = counted(state.vanished, "photo")
        yield _advising(f"Deleted, but remembered in case they come back: {photos}. `fwt-search forget` drops them.")
    if state.ocr or state.with_writing:
        yield f"Writing: read in {counted(state.with_writing, 'photo')}" + ", and --ocr is off" * (not state.ocr)
    if state.unread_writing:
        how = (
            "Run `fwt-search index`, and add again any without a file."
            if state.ocr
            else "Run `fwt-search index --ocr`."
        )
        yield _advising(f"Writing: seen but not yet read in {counted(state.unread_writing, 'photo')}. {how}")
    for heading, files in (
        ("Skipped", state.skipped),
        ("Indexed in spite of broken metadata", state.problems),
        ("Indexed, but the writing could not be read", state.writing_problems),
    ):
        if files:
            yield f"{heading}:"
            yield from (f"  {link(file.path)}: {printable(file.reason)}" for file in files)


def _advising(line: str) -> str:
    return printable(with_library(line))
