import shutil

import pytest
import strips
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from starlette.datastructures import QueryParams

from fwt_search import Library
from fwt_search.web.access import reading_token
from fwt_search.web.app import create_app
from fwt_search.web.openapi import description

OPERATIONS = {path: item["get"] for path, item in description()["paths"].items()}


def closed(schema):
    """Programs should expect new fields, but here one that is not described is a fault."""
    if "properties" in schema:
        fields = {name: closed(field) for name, field in schema["properties"].items()}
        return schema | {"properties": fields, "additionalProperties": False}
    return schema | {"items": closed(schema["items"])} if "items" in schema else schema


def test_the_description_is_valid_and_has_every_read_only_route(client, library, thumbnails):
    validate(client.get("/api/openapi.json").json())
    routes = create_app(library, thumbnails, "secret").app.routes
    assert {x.path for x in routes if x.path.startswith("/api/") and x.include_in_schema} == OPERATIONS.keys()


@pytest.fixture(scope="module")
def full(described, tmp_path_factory):
    """A library in which no answer is empty."""
    with Library(
        shutil.copytree(described.path, tmp_path_factory.mktemp("full") / "x"), model=strips.StripModel()
    ) as copy:
        first, second = copy.search("tiger")
        copy.teach("Rajah", first, not_photos=second)
        yield copy


@pytest.mark.parametrize("path", OPERATIONS)
def test_each_call_reads_and_answers_what_is_described(client_of, full, monkeypatch, path):
    photo = full.search("tiger")[0].id
    examples = {
        "photo": photo,
        "around": photo,
        "q": "(tiger OR river) -person:berg",
        "word": "tiger",
        "text": "ti",
        "v": "",
    }
    schemas = {one["name"]: one["schema"] for one in OPERATIONS[path]["parameters"]}
    asked = {name: examples.get(name, x.get("default", x.get("enum", [0])[0])) for name, x in schemas.items()}
    client, read, look_up = client_of(full, "/"), set(), QueryParams.__getitem__
    client.headers["Authorization"] = f"Bearer {reading_token('secret')}"
    monkeypatch.setattr(QueryParams, "__getitem__", lambda self, name: read.add(name) or look_up(self, name))

    answer = client.get(path, params=asked)
    assert answer.status_code == 200, answer.text
    content = OPERATIONS[path]["responses"]["200"]["content"][answer.headers["content-type"]]
    if "schema" in content:
        assert answer.json()
        Draft202012Validator(closed(content["schema"])).validate(answer.json())
    assert read >= schemas.keys() and read - schemas.keys() <= {"sort"}

    for one in OPERATIONS[path]["parameters"]:
        name, schema = one["name"], one["schema"]
        if "maximum" in schema or "enum" in schema:
            assert client.get(path, params=asked | {name: schema.get("maximum", 0) + 1}).status_code == 400
        without = client.get(path, params={other: value for other, value in asked.items() if other != name})
        assert without.is_success != one["required"], name
