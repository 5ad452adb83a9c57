"""Who may use the gallery: whoever has its link, and no other web site that their browser has open."""

import hashlib
import hmac
import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fwt_search.base.cache import is_own, is_private, private_folder

_TOKEN_FILE = "gallery-token"
_COOKIE_SECONDS = 400 * 86_400  # The longest that browsers allow.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def token_of(library: Path) -> str:
    """The same at every start. It is kept in the library, or in the cache if the library cannot keep it secret."""
    return (
        _kept_token(library / _TOKEN_FILE)
        or _kept_token(private_folder("galleries") / _digest(os.fsencode(library.resolve())))
        or secrets.token_urlsafe(24)
    )


def reading_token(token: str) -> str:
    """For programs. It answers the read-only calls, and the gallery's token cannot be told from it."""
    return hmac.new(token.encode(), b"read", "sha256").hexdigest()[:32]


def _kept_token(file: Path) -> str | None:
    """A token that others could read, as after a careless copy, is replaced. Another account's is left alone."""
    with suppress(OSError):
        if os.path.lexists(file):
            if is_private(file) and re.fullmatch(rb"[\w-]{32,}", kept := file.read_bytes().strip()):
                return kept.decode()
            if not is_own(file):
                return None
            file.unlink()
        file.touch(0o600, exist_ok=False)
        if is_private(file):  # Memory cards and some network drives have no modes.
            file.write_text(token := secrets.token_urlsafe(24))
            return token
        file.unlink()
    return None


@dataclass(frozen=True)
class Guard:
    """Middleware. Any host name is answered, since a site that points its own name here has no cookie."""

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None

        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if refusal is None and scope["path"] == "/":
                    attributes = f"Max-Age={_COOKIE_SECONDS}; HttpOnly; SameSite=Lax"
                    headers.append("Set-Cookie", f"{self._cookie}={self.token}; {attributes}")
            await send(message)

        await (refusal or self.app)(scope, receive, send_protected)

    @property
    def _cookie(self) -> str:
        """Each library has its own, because browsers share cookies between ports."""
        return f"fwt-search-{_digest(self.token.encode())}"

    def _refusal(self, request: Request) -> Response | None:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._bearer_refusal(request, bearer.strip())
        if _is_from_another_site(request, request.headers.get("host", "")):
            return PlainTextResponse("Only the gallery's own page may ask this.", 403)
        for given in (request.query_params.get("token", ""), request.cookies.get(self._cookie, "")):
            if _is_same(given, self.token):
                return None
        return PlainTextResponse("Open the link that `fwt-search serve` printed, or send its token as a bearer.", 403)

    def _bearer_refusal(self, request: Request, given: str) -> Response | None:
        """No other site can make a browser send this header. It never reaches the page, which sets the cookie."""
        if not (_is_same(given, reading_token(self.token)) or _is_same(given, self.token)):
            return PlainTextResponse("That is not this library's token.", 401, {"WWW-Authenticate": "Bearer"})
        if request.method not in ("GET", "HEAD") or not request.scope["path"].startswith("/api/"):
            return PlainTextResponse("A bearer token is for the read-only calls under /api/.", 403)
        return None


def _is_same(given: str, token: str) -> bool:
    return given.isascii() and secrets.compare_digest(given, token)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _is_from_another_site(request: Request, host: str) -> bool:
    origin = request.headers.get("origin")
    if origin is not None or request.method not in ("GET", "HEAD"):
        return origin not in (f"http://{host}", f"https://{host}")
    # A link from elsewhere may lead to the page itself, which holds no data.
    return request.scope["path"] != "/" and request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
