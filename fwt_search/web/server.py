"""Running the gallery on a socket."""

import ipaddress
import os
import socket
import threading
from contextlib import suppress
from pathlib import Path

import uvicorn

from fwt_search.base.errors import FwtSearchError, InputError
from fwt_search.library.library import Library
from fwt_search.web.access import reading_token, token_of
from fwt_search.web.api import Advise
from fwt_search.web.app import create_app
from fwt_search.web.filters import filter_counts
from fwt_search.web.pictures import ThumbnailCache
from fwt_search.web.searches import Search

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


def address_of(host: str) -> Address:
    try:
        return ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        raise InputError(f"--host is an IP address of this machine, or 0.0.0.0 for all, not {host!r}") from None


def link_to(address: Address, port: int, token: str) -> str:
    name = socket.gethostname() if address.is_unspecified else f"[{address}]" if address.version == 6 else address
    return f"http://{name}:{port}/?token={token}"


class Gallery:
    """Listens from the moment it is made, and answers once it is run."""

    def __init__(
        self, library: Library, thumbnails: ThumbnailCache, address: Address, port: int, advise: Advise = str
    ) -> None:
        token = token_of(Path(library.path))
        try:
            family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
            self._socket = socket.create_server((str(address), port), family=family)
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise InputError(f"cannot listen on {address}, port {port} ({cause}): see --port and --host") from error
        # asyncio leaves this off for a socket that it is given, and then each answer waits 40 ms for an ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = link_to(address, self._socket.getsockname()[1], token)
        self.reading_token = reading_token(token)
        app = create_app(library, thumbnails, token, advise)
        # A log of requests would hold the token and the user's searches.
        config = uvicorn.Config(
            app, log_config=None, access_log=False, lifespan="off", ws="none", proxy_headers=False, server_header=False
        )
        config.timeout_graceful_shutdown = 2  # A paused video holds its connection for as long as it is open.
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Until Ctrl-C or `stop`."""
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def warm_up(library: Library) -> threading.Thread:
    """Do in the background what would make the first searches slow, up to loading the text tower."""

    def warm() -> None:
        with suppress(FwtSearchError):  # A search that needs what failed will say so.
            hits = library.search(limit=1, sort="date", facets=True)
            library.topics(limit=1)
            filter_counts(Search.of(library, {}))
            for hit in hits:
                library.locate(hit, "something to look for")

    thread = threading.Thread(target=warm, name="warm-up", daemon=True)
    thread.start()
    return thread
