"""The commands that convert, measure, export, try and describe a model. None needs a library."""

from typing import Annotated

import typer

import fwt_search
from fwt_search.cli.browsing import library_topics
from fwt_search.cli.options import JsonOption, LibraryOption, ThreadsOption, UnusedLibraryOption
from fwt_search.cli.terminal import link, progress_display, tell, write_json, write_lines, write_result
from fwt_search.output.text import printable

_MODEL_HELP = "A file from `train`, `convert` or `export`, or 'default'."

ModelArgument = Annotated[str, typer.Argument(metavar="MODEL", help=_MODEL_HELP)]
LabelsArgument = Annotated[
    str,
    typer.Argument(metavar="LABELS", help="A CSV with the columns file and keywords, or a folder of labelled photos."),
]
NoTextOption = Annotated[bool, typer.Option("--no-text", help="Judge by the pixels alone.")]


def convert(
    checkpoint: Annotated[
        str, typer.Argument(metavar="CHECKPOINT", help="A SigLIP checkpoint: its name on the hub, or a folder.")
    ],
    photos: Annotated[str, typer.Argument(metavar="PHOTOS", help="A folder with a few hundred photos, or more.")],
    out: Annotated[str, typer.Option("--out", metavar="MODEL", help="The model file to write, such as model.npz.")],
    threads: ThreadsOption = None,
    library: UnusedLibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a model of another SigLIP checkpoint, by measuring it on your photos."""
    with progress_display() as progress:
        fwt_search.convert(checkpoint, photos, out, threads=threads, progress=progress, warn=tell)
    tell_written(out, as_json)


def evaluate(
    model: ModelArgument,
    labels: LabelsArgument,
    masks: Annotated[
        str | None, typer.Option("--masks", metavar="DIR", help="Also count the right words in the right places.")
    ] = None,
    no_text: NoTextOption = False,
    threads: ThreadsOption = None,
    library: UnusedLibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a model on labelled photos that it was not trained on."""
    with progress_display() as progress:
        figures = fwt_search.evaluate(
            model, labels, masks=masks, text=not no_text, threads=threads, progress=progress, warn=tell
        )
    lines = (f"{name:22}{value:{',' if isinstance(value, int) else '.3f'}}" for name, value in figures.items())
    write_result(as_json, figures, *lines)


def export(
    model: ModelArgument,
    out: Annotated[str, typer.Option("--out", metavar="FILE", help="A name that ends in .onnx or .npz.")],
    library: UnusedLibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a model as one ONNX graph, or as NumPy arrays."""
    fwt_search.export(model, out)
    tell_written(out, as_json)


def annotate(
    photos: Annotated[list[str], typer.Argument(metavar="PHOTO", help="Photo files.")],
    model: Annotated[str, typer.Option("--model", metavar="MODEL", help=_MODEL_HELP)] = "default",
    words: Annotated[
        int | None, typer.Option("--words", metavar="N", min=1, help="By default, as many as each photo calls for.")
    ] = None,
    no_text: NoTextOption = False,
    library: UnusedLibraryOption = None,
    as_json: JsonOption = False,
) -> None:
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
        raise typer.Exit(2)


def topics(
    model: Annotated[str | None, typer.Argument(metavar="MODEL", help=_MODEL_HELP)] = None,
    words: Annotated[int, typer.Option("--words", metavar="N", min=1, help="How many words of each topic.")] = 8,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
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
