"""The two main paths stay short enough to follow in a debugger."""

import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

from strips import StripModel, paint

from fwt_index.text.word_lists import WordReader
from fwt_search import Library

FROM_MODEL_TO_ENCODER = 3
"""`Model.encode`, `SiglipFeatures.encode` and `Encoder.regions`."""


def callers(monkeypatch, owner, name):
    """For each call of the method, the functions of ours that led to it on its thread."""
    found, real = [], getattr(owner, name)

    def spy(*arguments, **options):
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
        found.append([x.f_code.co_name for x in frames if x.f_globals["__name__"].startswith("fwt_")])
        return real(*arguments, **options)

    monkeypatch.setattr(owner, name, spy)
    return found


def test_index_reaches_the_encoder_and_search_its_postings_in_seven_calls(tmp_path, monkeypatch):
    submits, encodes = callers(monkeypatch, ThreadPoolExecutor, "submit"), callers(monkeypatch, StripModel, "encode")
    reads = callers(monkeypatch, WordReader, "read")
    paint(tmp_path / "photos" / "a.png", tiger=0.9)
    with Library(tmp_path / "library", model=StripModel()) as library:
        library.index(tmp_path / "photos")
        assert library.search("tiger").total == 1
    [submit], [encode], [read] = submits, encodes, reads
    assert (submit[-1], encode[-1], read[-1]) == ("index", "run_job", "search")
    assert len(submit) + len(encode) + FROM_MODEL_TO_ENCODER <= 7
    assert len(read) + 1 <= 7
