"""The command that trains a model. An option that is left out takes its default from the method."""

from typing import Annotated, Any

import typer

import fwt_search
from fwt_search.cli.models import LabelsArgument, tell_written
from fwt_search.cli.options import JsonOption, ThreadsOption, UnusedLibraryOption
from fwt_search.cli.terminal import progress_display, tell
from fwt_search.output.text import counted

_SHARED = ("library", "as_json")


def _option(metavar: str, help_: str) -> Any:
    return typer.Option(metavar=metavar, help=help_)


def train(
    context: typer.Context,
    labels: LabelsArgument,
    out: Annotated[str, _option("MODEL", "The file to write: ONNX if its name ends in .onnx, else NumPy's .npz.")],
    method: Annotated[str | None, _option("NAME", "fwt (the default), sml or blob.")] = None,
    features: Annotated[str | None, _option("NAME", "siglip (the default), dct or segments.")] = None,
    add_to: Annotated[str | None, _option("MODEL", "Add the labels' new words to this model.")] = None,
    seed: Annotated[int, _option("N", "The same seed gives the same model.")] = 0,
    threads: ThreadsOption = None,
    topics: Annotated[int | None, _option("K", "fwt: the number of topics. By default it is chosen.")] = None,
    candidates: Annotated[int | None, _option("M", "fwt: how many words choose a photo's topics.")] = None,
    rarity: Annotated[float | None, _option("R", "fwt: more weight for rare words, from 0 to 1.")] = None,
    tag_photos: Annotated[int | None, _option("N", "fwt: a tag must be in the text of so many photos.")] = None,
    topics_by: Annotated[str | None, _option("NAME", "Mixtures: choose K by validation or perplexity.")] = None,
    tags: Annotated[str | None, _option("NAME", "Mixtures: tags in the topics are anchored, joint or none.")] = None,
    photo_components: Annotated[int | None, _option("C", "Mixtures: Gaussians for each photo.")] = None,
    word_components: Annotated[int | None, _option("L", "Mixtures: Gaussians for each word.")] = None,
    views: Annotated[str | None, _option("LIST", "Mixtures: feature views, such as luminance,colour.")] = None,
    blobs: Annotated[int | None, _option("N", "blob: the number of blob tokens.")] = None,
    clustering: Annotated[str | None, _option("NAME", "blob: ptk or pts.")] = None,
    matrix: Annotated[str | None, _option("NAME", "blob: m1 (counts) or m2 (tf-idf).")] = None,
    table: Annotated[str | None, _option("NAME", "blob: how p(word | blob) is estimated, such as em.")] = None,
    annotation: Annotated[str | None, _option("NAME", "blob: table or cmrm.")] = None,
    library: UnusedLibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train a model on labelled photos."""
    given = {name: value for name, value in context.params.items() if value is not None and name not in _SHARED}
    with progress_display() as progress:
        model = fwt_search.train(**given, progress=progress, warn=tell)
    tell_written(out, as_json, f", a model of {counted(len(model.vocabulary.words), 'word')}.")
