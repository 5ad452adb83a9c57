"""The OpenAPI description of the read-only calls. A test holds every route and answer to it."""

from importlib.metadata import version
from typing import get_args

from fwt_index.query import Sort
from fwt_search.web.cards import Json
from fwt_search.web.searches import NUMBERS


def _typed(kind: str, about: str = "", *, null: bool = False) -> Json:
    return {"type": [kind, "null"] if null else kind} | ({"description": about} if about else {})


def _text(about: str = "", *, null: bool = False) -> Json:
    return _typed("string", about, null=null)


def _count(about: str = "", *, null: bool = False) -> Json:
    return _typed("integer", about, null=null)


def _share(about: str = "", *, null: bool = False) -> Json:
    return _typed("number", about, null=null)


def _flag(about: str = "", *, null: bool = False) -> Json:
    return _typed("boolean", about, null=null)


def _list(items: Json, about: str = "") -> Json:
    return _typed("array", about) | {"items": items}


def _object(fields: dict[str, Json], about: str = "", *, null: bool = False) -> Json:
    return _typed("object", about, null=null) | {"properties": fields, "required": list(fields)}


def _number(name: str, about: str) -> Json:
    default, allowed = NUMBERS[name]
    return _count(about) | {"default": default, "minimum": allowed[0], "maximum": allowed[-1]}


_CARD = {
    "id": _text("Names the photo in the other calls, and after `like:`."),
    "version": _text("Changes with the picture."),
    "name": _text("The file's name, or the id of a photo that has no file."),
    "path": _text(null=True),
    "width": _count(),
    "height": _count(),
    "duration": _share("A video's, in seconds.", null=True),
    "taken": _text("Local time, as ISO 8601. It is the start of the period that `precision` names.", null=True),
    "precision": _text("year, month, day or time.", null=True),
}
_MOMENT = {
    "frame": _count("The number of the frame that fits the search best, for `image`."),
    "time": _share("That frame's, in seconds, in a video or an animation.", null=True),
}
_FRAME = {"frame": _count(), "time": _share(null=True), "page": _count(null=True), "matched": _flag()}
_CARDS = _list(_object(_CARD))
_CONDITION = {
    "query": _text("In the query language."),
    "opposite": _text("The query for all other photos."),
    "label": _text("In plain words, without its sign."),
    "signed": _text("In plain words."),
    "word": _text("What can be located in a picture, if anything.", null=True),
    "excluded": _flag(),
}
_CHIP = _object(_CONDITION | {"photo": _object(_CARD, "The photo of a `like:`.", null=True)})
_CHOICE = {"label": _text(), "query": _text("Add it to `q` after ` AND `."), "count": _count("What that would find.")}
_REASON = _CONDITION | {
    "key": _text("The word's spelling in `words`.", null=True),
    "matched": _flag(),
    "source": _text("A term's strongest evidence, such as pixels, text, keyword or correction.", null=True),
    "probability": _share("The score of a word, a likeness or a topic.", null=True),
    "seen": _flag("Whether the picture itself shows it."),
    "account": _text("The same in a few words."),
}
_WORD = {
    "word": _text(),
    "key": _text(),
    "query": _text(),
    "probability": _share("0 if it is under 0.2."),
    "verdict": _flag("What the user has said of it.", null=True),
}
_LINE = {
    "text": _text(),
    "box": _list(_share(), "Left, top, right and bottom, from 0 to 1."),
    "confidence": _share(),
    "time": _share("In a video, in seconds.", null=True),
    "page": _count(null=True),
    "matched": _flag("Whether words of `q` were found on it."),
}
_FACT = {"name": _text(), "values": _list(_object({"text": _text(), "query": _text(null=True)}))}

_PARAMETERS = {
    "q": _text("A query, such as `dog on the beach -person date:2023`. Without one, all photos."),
    "strictness": _number("strictness", "The probability, in percent, from which an included word counts."),
    "sort": _text("By default `score`, or `date` if nothing scores.") | {"enum": list(get_args(Sort))},
    "limit": _number("limit", "The most photos to return."),
    "offset": _number("offset", "How many to pass over."),
    "around": _text("A photo's id: return the page that holds it, or else the one around `offset`."),
    "text": _text("What has been typed so far."),
    "photo": _text("A photo's id."),
    "word": _text("A word or a phrase."),
    "size": _text("400 pixels high, about 6 megapixels, or every pixel.") | {"enum": ["small", "large", "full"]},
    "frame": _number("frame", "Which frame of a video, an animation or a file of several pages."),
    "v": _text("The photo's `version`, which lets the answer be cached."),
}
_REQUIRED = ("photo", "word")
_SEARCH = ("q", "strictness")

# For each call: what it is for, its parameters, and its answer's schema or media type.
_CALLS: dict[str, tuple[str, tuple[str, ...], Json | str]] = {
    "search": (
        "Find photos by words, a sentence or filters. `-word` excludes.",
        (*_SEARCH, "sort", "limit", "offset", "around"),
        _object(
            {
                "version": _text("The library's, as in `state`."),
                "query": _text("As it was read."),
                "total": _count("On all pages together."),
                "videos": _count("How many of them are videos."),
                "offset": _count(),
                "sort": _text(),
                "ranked": _flag("Whether scores tell the photos apart."),
                "has_threshold": _flag("Whether `strictness` changes the result."),
                "chips": _list(_CHIP, "The conditions that all hold."),
                "notes": _list(_text(), "To be shown to the user."),
                "suggestion": _text("The query in another spelling.", null=True),
                "photos": _list(_object(_CARD | _MOMENT | {"score": _share("From 0 to 1.")})),
            }
        ),
    ),
    "refinements": (
        "The commonest words that split a search's photos, and how many photos each of its exclusions keeps out.",
        _SEARCH,
        _object(
            {
                "words": _list(_object(_CHOICE | {"excludes": _count("How many excluding it would remove.")})),
                "left_out": _list(_object({"chip": _CHIP, "count": _count()})),
            }
        ),
    ),
    "filters": (
        "The dates, places, folders, cameras, people and kinds of a search's photos.",
        _SEARCH,
        _object(
            dict.fromkeys(("date", "place", "folder", "camera", "person", "kind"), _list(_object(_CHOICE)))
            | {"years": _list(_object({"year": _count(), "count": _count()}), "The newest first.")}
        ),
    ),
    "completions": (
        "Words and filters that finish a text, counted within a search.",
        (*_SEARCH, "text"),
        _list(
            _object(
                {
                    "label": _text(),
                    "kind": _text("`word`, or one of the groups of `filters`."),
                    "query": _text("The whole text, finished."),
                    "opposite": _text("The same with the ending's sign turned."),
                    "count": _count("Null in a sentence.", null=True),
                    "excluded": _flag(),
                    "alone": _flag("Whether it is only found outside the search."),
                }
            )
        ),
    ),
    "topics": ("The library's themes, the largest first.", (), _list(_object(_CHOICE | {"examples": _CARDS}))),
    "taught": (
        "The words that the user has taught or corrected, with the photos marked for and against each.",
        (),
        _list(
            _object(
                {
                    "word": _text(),
                    "query": _text(),
                    "learned": _flag("Whether it was learned from keywords."),
                    "photos": _CARDS,
                    "not_photos": _CARDS,
                    "elsewhere": _count("Marks on pictures that are no longer in the library."),
                }
            )
        ),
    ),
    "photo": (
        "A photo's words, text and metadata, and how it stands in a search.",
        ("photo", *_SEARCH),
        _object(
            _CARD
            | _MOMENT
            | {
                "frames": _list(_object(_FRAME), "Of a video, an animation or a file of several pages."),
                "like": _text("The query for photos that look like it."),
                "same_date": _text("The query for photos of its date.", null=True),
                "words": _list(_object(_WORD)),
                "text": _list(_text()),
                "writing": _list(_object(_LINE), "What has been read in it, in reading order."),
                "facts": _list(_object(_FACT)),
                "reasons": _list(_object(_REASON), "One for each condition of `q`."),
            }
        ),
    ),
    "region": (
        "The likeliest place of a word in a photo, whether or not it is there.",
        ("photo", "word"),
        _object(
            {
                "point": _list(_share(), "x and y, from 0 to 1."),
                "mask": _list(_list(_count()), "Rows of 0 and 1."),
                "frame": _count("Of a video or of pages: the frame that this is in.", null=True),
            }
        ),
    ),
    "contributions": (
        "A word's probability from the pixels, then with topics, then with text. Null if the model cannot see it.",
        ("photo", "word"),
        _object({"pixels": _share(), "topics": _share(), "text": _share()}, null=True),
    ),
    "image": ("A photo as an upright JPEG without metadata.", ("photo", "frame", "size", "v"), "image/jpeg"),
    "original": ("A photo's file as it is.", ("photo",), "application/octet-stream"),
    "state": (
        "Whether the library has changed, and how far indexing is.",
        (),
        _object(
            {
                "version": _text("Changes with every commit."),
                "library": _text("Its folder."),
                "index_command": _text("What adds photos to it."),
                "indexing": _object({"stage": _text(), "done": _count(), "total": _count(null=True)}, null=True),
            }
        ),
    ),
    "openapi.json": ("This description.", (), {"type": "object"}),
}
_ERRORS = (
    "One line of text. 400: a bad parameter or query. 401, 403: no valid token. 404: no such photo, or its file is "
    "missing. 423: the library is busy. 503: any other fault."
)


def description() -> Json:
    return {
        "openapi": "3.1.0",
        "info": {"title": "fwt-search", "version": version("fwt-search"), "summary": "Search a library of photos."},
        "servers": [{"url": "/"}],
        "security": [{"token": []}],
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "paths": {f"/api/{name}": {"get": _operation(name, *call)} for name, call in _CALLS.items()},
    }


def _operation(name: str, summary: str, parameters: tuple[str, ...], answer: Json | str) -> Json:
    content = {answer: {}} if isinstance(answer, str) else {"application/json": {"schema": answer}}
    return {
        "operationId": name.removesuffix(".json"),
        "summary": summary,
        "parameters": [
            {"name": one, "in": "query", "required": one in _REQUIRED, "schema": _PARAMETERS[one]} for one in parameters
        ],
        "responses": {
            "200": {"description": "The answer.", "content": content},
            "default": {"description": _ERRORS, "content": {"text/plain": {"schema": _text()}}},
        },
    }
