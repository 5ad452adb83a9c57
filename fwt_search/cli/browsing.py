"""The commands that tell what is in a collection."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import click

import fwt_search
from fwt_search.base.text import counted, printable
from fwt_search.cli.options import open_library, shared_options
from fwt_search.cli.terminal import link_or_id, tell, write_json, write_lines

_PAGE = 50


@click.command()
@click.argument("prefix", default="", help="Only words with a part that starts so.")
@click.option(
    "--limit", metavar="N", type=click.IntRange(0), help="0 for all. By default 50 on a terminal, all in a pipe."
)
@shared_options
def words(prefix: str, limit: int | None, library: str | None, as_json: bool) -> None:
    """List the words of your photos, the commonest first."""
    with open_library(library) as opened:
        found = opened.words(prefix)
    shown = found[: (_PAGE if sys.stdout.isatty() else None) if limit is None else limit or None]
    if as_json:
        write_json(shown)
    else:
        write_lines(f"{count:7}  {printable(word)}" for word, count in shown)
    tell(counted(len(found), "word") + " (--limit 0 shows all)" * (len(shown) < len(found)))


def library_topics(library: str | None, most_words: int, as_json: bool) -> None:
    """What `topics` does when it is given no model."""
    with open_library(library) as opened:
        found = [replace(topic, words=dict(islice(topic.words.items(), most_words))) for topic in opened.topics()]
    if as_json:
        write_json(found)
    else:
        write_lines(f"topic:{x.number:<4}{x.photos:7,}  {printable(', '.join(x.words))}" for x in found)
    tell(f"{counted(len(found), 'topic')}. `fwt-search search topic:N` finds the photos of one.")


@click.command()
@shared_options
def duplicates(library: str | None, as_json: bool) -> None:
    """List groups of exact and near copies, the best of each first. Nothing is deleted."""
    with open_library(library) as opened:
        groups = opened.duplicates()
    if as_json:
        write_json(groups)
    else:
        write_lines(line for group in groups for line in _group_lines(group))
    photos = counted(sum(map(len, groups)), "photo")
    tell(f"{photos} in {counted(len(groups), 'group')} of copies" if groups else "Found no copies.")


def _group_lines(group: "list[fwt_search.Copy]") -> Iterator[str]:
    for index, copy in enumerate(group):
        kind = "best" if not index else "exact" if copy.exact else "near"
        name = link_or_id(copy.path, copy.id)
        yield f"{kind:5} {f'{copy.width} × {copy.height}':>13}  {name}"
    yield ""
