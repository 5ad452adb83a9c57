"""The gallery as an ASGI application: its routes, and how errors are answered."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anyio
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from fwt_search.base.errors import (
    FwtSearchError,
    InputError,
    LibraryBusyError,
    QueryError,
    UnknownPhotoError,
    UnreadablePhotoError,
)
from fwt_search.base.paths import AnyPath
from fwt_search.base.text import printable
from fwt_search.library.library import Library
from fwt_search.web import teaching
from fwt_search.web.access import Guard
from fwt_search.web.api import Api, Parameters
from fwt_search.web.pictures import ThumbnailCache

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATUSES = (((UnknownPhotoError, UnreadablePhotoError), 404), ((InputError, QueryError), 400), (LibraryBusyError, 423))


def create_app(library: Library, thumbnails: ThumbnailCache, token: str) -> ASGIApp:
    api, counting = Api(library, thumbnails), anyio.Lock()

    async def image(request: Request) -> Response:
        card, jpeg = await api.image(request.query_params)
        is_immutable = request.query_params.get("v") == card.fingerprint.hex()
        headers = {"Cache-Control": "private, max-age=86400, immutable"} if is_immutable else None
        return Response(jpeg, headers=headers, media_type="image/jpeg")

    async def refinements(request: Request) -> Response:
        # A drag of the slider asks at every step, and each new threshold is a count over the whole library.
        async with counting:
            if await request.is_disconnected():
                return Response(status_code=204)
            return _json(await run_in_threadpool(api.refinements, request.query_params))

    async def teach(request: Request) -> Response:
        asked = teaching.TeachRequest.from_json(await request.body())
        return _json(await run_in_threadpool(teaching.teach, library, asked))

    questions = api.state, api.search, api.completions, api.topics, api.photo, api.region, api.contributions
    routes = [
        Route("/", lambda request: FileResponse(_STATIC / "index.html", media_type=_TYPES[".html"])),
        Route("/api/image", image),
        Route("/api/refinements", refinements),
        Route("/api/teach", teach, methods=["POST"]),
        *map(_question, questions),
        Mount("/static", _Static(directory=_STATIC)),
    ]
    return Guard(Starlette(routes=routes, exception_handlers={FwtSearchError: _refusal}), token)


class _Static(StaticFiles):
    """The `mimetypes` table is the whole process's, and Windows' registry may call a script plain text there."""

    def file_response(self, full_path: AnyPath, *details: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *details, **options)
        response.headers["Content-Type"] = _TYPES.get(Path(full_path).suffix, "text/plain")
        return response


def _question(answer: Callable[[Parameters], object]) -> Route:
    return Route(f"/api/{answer.__name__}", lambda request: _json(answer(request.query_params)))


def _json(value: object) -> Response:
    """In ASCII, because a caption may hold what UTF-8 cannot."""
    return Response(json.dumps(value), headers={"Cache-Control": "no-store"}, media_type="application/json")


def _refusal(request: Request, error: Exception) -> Response:
    status = next((status for kinds, status in _STATUSES if isinstance(error, kinds)), 503)
    message = printable(error)
    return PlainTextResponse(message[:1].upper() + message[1:], status)
