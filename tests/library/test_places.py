"""Places, cameras and people as terms."""

from random import Random

import pytest
from sidecars import describe
from strips import WORDS, StripModel, counts, names, paint

from fwt_index.query.names.kinds import is_famous_place, name_kind
from fwt_index.query.names.places import Addresses
from fwt_index.storage.store import Store
from fwt_index.text.tokens import tokenize
from fwt_search import Filter, Library, Term
from fwt_search.photos import sources, walk

SPOTS = {
    "london": (51.501, -0.125),
    "paris": (48.857, 2.352),
    "munich": (48.15, 11.586),
    "vienna": (48.2, 16.37),
    "vienna_va": (38.901, -77.265),
    "rome": (41.9, 12.49),
    "istanbul": (41.009, 28.98),
    "nyc": (40.758, -73.986),
    "albuquerque": (35.08, -106.65),
    "cdmx": (19.43, -99.13),
    "fall_river": (41.701, -71.155),
    "tokyo": (35.68, 139.7),
    "moscow": (55.75, 37.62),
    "amsterdam": (52.37, 4.9),
    "nice": (43.703, 7.266),
    "zermatt": (46.02, 7.749),
}
LOOKS = ("london", "lisbon", "zermatt", "positano", "brooklyn", "nice", "sunrise", "surprise", "reading", "orange")
LOOKS += ("turkey", "apple", "canon")
AMERICAN = "albuquerque fall_river nyc vienna_va"


class WalrusEverywhere(StripModel):
    """A walrus looks like each of `LOOKS`."""

    def __init__(self):
        super().__init__(words=(*WORDS, "turkey", "apple"))

    def _see(self, term, codes, summaries):
        return super()._see("walrus" if term in LOOKS else term, codes, summaries)


class Album:
    """Photos whose file names say nothing."""

    def __init__(self, folder):
        self.folder, self.labels = folder, []

    def add(self, label, looks=0, below="", **tags):
        describe(paint(self.folder / "photos" / below / f"{len(self.labels)}.png", walrus=looks), **tags)
        self.labels.append(label)

    def ranked(self, query=None, **options):
        return [self.labels[int(name)] for name in names(self.library.search(query, **options))]

    def found(self, query=None, **options):
        return " ".join(sorted(self.ranked(query, **options)))


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    album = Album(tmp_path_factory.mktemp("album"))
    album.add("like_anywhere", 0.99)
    album.add("like_in_sydney", 0.9, gps=(-33.87, 151.21))
    album.add("like_in_lyon", 0.8, photoshop_City="Lyon")
    album.add("like_in_uk", 0.7, photoshop_Country="UK")
    album.add("like_at_home", 0.6, iptcCore_Location="Home")
    album.add("like_in_queens", 0.55, gps=(40.745, -73.92))
    album.add("caption", gps=(-33.87, 151.21), dc_description=["Dreaming of London"])
    album.add("folder", below="London")
    album.add("duke", below="York", gps=(42.65, -73.76))
    album.add("louvre", iptcCore_Location="Musée du Louvre", photoshop_City="Paris", photoshop_Country="FRA")
    album.add("ny", iptcCore_Location="Harlem", photoshop_City="New York", photoshop_State="NY")
    album.add("muenchen", photoshop_City="München")
    album.add("tbilisi", photoshop_City="Tbilisi", photoshop_Country="Georgia")
    album.add("atlanta", photoshop_City="Atlanta", photoshop_State="Georgia")
    for label, spot in SPOTS.items():
        album.add(label, gps=spot)
    album.add("5d", tiff_Make="Canon", tiff_Model="Canon EOS 5D Mark II", iptcExt_PersonInImage=["Anna J. Smith"])
    album.add("d750", tiff_Make="NIKON CORPORATION", tiff_Model="NIKON D750")
    album.add("d7500", tiff_Make="NIKON CORPORATION", tiff_Model="NIKON D7500")
    album.add("iphone", tiff_Make="Apple", tiff_Model="iPhone 6")
    album.add("pixel6", tiff_Make="Google", tiff_Model="Pixel 6")
    album.add("pixel6a", tiff_Make="Google", tiff_Model="Pixel 6a")
    with Library(album.folder / "library", model=WalrusEverywhere()) as album.library:
        album.library.index(album.folder / "photos")
        yield album


@pytest.mark.parametrize(
    ("spellings", "found"),
    [
        ("usa, US, America, United States, Estados Unidos", f"{AMERICAN} atlanta duke like_in_queens ny"),
        ("uk, Britain, united kingdom", "like_in_uk london"),
        ("england", "london"),
        ("holland, The Netherlands, Nederland", "amsterdam"),
        ("deutschland, germany, bayern, bavaria, münchen, munich, muenchen", "muenchen munich"),
        ("türkiye, Türkei, İstanbul", "istanbul"),
        ("wien, Österreich", "vienna"),
        ("vienna", "vienna vienna_va"),
        ("roma, rome, italia", "rome"),
        ("nyc, new york city", "like_in_queens ny nyc"),
        ("new york", "duke like_in_queens ny nyc"),
        ("東京, tokyo, 日本", "tokyo"),
        ("Москва, moscow, russia", "moscow"),
        ("mexico, méxico, mexico city", "cdmx"),
        ("new mexico", "albuquerque"),
        ("paris, parigi", "louvre paris"),
        ("louvre, musee du louvre", "louvre"),
        ("georgia", "atlanta tbilisi"),
        ("საქართველო", "tbilisi"),
        ("fall river", "fall_river"),
        ("京都, canada", ""),
    ],
)
def test_a_place_is_found_by_any_of_its_names(album, spellings, found):
    for name in spellings.split(", "):
        assert album.found(Term(name)) == album.found(Filter("place", name)) == " ".join(sorted(found.split())), name


def test_a_longer_name_is_another_place(album):
    assert album.found("place:york") == ""
    assert album.found("york") == "duke"  # By its folder.
    assert "albuquerque" in album.found("text:mexico")


def test_known_places_outrank_looks_and_elsewhere_is_out(album):
    looks = ["like_anywhere", "like_in_uk", "like_at_home"]
    assert album.ranked("London") == album.ranked(include=["London"]) == ["london", *looks, "caption", "folder"]
    assert album.library.search("London", explain=True)[0].reasons[0].source == "place"
    assert "like_in_sydney" in album.found("seen:london")


def test_a_place_without_photos_rules_out_only_if_it_is_famous(album):
    assert album.ranked("lisbon") == ["like_anywhere", "like_at_home"]
    assert album.ranked("zermatt") == ["zermatt", "like_anywhere", "like_at_home"]
    assert album.found("positano") == album.found("walrus")


def test_a_photo_at_the_edge_of_a_city_may_be_in_it(album):
    assert album.ranked("brooklyn") == ["like_anywhere", "like_at_home", "like_in_queens"]


@pytest.mark.parametrize("word", ["sunrise", "surprise", "reading", "orange", "apple"])
def test_an_ordinary_word_keeps_its_looks(album, word):
    assert album.ranked(word) == album.ranked("walrus")


def test_a_word_that_is_also_a_place_finds_both(album):
    assert album.ranked(Term("nice")) == ["nice", *album.ranked("walrus")]
    assert album.ranked("turkey") == ["istanbul", *album.ranked("walrus")]
    assert album.ranked("seen:turkey") == album.ranked("turkeys") == album.ranked("walrus")
    assert "fall_river" in album.found("-river")


@pytest.mark.parametrize(
    ("spellings", "found"),
    [
        ("eos, eos 5d, 5D, canon 5d, Canon EOS 5D Mark II", "5d"),
        ("nikon d750, d750", "d750"),
        ("nikon", "d750 d7500"),
        ("iphone, iphone 6, apple iphone", "iphone"),
        ("pixel 6, google pixel 6", "pixel6"),
        ("pixel", "pixel6 pixel6a"),
        ("mark, mark ii, 750, corporation, eos 5", ""),
    ],
)
def test_a_camera_is_found_by_its_make_or_model(album, spellings, found):
    assert {album.found(Term(name)) for name in spellings.split(", ")} == {found}


def test_a_camera_takes_nothing_from_other_meanings(album):
    assert album.ranked("canon") == ["5d", *album.ranked("walrus")]
    assert "iphone" in album.found("-apple")
    assert album.ranked(Term("6")) == [album.labels[6]]  # By its file's name.


def test_set_algebra_holds(album):
    random, everything = Random(1), set(album.labels)
    terms = [*LOOKS, "usa", "york", "mexico", "pixel", "france", "river"]
    sets = {term: set(album.ranked(include=[term])) for term in terms}
    for one, other in (random.sample(terms, 2) for _ in range(40)):
        assert set(album.ranked(Term(one) & ~Term(other))) == sets[one] - sets[other]
        assert set(album.ranked(~(Term(one) | Term(other)))) == everything - sets[one] - sets[other]


def test_a_keyword_search_reads_no_places_or_cameras(album, monkeypatch):
    monkeypatch.delattr(Addresses, "of")
    monkeypatch.delattr("fwt_index.query.matching.evidence.cameras_named")
    for query in ("tiger -river", "text:dreaming", Term("2019")):
        album.library.search(query, explain=True)


def test_which_words_are_names(album):
    kinds = {
        "person": "anna, Smith, anna j smith",
        "place": "london, wien, usa, nice, new york, turkey, musée du louvre, 東京",
        "camera": "canon, pixel 6, eos 5d, iphone",
        None: "j, lisbon, york, river, apple, 6, d, mark, in, de, fra, new, walrus",
    }
    with Store(album.folder / "library").reading() as snapshot:
        for kind, texts in kinds.items():
            assert [text for text in texts.split(", ") if name_kind(snapshot, tokenize(text)) != kind] == []


def test_which_places_are_famous():
    famous = "paris, Venice, new york, usa, Deutschland, tuscany, wales, cologne, Köln, 日本, Москва, saigon, cape town"
    others = "nice, reading, sunrise, orange, split, us, la, in, island, batman, toyota, essen, vin, red sea, 猫, anna"
    assert [name for name in famous.split(", ") if not is_famous_place(tokenize(name))] == []
    assert [name for name in others.split(", ") if is_famous_place(tokenize(name))] == []


def test_one_tidy_place_is_shown(library, tmp_path, run):
    describe(
        path := paint(tmp_path / "photos" / "a.png"), SPOTS["munich"], photoshop_City="München", photoshop_Country="DE"
    )
    library.index(tmp_path / "photos")
    assert library.show(path).places == ("Munich", "Bavaria", "Germany")
    assert "  place         Munich, Bavaria, Germany\n" in run("show", path)[0]


def test_the_next_index_mends_what_an_earlier_reader_stored(library, model, tmp_path, monkeypatch):
    describe(paint(tmp_path / "photos" / "a.png"), (42.21, -83.10))
    with monkeypatch.context() as earlier:
        earlier.setattr(walk, "_READER", 0)
        earlier.setattr(sources, "place_names", lambda *_: ("Wyandotte", "Michigan", "United States"))
        library.index(tmp_path / "photos")
    assert names(library.search("place:usa")) == ["a"]
    assert (counts(library.index()), counts(library.index()), len(model.encoded)) == ({"changed": 1}, {}, 1)
    assert names(library.search("place:canada -place:usa")) == ["a"]
