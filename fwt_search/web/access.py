"""Who may use the gallery: this machine's user, and no other web site that their browser has open."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


@dataclass(frozen=True)
class Guard:
    """Middleware. Without a token only `hosts` are answered, so a site that points its own name here gets nothing.

    With a token any name is answered, since such a site has no cookie.
    """

    app: ASGIApp
    hosts: Collection[str]
    token: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._instead(Request(scope)) if scope["type"] == "http" else None
        await (answer or self.app)(scope, receive, send_protected)

    def _instead(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        if _is_from_another_site(request, host):
            return PlainTextResponse("Only the gallery's own page may ask this.", 403)
        if self.token is None:
            name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
            if name.lower() in self.hosts:
                return None
            return PlainTextResponse("Open the gallery at the address that `fwt-search serve` printed.", 403)
        cookie = f"fwt-search-{request.scope['server'][1]}"  # Browsers share cookies between ports.
        if self._is_token(request.query_params.get("token", "")):
            welcome = RedirectResponse("./", 303)
            welcome.set_cookie(cookie, self.token, httponly=True, samesite="lax")
            return welcome
        if self._is_token(request.cookies.get(cookie, "")):
            return None
        return PlainTextResponse("Open the link that `fwt-search serve` printed, with its token.", 403)

    def _is_token(self, given: str) -> bool:
        return given.isascii() and secrets.compare_digest(given, self.token or "")


def _is_from_another_site(request: Request, host: str) -> bool:
    origin = request.headers.get("origin")
    if origin is not None or request.method not in ("GET", "HEAD"):
        return origin not in (f"http://{host}", f"https://{host}")
    # A link from elsewhere may lead to the page itself, which holds no data.
    return request.scope["path"] != "/" and request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
