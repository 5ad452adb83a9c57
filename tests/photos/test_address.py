from random import Random

import pytest

from fwt_search.photos.address import address

CASES = {
    "München; Bayern; Deutschland; Altstadt; Munich; Bavaria; Germany": "Altstadt, Munich, Bavaria, Germany",
    "Wien; Österreich; Innere Stadt; Vienna; Austria": "Innere Stadt, Vienna, Austria",
    "New York; NY; USA; New York City; United States": "New York City, New York, United States",
    "Times Square; New York City; New York; United States": "Times Square, New York City, New York, United States",
    "Musée du Louvre; Paris; FRA; Île-de-France; France": "Musée du Louvre, Paris, Île-de-France, France",
    "Los Angeles; CA; US; California; United States": "Los Angeles, California, United States",
    "Konstanz; Baden-Württemberg; Germany; Kreuzlingen; Thurgau; Switzerland": "Konstanz, Baden-Württemberg, Germany",
    "Mitte; Berlin; State of Berlin; Germany": "Mitte, Berlin, Germany",
    "Seoul; Korea, Republic of": "Seoul, South Korea",
    "Italy; Roma": "Roma, Italy",
    "Paris, France; Paris": "Paris, France",
    "München; Oberbayern; DE": "München, Oberbayern, Germany",
    "Lebanon; New Hampshire; USA": "Lebanon, New Hampshire, United States",
    "Oslo; Sydney; New South Wales; Australia": "Oslo, Sydney, New South Wales, Australia",
    "Grandma's garden": "Grandma's garden",
    "": "",
}


@pytest.mark.parametrize(("names", "shown"), CASES.items())
def test_one_tidy_place(names, shown):
    assert ", ".join(address(names.split("; "))) == shown


def test_any_names_give_an_address_without_repeats_or_country_codes():
    random, names = Random(1), sorted({name for names in CASES for name in names.split("; ")} | {"\udcff", ",", "東京"})
    for _ in range(500):
        shown = address([*random.sample(names, random.randrange(6)), "Germany", "DEU"])
        assert len(set(shown)) == len(shown)
        assert not {"DEU", "FRA", "USA"} & set(shown)
