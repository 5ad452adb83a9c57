import pytest

from fwt_search.cache import CACHE_VARIABLE
from fwt_search.photos import gazetteer
from fwt_search.photos.gazetteer import place_names


@pytest.mark.parametrize(
    ("lat", "lon", "ending"),
    [
        (48.8584, 2.2945, ("Paris", "Île-de-France", "France")),
        (40.728, -74.078, ("Jersey City", "New Jersey", "United States")),
        (-16.8, -179.99, ("Fiji",)),
    ],
)
def test_places(lat, lon, ending):
    assert place_names(lat, lon)[-len(ending) :] == ending


def test_far_from_any_town():
    assert place_names(-24.5, 133.0) == ("Northern Territory", "Australia")
    assert place_names(-40, -130) == place_names(90, 0) == ()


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
