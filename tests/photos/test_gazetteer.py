from random import Random

import pytest

from fwt_index.query.names.atlas import read_together
from fwt_search.base.cache import CACHE_VARIABLE
from fwt_search.photos import gazetteer
from fwt_search.photos.gazetteer import place_names


@pytest.mark.parametrize(
    ("lat", "lon", "ending"),
    [
        (48.8584, 2.2945, ("Paris", "Île-de-France", "France")),
        (37.57, 126.98, ("Seoul", "South Korea")),
        # Near a border.
        (42.21, -83.10, ("LaSalle", "Ontario", "Canada")),
        (46.60, 10.42, ("Scuol", "Grisons", "Switzerland")),
        (43.0896, -79.0849, ("Niagara Falls", "Ontario", "Canada")),
        # These share their time zone with a larger country.
        (21.03, 105.85, ("Hanoi", "Vietnam")),
        (42.66, 21.16, ("Pristina", "Kosovo")),
        (40.728, -74.078, ("Jersey City", "New Jersey", "United States")),
        (-16.8, -179.99, ("Fiji",)),
    ],
)
def test_places(lat, lon, ending):
    assert place_names(lat, lon)[-len(ending) :] == ending


def test_far_from_any_town():
    assert place_names(-24.5, 133.0) == ("Northern Territory", "Australia")
    assert place_names(-40, -130) == place_names(90, 0) == ()
    assert (place_names(72, -40), place_names(-77.85, 166.67)) == (("Greenland",), ("Antarctica",))


def test_a_city_is_not_named_after_its_nearest_suburb():
    assert place_names(48.8584, 2.2945)[0] == "Paris"


def test_the_atlas_knows_every_name_that_a_position_can_get():
    """It fails when the gazetteer or `tokenize` has changed without a run of `build_atlas.py`."""
    random = Random(1)
    spots = [place_names(random.uniform(-50, 65), random.uniform(-130, 150)) for _ in range(500)]
    assert sum(map(bool, spots)) > 100
    assert [name for names in spots for name in read_together(names) if not name.meanings] == []


def test_the_places_are_parsed_once_and_outlive_a_bad_cache(tmp_path, monkeypatch):
    parses = []
    monkeypatch.setattr(gazetteer, "_parsed", lambda *data, parse=gazetteer._parsed: parses.append(1) or parse(*data))

    def parses_after_a_fresh_start(cache):
        monkeypatch.setenv(CACHE_VARIABLE, str(cache))
        gazetteer._places.cache_clear()
        assert place_names(48.8584, 2.2945)[-3:] == ("Paris", "Île-de-France", "France")
        return len(parses)

    assert parses_after_a_fresh_start(tmp_path) == parses_after_a_fresh_start(tmp_path) == 1
    (file,) = tmp_path.glob("*.npz")
    file.write_bytes(file.read_bytes()[:1000])
    assert parses_after_a_fresh_start(tmp_path) == 2
    assert parses_after_a_fresh_start(file / "not a folder") == 3
