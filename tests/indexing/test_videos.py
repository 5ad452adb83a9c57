"""Videos and stills of several frames, from their files to their hits."""

import io
import itertools
import json
import os
import random
import shutil
import sys
import threading
from pathlib import Path

import av
import numpy as np
import pytest
from clips import bars, shots, write_clip
from PIL import Image
from strips import GradedModel, StripModel, counts, names, paint

from fwt_index.probabilities import over_frames
from fwt_search import CheckReport, Library
from fwt_search.base.errors import CancelledError
from fwt_search.photos.video import processes

TIGER, RIVER, BOTH, WALRUS = bars(tiger=0.9), bars(river=0.9), bars(tiger=0.8, river=0.8), bars(walrus=0.9)


@pytest.fixture
def clips(tmp_path):
    write_clip(tmp_path / "clips" / "trip.mp4", shots((4, TIGER), (4, RIVER), (4, BOTH), (4, WALRUS)))
    write_clip(tmp_path / "clips" / "cage.mkv", shots((4, TIGER)))
    paint(tmp_path / "clips" / "still.png", tiger=0.95)
    return tmp_path / "clips"


def times(hits):
    return {Path(hit.path).stem: hit.time for hit in hits}


def test_a_video_is_one_hit_that_names_its_moment(library, clips):
    assert counts(library.index(clips)) == {"added": 3}
    for _ in range(2):  # Later pages come from memory.
        assert times(library.search("tiger")) == {"trip": 0, "cage": 0, "still": None}
        for query, moment in {"river": 4, "tiger AND river": 8, "walrus": 12, "riv*": 4, "walrus is:video": 12}.items():
            assert times(library.search(query)) == {"trip": moment}, query
    assert times(library.search("river", threshold=0.1)) == {"trip": 4}
    assert sorted(names(library.search("tiger -river"))) == ["cage", "still"]
    assert sorted(names(library.search("is:video"))) == ["cage", "trip"]
    assert [names(library.search(query)) for query in ("is:photo", "type:mkv")] == [["still"], ["cage"]]
    assert times(library.search("videos of a river")) == {"trip": 4}
    [hit] = library.search("river")
    assert np.abs(np.asarray(Image.open(io.BytesIO(library.thumbnail(hit, 288))), int) - RIVER).mean() < 3
    assert library.show(clips / "trip.mp4").duration == 16
    assert library.check() == CheckReport()


def test_the_command_line_gives_the_time(run, clips):
    run("index", clips)
    assert json.loads(run("search", "river", "--json")[0])["time"] == 4


def test_videos_are_counted_as_such(run, clips):
    assert "has 1 photo and 2 videos." in "".join(run("index", clips))
    assert "".join(run("status")).count("1 photo and 2 videos") == 2
    for query, count in {"tiger": "1 photo and 2 videos", "river": "1 video", "lion": "0 photos"}.items():
        assert f"{count} for {query}" in "".join(run("search", query))


def test_a_spoken_word_gives_the_moment_unless_a_frame_shows_it(library, clips):
    said = {1: "Is that a walrus?", 2.5: "Happy", 5.25: "Two kids!", 9: "Happy birthday,", 10: "dear Zoë", 14: "A kid"}
    cues = (f"00:{time:06.3f} --> 00:16.000\n{text}\n\n" for time, text in said.items())
    (clips / "trip.vtt").write_text("WEBVTT\n\n" + "".join(cues), "utf-8")
    library.index(clips)
    moments = {"walrus": 12, "text:walrus": 1, "child": 5.25, "zoe": 10, "birthd*": 9, "river AND zoe": 10}
    for query, moment in (moments | {'"happy birthday"': 9, '"birthday dear zoe"': 10}).items():
        assert times(library.search(query)) == {"trip": moment}, query
    assert library.search("child")[0].frame == 1


def test_a_moved_or_copied_video_is_not_decoded_again(library, model, clips):
    library.index(clips)
    encoded = len(model.encoded)
    shutil.copy((clips / "trip.mp4").rename(clips / "moved.mp4"), clips / "copy.mp4")
    assert (counts(library.index()), len(model.encoded)) == ({"added": 1, "moved": 1}, encoded)
    assert times(library.search("river")) == {"moved": 4, "copy": 4}


def test_a_copy_that_is_damaged_between_the_samples_is_no_duplicate(library, tmp_path):
    whole = Path(write_clip(tmp_path / "clips" / "a.mkv", shots((2, TIGER)))).read_bytes() + bytes(4_000_000)
    for name, content in {"a": whole, "b": whole, "c": whole[:50_000] + b"!" + whole[50_001:]}.items():
        (tmp_path / "clips" / f"{name}.mkv").write_bytes(content)
    library.index(tmp_path / "clips")
    assert [names(group) for group in library.duplicates()] == [["a", "b"]]


def test_our_sidecar_hides_none_of_a_videos_tags(library, clips):
    tags = {
        "keywords": "zoo",
        "title": "Feeding",
        "creation_time": "2023-07-14T22:30:05Z",
        "location": "+48.85+002.29/",
    }
    path = write_clip(clips / "zoo.mp4", shots((2, TIGER)), tags=tags)
    library.index(clips)
    before = library.show(path)
    assert f"{path}.xmp" in library.write_xmp(threshold=0.5).created
    assert (counts(library.index()), library.show(path), before.keywords) == ({}, before, ("zoo",))


def test_another_quality_encodes_the_frames_again(tmp_path, clips):
    with Library(tmp_path / "graded", model=GradedModel()) as library:
        library.index(clips)
        assert library.status().qualities == {"fast": 6}
        assert (counts(library.index(quality="best")), library.status().qualities) == ({"reannotated": 3}, {"best": 6})
        assert times(library.search("river")) == {"trip": 4}


def test_many_frames_do_not_make_a_doubtful_word_sure():
    chance = np.random.default_rng(0)
    sizes = chance.integers(1, 100, 200)
    frames = chance.random(sizes.sum(), np.float32) ** 4
    pooled = over_frames(frames, sizes)
    for one, own in zip(pooled, np.split(frames, sizes.cumsum()[:-1]), strict=True):
        assert own.min() - 1e-6 <= one <= own.max() + 1e-6
        assert one >= 0.5 or own.max() < 0.86
    cases = np.float32([[0.6] * 100, [0.7] + [0.1] * 99, [0.9] + [0] * 99, [1] + [0] * 99, [0] * 100])
    assert over_frames(cases.ravel(), np.full(5, 100)) == pytest.approx([0.6, 0.335, 0.66, 1, 0], abs=0.01)


def test_animations_pages_and_panoramas(library, tmp_path):
    tiger, river, black = (Image.fromarray(np.array(x)) for x in (TIGER, RIVER, TIGER * 0))
    for name in ("a.gif", "b.webp", "c.png"):
        black.save(tmp_path / name, append_images=[tiger, river], duration=[500, 1500, 2000], lossless=True)
    tiger.save(tmp_path / "d.tif", append_images=[black, river])
    library.index(tmp_path)
    assert times(library.search("river")) == {"a": 2, "b": 2, "c": 2, "d": None}
    assert len(library.search("tiger AND river is:photo")) == 4
    assert library.sql("SELECT list(page ORDER BY frame) AS pages FROM frames WHERE page > 0") == [{"pages": (1, 3)}]


def test_files_without_pictures_are_counted_by_every_run(library, clips):
    with av.open(str(clips / "voice.mp4"), "w") as container:
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        sound.sample_rate, stream = 8000, container.add_stream("aac", 8000, layout="mono")
        container.mux([*stream.encode(sound), *stream.encode()])
    for expected in ({"added": 3}, {}):
        report = library.index(clips)
        assert (counts(report), report.unread_kinds) == (expected, {".mp4": 1})


def test_without_the_extra_videos_are_counted_and_indexed_ones_stay(library, clips, monkeypatch):
    library.index(clips)
    write_clip(clips / "new.mov", shots((1, RIVER)))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "av", None)
        report = library.index()
    assert (counts(report), report.unread_kinds, report.photos) == ({}, {".mov": 1}, 3)
    assert "pip install av" in library.status().skipped[0].reason
    assert (counts(library.index()), library.status().skipped) == ({"added": 1}, [])


def test_a_damaged_video_keeps_what_decodes_or_says_why(library, tmp_path):
    frames, folder, chance = shots((4, TIGER), (40, RIVER)), tmp_path / "clips", random.Random(0)
    for name, options in {"a.mkv": {}, "b.mp4": {"movflags": "faststart"}, "c.mp4": {}}.items():
        whole = Path(write_clip(folder / name, frames, **options)).read_bytes()
        (folder / name).write_bytes(whole[: len(whole) * 2 // 3])
        for number in range(6):
            damaged = bytearray(whole)
            for _ in range(4**number):
                damaged[chance.randrange(len(whole))] = chance.randrange(256)
            (folder / f"{number}{name}").write_bytes(damaged)
    (folder / "empty.mp4").touch()
    report = library.index(folder)
    assert report.added + report.skipped + report.unread_kinds.total() == 22
    assert {"a", "b"} <= set(names(library.search("tiger AND river")))
    reasons = {os.path.basename(x.path): x.reason for x in library.status().skipped}
    assert ("cut short" in reasons["c.mp4"], reasons["empty.mp4"]) == (True, "the file is empty")


def test_a_playlist_cannot_name_another_file(library, clips, tmp_path):
    write_clip(tmp_path / "clips" / "secret.dat", shots((2, WALRUS)), format="mpegts")
    lists = {
        "concat.mp4": "ffconcat version 1.0\nfile secret.dat\n",
        "hls.avi": "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nsecret.dat\n#EXT-X-ENDLIST\n",
    }
    for name, text in lists.items():
        (clips / name).write_text(text)
    assert counts(library.index(clips)) == {"added": 3, "skipped": 2}


@pytest.mark.parametrize(("fault", "reason"), [("os.abort()", "crashed"), ("time.sleep(99)", "no progress")])
def test_a_decoder_that_crashes_or_hangs_costs_one_file(library, clips, monkeypatch, fault, reason):
    script = f"""if True:
        import os, time
        from fwt_search.photos.video import decoder
        answer = decoder._answer
        decoder._answer = lambda x, send: {fault} if x.size and "cage" in x.path else answer(x, send)
        decoder.main()"""
    processes.POOL.close_idle()
    monkeypatch.setattr(processes, "COMMAND", [sys.executable, "-c", script])
    monkeypatch.setattr(processes, "PATIENCE", 5)
    try:
        assert counts(library.index(clips)) == {"added": 2, "skipped": 1}
    finally:
        processes.POOL.close_idle()
    assert reason in library.status().skipped[0].reason
    assert counts(library.index()) == {}


def test_idle_threads_share_one_film(tmp_path):
    class Meeting(StripModel):
        def encode(self, image):
            if 2 <= next(turns) < 5:  # The third frame waits until the next two are being encoded too.
                together.wait(10)
            return super().encode(image)

    turns, together = itertools.count(), threading.Barrier(3)
    write_clip(tmp_path / "clips" / "a.mp4", shots(*[(2, TIGER), (2, RIVER)] * 4, (2, WALRUS)))
    with Library(tmp_path / "library", model=Meeting(), threads=3) as library:
        library.index(tmp_path / "clips")
        assert [row["time"] for row in library.sql("FROM frames ORDER BY frame")] == list(range(0, 18, 2))
        assert times(library.search("walrus")) == {"a": 16}


def test_cancelling_does_not_wait_for_a_long_video(tmp_path):
    write_clip(tmp_path / "clips" / "long.mp4", shots(*[(2, TIGER), (2, RIVER)] * 30, rate=1), rate=1, group=1)
    model, cancel = StripModel(delay=0.2), threading.Event()
    with Library(tmp_path / "library", model=model, progress=lambda _: model.encoded and cancel.set()) as library:
        with pytest.raises(CancelledError):
            library.index(tmp_path / "clips", cancel=cancel)
        assert len(model.encoded) < 30
        assert library.status().skipped == []
