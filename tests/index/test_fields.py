"""A field's declaration is all that searches, SQL and the model go by."""

from dataclasses import fields

import pytest
from strips import paint

from fwt_index.records import Metadata
from fwt_search.photos import read
from fwt_search.photos.tags.values import Tags

TEXTS = [x for x in fields(Metadata) if "source" in x.metadata and x.name != "supplied_text"]  # No file has that.


@pytest.mark.parametrize("field", TEXTS, ids=lambda field: field.name)
def test_a_declared_text_is_stored_searched_and_given_to_the_model(field, library, model, tmp_path, monkeypatch):
    value = ("Quuxville",) if field.default == () else "Quuxville"
    monkeypatch.setattr(read.sources, "embedded", lambda *_: Tags(Metadata(**{field.name: value})))
    paint(tmp_path / "photos" / "a.png")
    library.index(tmp_path / "photos")
    [hit] = library.search("text:quuxville", explain=True)
    assert [reason.source for reason in hit.reasons] == [field.metadata["source"].name.lower()]
    assert getattr(library.show(hit), field.name) == library.sql("FROM photos")[0][field.name] == value
    assert ("Quuxville" in repr(model.texts)) == (field.name not in ("people", "creator", "credit", "copyright"))
