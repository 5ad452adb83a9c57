"""The command `serve`."""

from contextlib import closing, nullcontext
from functools import partial

import click

import fwt_search
from fwt_search.base.errors import LibraryBusyError
from fwt_search.base.progress import Progress, Step, Waiting
from fwt_search.cli.advice import with_library
from fwt_search.cli.indexing import summary_of, warnings_of
from fwt_search.cli.options import library_path, shared_options
from fwt_search.cli.terminal import progress_display, tell, write_result
from fwt_search.cli.watching import watch_options, watch_settings, watching


@click.command()
@click.option("--port", metavar="N", type=click.IntRange(0, 65535), default=8470, help="0 takes any free one.")
@click.option("--host", metavar="ADDRESS", default="127.0.0.1", help="0.0.0.0 lets other machines use the link.")
@click.option("--require-token", is_flag=True, hidden=True, expose_value=False, help="It is always required.")
@click.option("--cache-mb", metavar="N", type=click.IntRange(0), default=1000, help="The most megabytes of thumbnails.")
@watch_options
@shared_options
def serve(
    port: int,
    host: str,
    cache_mb: int,
    watch: bool,
    rescan: float | None,
    refine: bool,
    library: str | None,
    as_json: bool,
) -> None:
    """Search, look at and teach your photos in a web browser."""
    from fwt_search.base.cache import private_folder
    from fwt_search.web.pictures import ThumbnailCache
    from fwt_search.web.server import Gallery, address_of, warm_up

    address, settings = address_of(host), watch_settings(watch, rescan, refine)
    is_new = not any(library_path(library).glob("*"))
    with (
        progress_display() as show,
        fwt_search.Library(library_path(library), progress=partial(_on_step, show)) as opened,
        closing(ThumbnailCache(private_folder("thumbnails"), cache_mb * 10**6)) as thumbnails,
    ):
        gallery = Gallery(opened, thumbnails, address, port, with_library)
        write_result(as_json, {"url": gallery.url, "token": gallery.reading_token}, gallery.url)
        if not address.is_loopback:
            tell("Whoever has this link can see and teach your photos, and the connection is not encrypted.")
        tell("Open the link in your browser. Ctrl-C stops the gallery.")
        if is_new:
            tell(f"There was no library at {opened.path}, so it is empty. Add photos with `fwt-search index FOLDER`.")
        warming = warm_up(opened)
        try:
            with watching(opened, partial(_tell_report, opened), settings) if watch else nullcontext():
                gallery.run()
        finally:
            warming.join()  # Native code may abort if Python exits under it. A second Ctrl-C does not wait.


def _tell_report(library: "fwt_search.Library", report: "fwt_search.IndexReport") -> None:
    for line in (*warnings_of(library, report), summary_of(report)):
        tell(line)


def _on_step(show: Progress, step: Step) -> None:
    """A request does not wait for a stopped process: the page says who it is, and asks again."""
    if isinstance(step, Waiting):
        show(step)
        if step.is_stopped:
            raise LibraryBusyError(step.stage)
