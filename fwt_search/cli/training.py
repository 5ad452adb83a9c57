"""The command that trains a model. An option that is left out takes its default from the method."""

from typing import Any

import click

import fwt_search
from fwt_search.base.text import counted
from fwt_search.cli.models import labels_argument, tell_written
from fwt_search.cli.options import PATH, options_without_library, threads_option
from fwt_search.cli.terminal import progress_display, tell


@click.command()
@labels_argument
@click.option(
    "--out",
    metavar="MODEL",
    type=PATH,
    required=True,
    help="The file to write: ONNX if it ends in .onnx, else NumPy's .npz.",
)
@click.option("--method", metavar="NAME", help="fwt (the default), sml or blob.")
@click.option("--features", metavar="NAME", help="siglip (the default), dct or segments.")
@click.option("--add-to", metavar="MODEL", type=PATH, help="Add the labels' new words to this model.")
@click.option("--seed", metavar="N", default=0, help="The same seed gives the same model.")
@threads_option
@click.option("--topics", metavar="K", type=int, help="fwt: the number of topics. By default it is chosen.")
@click.option("--candidates", metavar="M", type=int, help="fwt: how many words choose a photo's topics.")
@click.option("--rarity", metavar="R", type=float, help="fwt: more weight for rare words, from 0 to 1.")
@click.option("--tag-photos", metavar="N", type=int, help="fwt: a tag must be in the text of so many photos.")
@click.option("--topics-by", metavar="NAME", help="Mixtures: choose K by validation or perplexity.")
@click.option("--tags", metavar="NAME", help="Mixtures: tags in the topics are anchored, joint or none.")
@click.option("--photo-components", metavar="C", type=int, help="Mixtures: Gaussians for each photo.")
@click.option("--word-components", metavar="L", type=int, help="Mixtures: Gaussians for each word.")
@click.option("--views", metavar="LIST", help="Mixtures: feature views, such as luminance,colour.")
@click.option("--blobs", metavar="N", type=int, help="blob: the number of blob tokens.")
@click.option("--clustering", metavar="NAME", help="blob: ptk or pts.")
@click.option("--matrix", metavar="NAME", help="blob: m1 (counts) or m2 (tf-idf).")
@click.option("--table", metavar="NAME", help="blob: how p(word | blob) is estimated, such as em.")
@click.option("--annotation", metavar="NAME", help="blob: table or cmrm.")
@options_without_library
def train(labels: str, out: str, as_json: bool, **settings: Any) -> None:
    """Train a model on labelled photos."""
    given = {name: value for name, value in settings.items() if value is not None}
    with progress_display() as progress:
        model = fwt_search.train(labels, out=out, **given, progress=progress, warn=tell)
    tell_written(out, as_json, f", a model of {counted(len(model.vocabulary.words), 'word')}.")
