"""Filters on people, types, shapes and favourites, and on what is missing."""

import json
from pathlib import Path

import pytest
from PIL import ExifTags, Image
from sidecars import describe
from strips import StripModel, names

from fwt_search import Filter, Library, QueryError


def save(path, size=(30, 20), orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.new("L", size, sum(path.name.encode()) % 256).save(path, exif=exif)
    return path


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    describe(save(folder / "a.jpg"), iptcExt_PersonInImage=["Anna Müller", "Hugh"], xmp_Rating=5, tiff_Model="EOS 5D")
    describe(save(folder / "b.JPEG", orientation=6), dc_subject=["Anna"], dc_creator=["Ann"], xmp_Rating=4)
    describe(save(folder / "c.tiff", (200, 199)), lr_hierarchicalSubject=["Mine|Favourites"], photoshop_City="Oslo")
    describe(save(folder / "d.png", (60, 20)), iptcExt_PersonInImage=["Annabel"], xmpDM_pick=0)
    save(folder / "e.jpg.webp", (20, 44))
    with Library(tmp_path_factory.mktemp("library"), model=StripModel()) as library:
        library.index(folder)
        library.add("f", Image.new("L", (20, 70)))
        yield library


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ('person:anna person:MULLER person:"anna müller" person:hugh', "a"),
        ('person:ann OR person:"müller hugh"', ""),
        ("person:none", "bcef"),
        ("keyword:none", "adef"),
        ("-place:none", "c"),
        ("-camera:NONE", "a"),
        ("-creator:none", "b"),
        ("type:jpg type:JPEG type:.jpg", "ab"),
        ("type:tif type:tiff", "c"),
        ("type:heic OR type:raw OR type:cr2", ""),
        ("-type:webp", "abcdf"),
        ("is:landscape", "ad"),
        ("is:Portrait", "bef"),
        ("is:square", "c"),
        ("is:panorama", "df"),
        ("is:favorite is:favourite", "ac"),
        ("-is:favorite", "bdef"),
    ],
)
def test_filters(album, query, found):
    assert "".join(sorted(Path(hit.path or hit.id).name[0] for hit in album.search(query))) == found


@pytest.mark.parametrize(
    ("name", "value", "choices"),
    [
        ("is", "tall", "favorite, landscape, panorama, photo, portrait, square, video"),
        ("type", "x'", "heic, jp2, jpg"),
        ("place", "?", ""),
    ],
)
def test_a_wrong_value_gets_the_choices(name, value, choices):
    with pytest.raises(QueryError, match=f"expected.*{choices}"):
        Filter(name, value)


def test_favourites_of_other_programs(library, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for name, flag in (("google", "favorited"), ("binned", "trashed")):
        describe(path := save(folder / f"{name}.jpg"), xmp_Rating=3, xmpDM_pick=0)
        Path(f"{path}.supplemental-metadata.json").write_text(json.dumps({flag: True}))
    describe(save(folder / "lightroom.jpg"), xmpDM_pick=1)
    describe(save(folder / "digikam.jpg"), digiKam_PickLabel=3)
    describe(save(folder / "rejected.jpg"), xmpDM_pick=-1, xmpDM_good="False")
    library.index(folder)
    assert sorted(names(library.search("is:favorite"))) == ["digikam", "google", "lightroom"]
    assert library.search("rating:5").total == library.search("text:favorite").total == 0


def test_a_raw_file_and_its_jpeg_have_both_types(library, model, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2020:01:02 03:04:05"
    for name, kind in (("pair.jpg", "JPEG"), ("pair.NEF", "TIFF"), ("nef.jpg", "JPEG")):
        Image.new("L", (8, 8), len(name)).save(folder / name, kind, exif=exif.tobytes())
    library.index(folder)
    assert names(library.search("type:raw")) == names(library.search("type:nef type:jpg")) == ["pair"]
    assert library.search("type:cr2").total == 0
    assert {text.names for text in model.texts} == {("pair",), ("nef",)}
