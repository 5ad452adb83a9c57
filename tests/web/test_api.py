import io
import mimetypes
import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest
import strips
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fwt_index.records import PhotoRecord
from fwt_search import Library
from fwt_search.web.cards import Card, handle_of, id_of
from fwt_search.web.pictures import ThumbnailCache

OWN = {"Origin": "http://127.0.0.1:8470"}


def ask(client, question, **parameters):
    response = client.get(f"/api/{question}", params=parameters)
    assert response.status_code == 200, response.text
    return response.json()


def names(client, query, **parameters):
    return [photo["name"].removesuffix(".png") for photo in ask(client, "search", q=query, **parameters)["photos"]]


def image(client, photo, **parameters):
    response = client.get("/api/image", params={"photo": photo["id"], **parameters})
    assert response.status_code == 200, response.text
    return Image.open(io.BytesIO(response.content), formats=["JPEG"])


def test_pages_follow_the_library(client, library):
    assert names(client, "tiger") == strips.names(library.search("tiger")) == ["a", "b", "c"]
    assert names(client, "tiger", offset=1, limit=1) == ["b"]
    assert len(names(client, " ")) == 4


def test_strictness_moves_the_cut_of_included_words_and_never_scans(client, library):
    found = [set(names(client, "tiger -river", strictness=percent)) for percent in (20, 50, 80)]
    assert found == [{"a", "c", "d"}, {"a", "c"}, {"a"}]
    assert names(client, "-river", strictness=80) == names(client, "-river", strictness=20) == ["a", "d", "c"]
    assert not library._model.current().scanned


@pytest.mark.parametrize("sort", ["score", "date", "oldest"])
def test_a_page_can_be_asked_for_by_a_photo_on_it(client, sort):
    photos = ask(client, "search", q="tiger OR grass", strictness=20, sort=sort)["photos"]
    for place, photo in enumerate(photos):
        page = ask(client, "search", q="tiger OR grass", strictness=20, sort=sort, around=photo["id"], limit=1)
        assert (page["offset"], page["photos"]) == (place, [photo])
    assert names(client, "river", around=photos[0]["id"], offset=99, limit=3) == ["b"]


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("tiger tigers Tiger, -river -rivers", ["tiger", "no river"]),
        ("child AND kid", ["child"]),
        ("(lions OR dogs) AND -river or grass", ["lions or dogs", "no river or grass"]),
        ("tiger in 2008", ["tiger", "2008"]),
        ("tiger -2008", ["tiger", "not 2008"]),
        ("2008 or 2009", ["2008 or 2009"]),
        ("31 Oct 2014", ["31 October 2014"]),
        ("summer 2014", ["summer 2014"]),
        ("christmas 2011", ["Christmas 2011"]),
        ("last summer", ["last summer"]),
        ("tiger in winter", ["tiger", "winter"]),
        ("tiger OR date:2008", ["tiger or 2008"]),
        ("date:2020-06..2021 date:<2030 date:december-25", ["June 2020 to 2021", "before 2030", "25 December"]),
        ("date:2020.. -date:none rating:>=4", ["since 2020", "not undated", "4 stars or more"]),
        ("place:Lisbon -folder:/a/trip type:raw", ["in Lisbon", "not in folder trip", "RAW"]),
        ("text:smith seen:lion tig*", ["text “smith”", "lion in the picture", "tig…"]),
    ],
)
def test_chips_read_as_people_would_say_them(client, query, said):
    assert [chip["signed"] for chip in ask(client, "search", q=query)["chips"]] == said


@pytest.mark.parametrize(
    "query",
    ["tiger OR lion -river", "hot, dog", "no cats or dogs", '"red car" text:a tig*', "-(tiger grass) date:none", "the"],
)
def test_chips_say_the_same_as_the_query(client, library, query):
    chips = ask(client, "search", q=query)["chips"]
    assert library.search(" AND ".join(chip["query"] for chip in chips)).query == library.search(query).query
    for chip in chips:
        assert sorted(names(client, chip["query"]) + names(client, chip["opposite"])) == ["a", "b", "c", "d"]


@pytest.mark.parametrize("strictness", [20, 50, 80])
def test_every_count_of_a_refinement_is_what_it_would_find_or_remove(client, strictness):
    def total(query):
        return ask(client, "search", q=query, strictness=strictness)["total"]

    words = ask(client, "refinements", q="tiger", strictness=strictness)["words"]
    assert {"grass", "river"} <= {word["label"] for word in words}
    for word in words:
        without = f"tiger AND -{word['query']}"
        [left_out] = ask(client, "refinements", q=without, strictness=strictness)["left_out"]
        assert word["count"] == total(f"tiger AND {word['query']}")
        assert word["excludes"] == left_out["count"] == total("tiger") - total(without)


@pytest.mark.parametrize("query", ["", "tiger", "date:2019"])
def test_every_count_of_a_filter_is_what_it_would_find(client_of, described, query):
    client = client_of(described)
    groups = ask(client, "filters", q=query)
    assert sum(year["count"] for year in groups.pop("years")) == described.search(f"{query} -date:none").total
    assert all(groups.values())
    for choice in (choice for choices in groups.values() for choice in choices):
        assert len(names(client, f"{query} {choice['query']}")) == choice["count"] > 0, choice


def test_filters_are_named_plainly_and_complete_in_the_box(client_of, described):
    client = client_of(described)
    groups = ask(client, "filters")
    labels = {name: {x["label"]: x["count"] for x in groups[name]} for name in groups.keys() - {"years"}}
    assert labels["camera"] == {"Canon EOS 5D": 2, "Canon EOS 5D Mark II": 1, "Apple iPhone 5": 1}
    assert (labels["person"], labels["folder"]) == ({"Anna": 2, "Anna Berg": 1}, {"2008": 1, "2019": 2})
    assert {"Lisbon": 2, "Portugal": 2, "France": 1}.items() <= labels["place"].items()
    for typed, query in (
        ("portu", "place:Portugal"),
        ("-camera:iph", '-camera:"Apple iPhone 5"'),
        ("200", "date:2008"),
    ):
        assert query in [one["query"] for one in ask(client, "completions", text=typed)]
    for photo in ask(client, "search")["photos"]:
        details = ask(client, "photo", photo=photo["id"])
        for query in filter(None, [details["same_date"], *(x["query"] for y in details["facts"] for x in y["values"])]):
            assert photo in [x | {"score": photo["score"]} for x in ask(client, "search", q=query)["photos"]]


def test_each_condition_gives_its_own_reason(client_of, described):
    client = client_of(described)
    query = "dog in 2008 -river (place:france OR camera:canon)"
    [photo] = ask(client, "search", q=query)["photos"]
    reasons = ask(client, "photo", photo=photo["id"], q=query)["reasons"]
    assert [(one["signed"], one["account"], one["seen"]) for one in reasons] == [
        ("dog", "One of its keywords", False),
        ("2008", "Taken then", False),
        ("no river", "Excluded, and not found in it", False),
        ("in france", "Not true of this photo", False),
        ("taken with canon", "Taken with this camera", False),
    ]
    assert reasons[0]["probability"] == pytest.approx(photo["score"])


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("ti", ("tiger", 3, False)),
        ("tiger -ri", ("tiger -river", 1, True)),
        ("tiger without RI", ("tiger without river", 1, True)),
        ("-grass hot d", ('-grass "hot dog"', 1, False)),
        ("river ti", ("river tiger", 1, False)),
        ("river or ti", ("river or tiger", None, False)),
        ("a lion in the ri", ("a lion in the river", None, False)),
        ("tigers", ("tiger", 3, False)),
        ("frankf", ('"hot dog"', 1, False)),
        ("lio", None),
        ("text:ti", None),
        ('"a ti', None),
    ],
)
def test_completions_are_the_words_that_photos_have(client, typed, first):
    offered = [(one["query"], one["count"], one["excluded"]) for one in ask(client, "completions", text=typed)]
    assert next(iter(offered), None) == first


def test_completions_count_within_the_search_or_start_another(client):
    def offered(text, **search):
        return [(one["label"], one["count"], one["alone"]) for one in ask(client, "completions", text=text, **search)]

    assert offered("tig", q="river") == [("tiger", 1, False)]
    assert offered("riv", q="tiger", strictness=20) == [("river", 2, False)]
    assert offered("-riv", q="tiger", strictness=20) == [("river", 1, False)]
    assert offered("gra", q="river") == [("grass", 1, True)]


@pytest.mark.parametrize("typed", ["tiger -riv", "tiger without riv", "tiger but not a riv", "tiger w/o riv"])
def test_an_excluded_completion_turns_round(client, typed):
    [offered] = ask(client, "completions", text=typed)
    assert offered["excluded"]
    for form, last in (("query", "-river"), ("opposite", "river")):
        assert [chip["query"] for chip in ask(client, "search", q=offered[form])["chips"]] == ["tiger", last]


def test_each_topic_leads_to_its_photos(client, library, photos):
    for number in range(3):
        strips.paint(photos / f"{number}.png", hiking=0.9, child=0.8)
    library.index()
    [topic] = [one for one in ask(client, "topics") if one["label"].startswith("hiking")]
    found = ask(client, "search", q=topic["query"])
    assert (found["total"], topic["count"], found["chips"][0]["label"]) == (3, 3, "topic: hiking")
    [reason] = ask(client, "photo", photo=topic["examples"][0]["id"], q=topic["query"])["reasons"]
    assert reason["matched"] and reason["probability"] > 0.5


@pytest.mark.parametrize(
    "parameters", [{"q": "(tiger"}, {"strictness": "19"}, {"limit": "-1"}, {"offset": "x"}, {"sort": "size"}]
)
def test_a_bad_search_gets_one_line(client, parameters):
    refused = client.get("/api/search", params=parameters)
    assert (refused.status_code, len(refused.text.splitlines())) == (400, 1)


@pytest.mark.parametrize(
    "body", [b"\xff", b"[]", b'{"word": 1}', b'{"word": "tiger", "photos": "fwt:1"}', b'{"word": "tiger"}']
)
def test_a_bad_lesson_changes_nothing(client, library, body):
    library.teach("tiger", not_photos="fwt:1")
    before = ask(client, "state")
    assert client.post("/api/teach", content=body, headers=OWN).status_code == 400
    assert ask(client, "state") == before


def test_undoing_a_lesson_brings_back_earlier_verdicts(client, library):
    ids = {photo["name"][0]: photo["id"] for photo in ask(client, "search")["photos"]}
    library.teach("tiger", ids["d"])
    answer = client.post("/api/teach", json={"word": "Tigers", "not_photos": [ids["a"], ids["d"]]}, headers=OWN)
    assert names(client, "tiger") == ["b", "c"]
    assert client.post("/api/teach", json=answer.json()["undo"], headers=OWN).status_code == 200
    assert names(client, "tiger") == ["d", "a", "b", "c"]
    verdicts = [{x["word"]: x["verdict"] for x in ask(client, "photo", photo=ids[name])["words"]} for name in "ad"]
    assert [one["tiger"] for one in verdicts] == [None, True]


@given(st.integers() | st.text(st.characters()) | st.sampled_from(["fwt:12", "i7", "%41", "\udcff", "a\n"]))
def test_every_id_has_a_plain_handle(photo_id):
    assert handle_of(photo_id).isascii()
    assert id_of(handle_of(photo_id)) == photo_id


def test_photos_of_a_host_are_shown_and_likened_by_their_own_ids(client_of, real_library, sample_photos, tmp_path):
    twins = {2**70: "chelsea.png", "7": "coffee.png", 7: "rocket.jpg", 'a "b"/c': "camera.png"}
    with Library(shutil.copytree(real_library, tmp_path / "copy")) as library:
        client = client_of(library)
        for photo_id, name in twins.items():
            library.add(photo_id, (sample_photos / name).read_bytes())
            photo = ask(client, "photo", photo=handle_of(photo_id))
            assert max(image(client, photo).size) == 256
            alike = ask(client, "search", q=photo["like"], limit=2)
            assert {one["name"] for one in alike["photos"]} == {str(photo_id), name}
            assert alike["chips"][0]["photo"]["id"] == photo["id"]
            assert ask(client, "photo", photo=photo["id"], q=photo["like"])["reasons"][0]["matched"]


def test_more_like_this_always_finds_another_photo(client_of, real_library):
    with Library(real_library, read_only=True) as library:
        client = client_of(library)
        for photo in ask(client, "search")["photos"]:
            alike = ask(client, "search", q=f"like:{photo['id']}")["photos"]
            assert alike[0]["id"] == photo["id"] and 2 <= len(alike) < 5


def test_a_long_screenshot_is_served_wide_enough_to_read(client, library, photos):
    Image.new("RGB", (800, 9000), "white").save(photos / "screen.png")
    library.index()
    [photo] = ask(client, "search", q="text:screen")["photos"]
    small, large, full = (image(client, photo, size=size) for size in ("small", "large", "full"))
    assert (small.width, large.width > 700, full.size) == (160, True, (800, 9000))


@pytest.mark.skipif(os.name == "nt" or os.uname().sysname == "Darwin", reason="names are Unicode there")
def test_a_name_that_is_not_utf8(client, library, photos):
    strips.paint(photos / os.fsdecode(b"caf\xe9.png"), lion=0.9)
    library.index()
    [photo] = ask(client, "search", q="lion")["photos"]
    assert ask(client, "photo", photo=photo["id"])["name"] == "caf\\xe9.png"
    assert image(client, photo).size == (strips.WIDTH, 1)


def test_heic_is_served_as_an_upright_jpeg(client, library, photos):
    pillow_heif = pytest.importorskip("pillow_heif")
    pillow_heif.from_pillow(Image.new("RGB", (900, 600), "red")).save(photos / "phone.heic")
    library.index()
    [photo] = ask(client, "search", q="text:phone")["photos"]
    assert (image(client, photo).size, image(client, photo, size="large").size) == ((600, 400), (900, 600))
    assert image(client, photo).getpixel((9, 9)) == pytest.approx((255, 0, 0), abs=8)


def test_raw_files_are_served(client, library, photos, shared_data):
    pytest.importorskip("rawpy")
    raws = [path for path in (shared_data / "formats").rglob("*") if path.suffix.lower() in (".dng", ".nef", ".cr2")]
    library.index(Path(shutil.copy(max(raws, key=os.path.getsize), photos)).parent)
    [photo] = [one for one in ask(client, "search")["photos"] if not one["name"].endswith(".png")]
    shown = image(client, photo)
    assert shown.width / shown.height == pytest.approx(photo["width"] / photo["height"], rel=0.03)


def test_the_cache_keeps_to_its_limit_by_dropping_the_oldest(tmp_path):
    cards = [Card(PhotoRecord(), number.to_bytes(16)) for number in range(100)]
    with closing(ThumbnailCache(tmp_path, 10**6)) as cache:
        for card in cards:
            cache.put(card, card.fingerprint * 2500)
        assert (cache.get(cards[0]), cache.get(cards[-1])) == (None, cards[-1].fingerprint * 2500)
    assert sum(path.stat().st_size for path in tmp_path.rglob("*") if path.is_file()) <= 10**6


def test_the_pages_files_neither_use_nor_change_the_hosts_media_types(client_of, library, monkeypatch):
    mimetypes.init()
    kinds = {"main.js": "text/javascript", "base.css": "text/css", "icon.svg": "image/svg+xml"}
    for ending in (".js", ".css", ".svg", ".html"):
        monkeypatch.setitem(mimetypes.types_map, ending, "text/plain")
    client = client_of(library)
    assert {name: client.get(f"/static/{name}").headers["content-type"] for name in kinds} == kinds
    assert client.get("/").headers["content-type"].startswith("text/html")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
