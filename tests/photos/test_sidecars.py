import pytest
from hypothesis import given
from hypothesis import strategies as st

from fwt_search.photos.sidecars import Sidecars


@pytest.mark.parametrize(
    ("photo", "names", "expected"),
    [
        ("a.jpg", ["a.xmp", "a.jpg.xmp", "a.png.xmp"], ["a.jpg.xmp", "a.xmp"]),
        ("a.JPG", ["A.Xmp", "a.jpg.TXT", "ab.json"], ["A.Xmp", "a.jpg.TXT"]),
        ("a.jpg", ["A.xmp", "a.xmp"], ["a.xmp"]),
        ("é.jpg", ["e\u0301.xmp"], ["e\u0301.xmp"]),
        ("a.jpg", ["a.s.json", "a.b.xmp", "a.jpg(1).json", "a.png.json"], []),
        ("a(1).jpg", ["a.jpg.json", "a.xmp"], []),
        ("a(1).jpg", ["a(1).jpg.json", "a.jpg(1).json"], ["a(1).jpg.json"]),
        ("a.jpg", ["a.supplemental-metadata.json"], ["a.supplemental-metadata.json"]),
        ("a-modifié.jpg", ["a.HEIC.json"], ["a.HEIC.json"]),
        ("a-edited(2).jpg", ["a.jpg.json", "a.jpg(2).json"], ["a.jpg(2).json"]),
        ("a-beach.jpg", ["a.jpg.json"], []),
        ("x" * 42 + "-edit.jpg", ["x" * 42 + ".jpg.json"], ["x" * 42 + ".jpg.json"]),
    ],
)
def test_names(photo, names, expected):
    assert Sidecars(names).of(photo) == expected


@given(
    st.lists(st.integers(0, 60), min_size=1, max_size=5),
    st.sampled_from([".jpg", ".HEIC"]),
    st.sampled_from(["", ".supplemental-metadata"]),
)
def test_every_photo_of_a_takeout_folder_finds_its_own(lengths, extension, supplement):
    sidecar_of = {}
    for number, length in enumerate(lengths):
        stem = f"{number}{'_.x' * 20}"[: length + 1]
        for copy in ("", "(1)", "(12)"):
            sidecar_of[f"{stem[:47]}{copy}{extension}"] = f"{(stem + extension + supplement)[:46]}{copy}.json"
    sidecars = Sidecars(sidecar_of.values())
    assert {photo: sidecars.of(photo) for photo in sidecar_of} == {photo: [name] for photo, name in sidecar_of.items()}
