"""The command `serve`."""

from contextlib import closing
from typing import Annotated

import typer

import fwt_search
from fwt_search.cli.options import JsonOption, LibraryOption, library_path
from fwt_search.cli.terminal import tell, write_result


def serve(
    port: Annotated[int, typer.Option("--port", metavar="N", min=0, max=65535, help="0 takes any free one.")] = 8470,
    host: Annotated[
        str, typer.Option("--host", metavar="ADDRESS", help="Beyond loopback, visitors need the link's token.")
    ] = "127.0.0.1",
    require_token: Annotated[
        bool, typer.Option("--require-token", help="Need the token on loopback too, as on a shared machine.")
    ] = False,
    cache_mb: Annotated[
        int, typer.Option("--cache-mb", metavar="N", min=0, help="The most megabytes of thumbnails to keep.")
    ] = 1000,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Search, look at and teach your photos in a web browser."""
    from fwt_search.cache import cache_folder
    from fwt_search.web.pictures import ThumbnailCache
    from fwt_search.web.server import Gallery, address_of, token_for, warm_up

    address = address_of(host)
    with (
        fwt_search.Library(library_path(library), create=False) as opened,
        closing(ThumbnailCache(cache_folder() / "thumbnails", cache_mb * 10**6)) as thumbnails,
    ):
        gallery = Gallery(opened, thumbnails, address, port, token_for(address, require_token))
        write_result(as_json, {"url": gallery.url}, gallery.url)
        if not address.is_loopback:
            tell("Whoever has this link can see and teach your photos, and the connection is not encrypted.")
        tell("Open the link in your browser. Ctrl-C stops the gallery.")
        warming = warm_up(opened)
        try:
            gallery.run()
        finally:
            warming.join()  # Native code may abort if Python exits under it. A second Ctrl-C does not wait.
