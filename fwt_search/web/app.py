"""The gallery as an ASGI application: its routes, and how errors are answered."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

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
from fwt_search.web.api import Advise, Api
from fwt_search.web.cards import Json, handles_in
from fwt_search.web.downloads import Downloads, original_path
from fwt_search.web.openapi import description
from fwt_search.web.pictures import ThumbnailCache
from fwt_search.web.searches import Parameters

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATUSES = (((UnknownPhotoError, UnreadablePhotoError), 404), ((InputError, QueryError), 400), (LibraryBusyError, 423))
_BYTES = "application/octet-stream"  # Whatever a file holds, no browser will run it.


def create_app(library: Library, thumbnails: ThumbnailCache, token: str, advise: Advise = str) -> Guard:
    api, downloads = Api(library, thumbnails, advise), Downloads(library)

    async def image(request: Request) -> Response:
        card, jpeg = await api.image(request.query_params)
        is_immutable = request.query_params.get("v") == card.fingerprint.hex()
        headers = {"Cache-Control": "private, max-age=86400, immutable"} if is_immutable else None
        return Response(jpeg, headers=headers, media_type="image/jpeg")

    def original(request: Request) -> Response:
        card = api.card(request.query_params)
        return FileResponse(original_path(card), media_type=_BYTES, filename=card.name)

    def video(request: Request) -> Response:
        if (card := api.card(request.query_params)).record.duration is None:
            raise InputError(f"{card.name} is no video")
        # Browsers look inside a video for its format, once they are told that it is one.
        kind = "webm" if card.name.lower().endswith((".webm", ".mkv")) else "mp4"
        return FileResponse(original_path(card), media_type=f"video/{kind}")

    def archive(request: Request) -> Response:
        headers = {"Content-Disposition": 'attachment; filename="photos.zip"'}
        return StreamingResponse(downloads.zip(request.query_params.get("ticket", "")), 200, headers, "application/zip")

    reads = api.state, api.search, api.topics, api.taught, api.photo, api.region, api.contributions
    routes = [
        Route("/", lambda request: FileResponse(_STATIC / "index.html", media_type=_TYPES[".html"])),
        Route("/api/image", image),
        Route("/api/original", original),
        Route("/api/openapi.json", lambda request: _json(description())),
        *map(_get, reads),
        *map(_get_in_turn, (api.refinements, api.filters, api.completions)),
        # These are the page's alone.
        _post("teach", partial(teaching.teach, library)),
        _post("forget", partial(teaching.forget, library)),
        _post("files", lambda asked: downloads.offer(handles_in(asked, "photos"))),
        Route("/api/video", video, include_in_schema=False),
        Route("/api/zip", archive, include_in_schema=False),
        Mount("/static", _Static(directory=_STATIC)),
    ]
    return Guard(Starlette(routes=routes, exception_handlers={FwtSearchError: partial(_error_response, advise)}), token)


class _Static(StaticFiles):
    """The `mimetypes` table is the whole process's, and Windows' registry may call a script plain text there."""

    def file_response(self, full_path: AnyPath, *details: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *details, **options)
        response.headers["Content-Type"] = _TYPES.get(Path(full_path).suffix, "text/plain")
        return response


def _get(answer: Callable[[Parameters], object]) -> Route:
    return Route(f"/api/{answer.__name__}", lambda request: _json(answer(request.query_params)))


def _get_in_turn(answer: Callable[[Parameters], object]) -> Route:
    """Typing and dragging ask at every step, so these take turns, and those that were given up are passed over."""
    turn = anyio.Lock()

    async def respond(request: Request) -> Response:
        async with turn:
            if await request.is_disconnected():
                return Response(status_code=204)
            return _json(await run_in_threadpool(answer, request.query_params))

    return Route(f"/api/{answer.__name__}", respond)


def _post(name: str, answer: Callable[[Json], object]) -> Route:
    async def respond(request: Request) -> Response:
        try:
            asked = json.loads(await request.body())
        except (ValueError, RecursionError):
            asked = None
        if not isinstance(asked, dict):
            raise InputError("the request is no JSON object")
        return _json(await run_in_threadpool(answer, asked))

    return Route(f"/api/{name}", respond, methods=["POST"], include_in_schema=False)


def _json(value: object) -> Response:
    """In ASCII, because a caption may hold what UTF-8 cannot."""
    return Response(json.dumps(value), headers={"Cache-Control": "no-store"}, media_type="application/json")


def _error_response(advise: Advise, request: Request, error: Exception) -> Response:
    status = next((status for kinds, status in _STATUSES if isinstance(error, kinds)), 503)
    message = advise(printable(error))
    return PlainTextResponse(message[:1].upper() + message[1:], status)
