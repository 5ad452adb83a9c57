"""Reading videos: their frames, their colours and what is written in and around them."""

import json
import shutil
import subprocess
from datetime import datetime
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pytest
from clips import bars, panned, shots, write_clip
from PIL import Image, ImageFilter
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from fwt_index.records import Position
from fwt_search.photos import shots as choosing
from fwt_search.photos.read import read_image, read_photo
from fwt_search.photos.subtitles import spoken_cues
from fwt_search.photos.tiles import MAX_TILES, tiles_of
from fwt_search.photos.video import sampling
from fwt_search.photos.video.messages import Header
from fwt_search.photos.video.tags import parse_header
from fwt_search.photos.walk import Walk, photo_file, walk

SECOND = shots((1, bars(tiger=1)))
APPLE, OWN_TAGS = "com.apple.quicktime.", {"movflags": "use_metadata_tags"}
ONE, OTHER = "0A1B2C3D-0000-4000-8000-0123456789AB", "FFFFFFFF-0000-4000-8000-0123456789AB"


def read(path):
    return read_photo(photo_file(path))


def distance(image, pixels):
    return np.abs(np.asarray(image, int) - np.asarray(pixels)).mean()


@pytest.fixture(scope="module")
def film(sample_photos):
    """A pan to 3 s, black to 5, a pan to 7, a blur to 10, and a still scene to 20."""
    cat, cup, rocket = (Image.open(sample_photos / x) for x in ("chelsea.png", "coffee.png", "rocket.jpg"))
    black, still = np.zeros((180, 320, 3), np.uint8), next(panned(rocket, 1))
    blurred = panned(cat.filter(ImageFilter.GaussianBlur(6)), 3)
    return list(chain(panned(cat, 3), shots((2, black)), panned(cup, 2), blurred, shots((10, still))))


@pytest.mark.parametrize(
    ("name", "codec", "group"),
    [
        ("a.mp4", "libx264", 10),
        ("a.mov", "libx265", 20),
        ("a.mkv", "libx264", 250),
        ("a.webm", "libvpx-vp9", 50),
        ("a.avi", "mpeg4", 12),
        ("a.AVI", "libx264", 40),
        ("a.m2ts", "libx264", 30),
        ("a.3gp", "libx264", 1),
        ("b.mp4", "libsvtav1", 60),
    ],
)
def test_each_shot_gets_a_frame_and_black_or_blurred_ones_none(tmp_path, film, name, codec, group):
    options = {"bf": "3"} if codec == "libx264" and group > 10 else None
    video = read(write_clip(tmp_path / name, film, codec=codec, group=group, options=options))
    frames = list(video.frames(224))
    parts = np.digitize([position.time for position, _ in frames], [3, 5, 7, 10]).tolist()
    assert (set(parts), parts.count(4), len(parts) <= 5) == ({0, 2, 4}, 1, True)
    assert (video.metadata.duration, video.metadata.width, video.problems) == (pytest.approx(20, abs=0.3), 320, ())
    assert all(distance(video.decode(10_000, position), image) < 1 for position, image in frames)
    assert distance(video.decode(224), frames[0][1]) < 1


@pytest.mark.parametrize("group", [1, 10, 20, 21, 35, 250])
def test_samples_are_at_most_two_seconds_apart_and_dense_key_frames_suffice(tmp_path, monkeypatch, group):
    import av

    fed, decode = [], sampling.decoded
    monkeypatch.setattr(sampling, "decoded", lambda *given: fed.append(given[1]) or decode(*given))
    with av.open(write_clip(tmp_path / "a.mp4", SECOND * 30, group=group, options={"bf": "2"})) as container:
        stream = container.streams.video[0]
        sampler = sampling.Sampler(stream.codec_context, lambda ticks: round(float(ticks * stream.time_base), 3), 1)
        times = [time for time, _ in sampler.samples(x for x in container.demux(stream) if x.size)]
    assert times[0] == 0
    assert all(0 < after - before <= 2.01 for before, after in pairwise([*times, 30]))
    assert group > 20 or len([packet for packet in fed if packet]) == len(times) <= 16


def test_a_picture_that_a_screen_recording_holds_gets_a_frame(tmp_path):
    timed = [(0, bars(tiger=1)), (0.3, bars(river=1, dog=1, child=1)), (9, bars(lion=1, walrus=1, glass=1))]
    video = read(write_clip(tmp_path / "a.mkv", timed, group=100))
    assert [position.time for position, _ in video.frames(224)] == [0, 0.3, 9]


def test_a_long_film_keeps_to_the_limit_from_end_to_end(monkeypatch):
    monkeypatch.setattr(choosing, "MAX_FRAMES", 40)
    monkeypatch.setattr(choosing, "_HEAD_START", 10)
    chance = np.random.default_rng(0)
    images = (Image.fromarray(chance.integers(0, 256, (8, 8, 3), np.uint8)).resize((64, 64), 0) for _ in range(300))
    samples = (choosing.Sample(n, n / 300, image, image.copy) for n, image in enumerate(images))
    times = [position.time for position, _ in choosing.choose_frames(samples)]
    assert len(times) == 40
    assert max(np.diff([*times, 300])) <= 11


def test_a_trimmed_clip_starts_where_its_edit_list_says(tmp_path):
    timed = [(n / 10 - 1.5, bars(tiger=1) if n < 15 else bars(river=1, dog=1)) for n in range(30)]
    [(position, image)] = read(write_clip(tmp_path / "a.mov", timed, group=20)).frames(224)
    assert (0 <= position.time < 1.5, distance(image, timed[-1][1]) < 3) == (True, True)


def test_a_recording_that_states_no_length(tmp_path):
    video = read(write_clip(tmp_path / "a.webm", SECOND * 5, codec="libvpx-vp9", live="1"))
    assert video.metadata.duration == pytest.approx(5, abs=0.11)


def test_a_name_and_a_title_that_are_not_utf8(tmp_path):
    content = Path(write_clip(tmp_path / "a.mkv", SECOND, tags={"title": "cafe noir"})).read_bytes()
    (path := tmp_path / "caf\udce9: x.mkv").write_bytes(content.replace(b"cafe", b"caf\xe9"))
    assert read(path).metadata.title == "café noir"


def test_the_clock_of_an_avchd_camera():
    start = b"\0MDPM\x03\x18\x02\x20\x12\x06\x19\x30\x00\x00\x03\x01"
    [date] = parse_header(Header((4, 3), 1, 1, "mpegts", {}), start).dates
    assert date.moment == datetime(2012, 6, 30, 0, 0, 1)


def test_a_black_video_keeps_one_frame(tmp_path):
    assert len(list(read(write_clip(tmp_path / "a.mp4", shots((5, bars() * 0)))).frames(224))) == 1


@pytest.mark.parametrize(("degrees", "mirrored"), [(0, False), (90, False), (-90, False), (180, False), (90, True)])
def test_a_video_is_turned_upright(tmp_path, make, degrees, mirrored):
    def turn(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    video = read(write_clip(tmp_path / "a.mov", [np.asarray(make.picture())] * 5, prepare=turn))
    expected = make.picture().rotate(degrees, expand=True)
    expected = expected.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirrored else expected
    assert (video.metadata.width, video.metadata.height) == expected.size
    assert distance(video.decode(224), expected) < 5


def test_pixels_that_are_not_square(tmp_path, make):
    def stretch(stream):
        stream.codec_context.sample_aspect_ratio = 2

    video = read(write_clip(tmp_path / "a.mp4", [np.asarray(make.picture())] * 5, prepare=stretch))
    assert (video.metadata.width, video.decode(224).size) == (192, (192, 64))


def test_hlg_looks_as_the_plain_picture_does(tmp_path, sample_photos):
    def as_iphone(stream):
        context = stream.codec_context
        context.pix_fmt, context.color_primaries, context.color_trc, context.colorspace = "yuv420p10le", 9, 18, 9

    plain = next(panned(Image.open(sample_photos / "coffee.png"), 1))
    light = np.where(plain <= 10, plain / 255 / 12.92, ((plain / 255 + 0.055) / 1.055) ** 2.4)
    light = light @ np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]).T * 0.203
    scene = light / (light @ [0.2627, 0.678, 0.0593])[..., None].clip(1e-9) ** (1 / 6)
    signal = np.where(scene <= 1 / 12, (3 * scene) ** 0.5, 0.1788 * np.log((12 * scene - 0.2847).clip(1e-9)) + 0.5599)
    coded = (signal * 255).round().astype(np.uint8)
    video = read(write_clip(tmp_path / "a.mov", [coded] * 3, codec="libx265", prepare=as_iphone))
    assert distance(video.decode(224), plain) < 6 < distance(coded, plain) / 2


UTC = {"creation_time": "2023-07-14T22:30:05Z"}


@pytest.mark.parametrize(
    ("name", "tags", "taken"),
    [
        ("a.mov", UTC | {f"{APPLE}creationdate": "2023-07-15T07:30:00+0900"}, "2023-07-15 07:30:00"),
        ("a.mp4", UTC | {"location": "+48.8584+002.2945/"}, "2023-07-15 00:30:05"),
        ("a.mp4", UTC | {"com.samsung.android.utc_offset": "-0430"}, "2023-07-14 18:00:05"),
        ("VID_20230715_003000.mp4", UTC, "2023-07-15 00:30:00"),
        ("a.mkv", UTC | {"date": "2023"}, "2023-07-14 22:30:05"),
        ("a.mp4", {"creation_time": "1970-01-01T00:00:00Z"}, "None"),
        ("a.mp4", {}, "None"),
    ],
)
def test_the_capture_time_is_local(tmp_path, name, tags, taken):
    options = OWN_TAGS if any("." in key for key in tags) else {}
    assert str(read(write_clip(tmp_path / name, SECOND, tags=tags, **options)).metadata.taken) == taken


def test_tags_sidecars_and_subtitles(tree, make):
    tags = {"location.ISO6709": "-33.8568+151.2153+005.0/", "make": "Apple", "model": "iPhone 15", "title": "Harbour"}
    takeout = {"description": "Ferry", "photoTakenTime": {"timestamp": "1500000000"}}
    files = {
        "a.mov.xmp": make.xmp(dc_subject=["holiday"]),
        "a.mov.supplemental-metadata.json": json.dumps(takeout),
        "a.en.srt": "\ufeff1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>Look, a</i>\r\nwhale!\r\n\r\n2\r\n",
        "a.vtt": "WEBVTT\n\nNOTE hidden\n\nintro\n00:01.000 --> 00:02.000 line:0\n<v Ann>Fish &amp; chips\n",
        "ab.srt": "1\n00:00:01,000 --> 00:00:02,000\nAnother film\n",
    }
    path = write_clip(tree(files=files) / "a.mov", SECOND, tags={APPLE + x: y for x, y in tags.items()}, **OWN_TAGS)
    found = read(path).metadata
    assert (found.lat, found.lon, found.camera, found.title) == (-33.8568, 151.2153, "Apple iPhone 15", "Harbour")
    assert (found.keywords, found.caption, found.taken) == (("holiday",), "Ferry", datetime(2017, 7, 14, 12, 40))
    assert (found.page_text, "Sydney" in found.places) == (("Look, a whale!", "Fish & chips"), True)


def test_a_drones_log_is_no_text():
    assert not list(spoken_cues("1\n0:0:0,0 --> 0:0:0,1\n<font>FrameCnt: 1\n[iso : 100] [shutter : 1/50]</font>\n"))


@pytest.mark.parametrize(
    ("start", "time"), [("01:02:03,450", 3723.45), ("02:03.450", 123.45), ("0:0:7", 7), ("100:00:00.5", 360000.5)]
)
def test_a_cue_has_its_time(start, time):
    assert list(spoken_cues(f"12\r\n{start}  --> 200:00:00,000\r\nHello\r\n")) == [(time, "Hello")]


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")
@pytest.mark.parametrize("name", ["a.mp4", "a.mov"])
def test_editing_the_metadata_leaves_the_fingerprint(tmp_path, name):
    before = read(path := write_clip(tmp_path / name, SECOND, movflags="faststart"))
    edits = [
        "-XMP:Subject=boat",
        "-Keys:GPSCoordinates=48.8584, 2.2945",
        "-Keys:CreationDate=2020:01:02 03:04:05+01:00",
    ]
    subprocess.run(["exiftool", "-q", "-overwrite_original", *edits, path], check=True)
    after = read(path)
    assert (after.fingerprint, after.metadata.keywords, after.metadata.lat) == (before.fingerprint, ("boat",), 48.8584)
    assert after.metadata.taken == datetime(2020, 1, 2, 3, 4, 5)


@pytest.mark.parametrize(
    ("stem", "note", "identifier", "created", "seconds", "is_live"),
    [
        ("a", ONE, ONE, "2001-01-01T00:00:00Z", 8, True),
        ("a", OTHER, ONE, None, 3, False),
        ("a", None, ONE, None, 3, True),
        ("a", None, None, "2023-07-14T10:00:01Z", 3, True),
        ("IMG_0001", None, None, None, 3, True),
        ("IMG_0001", None, None, "2023-07-14T10:00:01Z", 9, False),
        ("IMG_0001", None, None, "2021-03-03T10:00:01Z", 3, False),
        ("a", None, None, None, 3, False),
    ],
)
def test_a_live_photos_clip_belongs_to_it(tree, make, stem, note, identifier, created, seconds, is_live):
    exif = Image.Exif()
    exif[IFD.Exif] = {Tag.DateTimeOriginal: "2023:07:14 12:00:00", Tag.MakerNote: f"Apple iOS\0{note}\0".encode()}
    root = tree(files={f"{stem}.JPG": make.encoded(exif=exif)})
    tags = {name: x for name, x in {f"{APPLE}content.identifier": identifier, "creation_time": created}.items() if x}
    write_clip(root / f"{stem}.MOV", SECOND * seconds, tags=tags, **OWN_TAGS)
    assert [file.companions.clip for file in walk(str(root), Walk())] == ([f"{stem}.MOV"] if is_live else [None, None])


@pytest.mark.parametrize("size", [(4096, 384), (1080, 12_000), (250, 100), (64, 60_000)])
def test_tiles_overlap_and_cover_a_long_picture(size):
    axis = int(size[1] > size[0])
    spans = [tile[axis::2] for tile in tiles_of(size)]
    assert (spans[0][0], spans[-1][1], len(spans) <= MAX_TILES) == (0, pytest.approx(1), True)
    assert all(after[0] < before[1] for before, after in pairwise(spans))


def test_a_long_picture_has_a_frame_for_each_tile_that_shows_something(make):
    assert tiles_of((1179, 2556)) == tiles_of((1000, 10)) == []
    page = Image.new("RGB", (96, 2000), "white")
    page.paste(make.picture(), (0, 1936))
    (whole, _), *tiles = (photo := read_image(page)).frames(224)
    assert (whole, tiles[-1][0].tile[3], len(tiles) < 3) == (Position(), 1, True)
    assert distance(photo.decode(224, tiles[-1][0]), page.crop((0, 1872, 96, 2000))) == 0
