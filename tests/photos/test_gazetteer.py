import pytest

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
