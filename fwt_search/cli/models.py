"""The commands that convert, measure, export, try and describe a model. None needs a library."""

import click

import fwt_search
from fwt_search.base.text import printable
from fwt_search.cli.browsing import library_topics
from fwt_search.cli.options import PATH, options_without_library, shared_options, threads_option
from fwt_search.cli.terminal import link, progress_display, tell, write_json, write_lines, write_result

_MODEL_HELP = "A file from `train`, `convert` or `export`, or 'default'."

labels_argument = click.argument(
    "labels", type=PATH, help="A CSV with the columns file and keywords, or a folder of labelled photos."
)
_no_text_option = click.option("--no-text", is_flag=True, help="Judge by the pixels alone.")


@click.command()
@click.argument("checkpoint", type=PATH, help="A SigLIP checkpoint: its name on the hub, or a folder.")
@click.argument("photos", type=PATH, help="A folder with a few hundred photos, or more.")
@click.option("--out", metavar="MODEL", type=PATH, required=True, help="The model file to write, such as model.npz.")
@threads_option
@options_without_library
def convert(checkpoint: str, photos: str, out: str, threads: int | None, as_json: bool) -> None:
    """Make a model of another SigLIP checkpoint, by measuring it on your photos."""
    with progress_display() as progress:
        fwt_search.convert(checkpoint, photos, out, threads=threads, progress=progress, warn=tell)
    tell_written(out, as_json)


@click.command()
@click.argument("model", type=PATH, help=_MODEL_HELP)
@labels_argument
@click.option("--masks", metavar="DIR", type=PATH, help="Also count the right words in the right places.")
@_no_text_option
@threads_option
@options_without_library
def evaluate(model: str, labels: str, masks: str | None, no_text: bool, threads: int | None, as_json: bool) -> None:
    """Measure a model on labelled photos that it was not trained on."""
    with progress_display() as progress:
        figures = fwt_search.evaluate(
            model, labels, masks=masks, text=not no_text, threads=threads, progress=progress, warn=tell
        )
    lines = (f"{name:22}{value:{',' if isinstance(value, int) else '.3f'}}" for name, value in figures.items())
    write_result(as_json, figures, *lines)


@click.command()
@click.argument("model", type=PATH, help=_MODEL_HELP)
@click.option("--out", metavar="FILE", type=PATH, required=True, help="A name that ends in .onnx or .npz.")
@options_without_library
def export(model: str, out: str, as_json: bool) -> None:
    """Write a model as one ONNX graph, or as NumPy arrays."""
    fwt_search.export(model, out)
    tell_written(out, as_json)


@click.command()
@click.argument("photos", nargs=-1, metavar="PHOTO...", type=PATH, required=True, help="Photo files.")
@click.option("--model", metavar="MODEL", type=PATH, default="default", help=_MODEL_HELP)
@click.option("--words", metavar="N", type=click.IntRange(1), help="By default, as many as each photo calls for.")
@_no_text_option
@options_without_library
def annotate(photos: tuple[str, ...], model: str, words: int | None, no_text: bool, as_json: bool) -> None:
    """Print the words of photos, without a library."""
    with progress_display() as progress:
        loaded = fwt_search.load_model(model, progress=progress)
        loaded.prepare()
    failed = False
    for photo in photos:
        try:
            found = fwt_search.annotate(photo, loaded, words=words, text=not no_text)
        except fwt_search.InputError as error:
            tell(f"fwt-search: {error}")
            failed = True
            continue
        write_result(as_json, {"path": photo, "annotations": found}, f"{link(photo)}: {_percentages(found)}")
    if failed:
        raise click.exceptions.Exit(2)


@click.command()
@click.argument("model", type=PATH, required=False, help=_MODEL_HELP)
@click.option("--words", metavar="N", type=click.IntRange(1), default=8, help="How many words of each topic.")
@shared_options
def topics(model: str | None, words: int, library: str | None, as_json: bool) -> None:
    """List the themes of your photos, or a model's topics by their likeliest words."""
    if model is None:
        library_topics(library, words, as_json)
        return
    found = fwt_search.topics(model, words=words)
    if not found:
        tell("This model has no topics.")
    if as_json:
        write_json({"topic": number, "words": topic} for number, topic in enumerate(found))
    else:
        write_lines(f"{number:3}  {_percentages(topic)}" for number, topic in enumerate(found))


def tell_written(out: str, as_json: bool, remark: str = "") -> None:
    tell(f"Wrote {out}{remark}")
    write_result(as_json, {"out": out})


def _percentages(words: dict[str, float]) -> str:
    return printable(", ".join(f"{word} {probability:.0%}" for word, probability in words.items()))
