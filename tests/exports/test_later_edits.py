"""What `write-xmp` wrote never hides what the user does afterwards."""

import shutil
import subprocess
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin
from sidecars import bag, field, keywords, xmp

from fwt_search.exports.xmp_document import Document
from fwt_search.photos.metadata import Metadata
from fwt_search.photos.read import read_photo
from fwt_search.photos.tags.values import Tags
from fwt_search.photos.tags.xmp import parse_sidecar
from fwt_search.photos.walk import photo_file

needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool")
needs_darktable = pytest.mark.skipif(not shutil.which("darktable-cli"), reason="needs darktable")
BEFORE = ("Old", 2, 2019, 48, "Anna", "Oslo")
AFTER = ("New", 5, 2021, 10, "Anna", "Bergen")
# As version 0.1.0 wrote it for a photo with `BEFORE`.
OLD_SIDECAR = xmp(
    bag("dc:subject", "Anna", "Oslo")
    + """<xmp:Rating>2</xmp:Rating><dc:description><rdf:Alt><rdf:li xml:lang="x-default">Old</rdf:li>
</rdf:Alt></dc:description>
<exif:DateTimeOriginal xmlns:exif="http://ns.adobe.com/exif/1.0/">2019-01-02T03:04:05</exif:DateTimeOriginal>
<exif:GPSLatitude xmlns:exif="http://ns.adobe.com/exif/1.0/">48,0.00000000N</exif:GPSLatitude>
<exif:GPSLongitude xmlns:exif="http://ns.adobe.com/exif/1.0/">2,0.00000000E</exif:GPSLongitude>
{lists}"""
)
OLD_LISTS = """<lr:hierarchicalSubject><rdf:Bag><rdf:li>Anna</rdf:li>
<rdf:li>Oslo</rdf:li>
<rdf:li>fwt-search|lion</rdf:li>
</rdf:Bag></lr:hierarchicalSubject>
<digiKam:TagsList><rdf:Seq><rdf:li>Anna</rdf:li>
<rdf:li>Oslo</rdf:li>
<rdf:li>fwt-search/lion</rdf:li>
</rdf:Seq></digiKam:TagsList>
"""


def tag(photo, caption, rating, year, lat, *words, more=""):
    info, exif = PngImagePlugin.PngInfo(), Image.Exif()
    info.add_itxt("XML:com.adobe.xmp", xmp(bag("dc:subject", *words) + f"<xmp:Rating>{rating}</xmp:Rating>{more}"))
    exif[270] = caption
    exif.get_ifd(0x8769)[0x9003] = f"{year}:01:02 03:04:05"
    exif.get_ifd(0x8825).update({1: "N", 2: (lat, 0, 0), 3: "E", 4: (2, 0, 0)})
    Image.open(photo).copy().save(photo, pnginfo=info, exif=exif)


def seen(photo):
    found = read_photo(photo_file(photo)).metadata
    return found.caption, found.rating, found.taken and found.taken.year, found.lat, *sorted(found.keywords)


def exiftool(file, *arguments):
    subprocess.run(["exiftool", "-q", "-overwrite_original", *arguments, file], check=True)


def darktable(photo, folder):
    """Saves the sidecar anew, and returns an export."""
    settings = ["--configdir", folder, "--cachedir", folder, "--library", folder / "library.db"]
    command = ["darktable-cli", photo, folder / "export.jpg", "--core", *settings]
    subprocess.run([*command, "--conf", "write_sidecar_files=on import"], check=True, capture_output=True)
    return folder / "export.jpg"


@pytest.fixture
def photo(library, photos):
    tag(photos / "a.png", *BEFORE, more="<my:x>1</my:x>")
    library.index(photos)
    return photos / "a.png"


@pytest.fixture
def sidecar(photo):
    return photo.with_name("a.png.xmp")


@pytest.fixture(params=["now", "0.1.0"])
def written(request, library, sidecar):
    if request.param == "now":
        library.write_xmp()
    else:
        sidecar.write_text(OLD_SIDECAR.replace("{lists}", OLD_LISTS))


def test_edits_inside_the_photo_show_and_the_copies_follow(library, photo, sidecar, written):
    assert seen(photo) == BEFORE
    tag(photo, *AFTER)
    assert seen(photo) == AFTER
    library.write_xmp()
    assert seen(photo) == AFTER
    assert (field(sidecar, "dc:description"), field(sidecar, "xmp:Rating")) == ({"New"}, {"5"})
    assert field(sidecar) == {"Anna", "Bergen", "fwt-search|tiger", "fwt-search|animal"}
    assert not any(name in sidecar.read_text() for name in ("Date", "GPS", "TagsList", "my:x", "Oslo"))


def test_a_stranger_with_the_name_inherits_nothing(photo, written):
    photo.with_name("b.png").replace(photo)
    assert seen(photo) == (None, None, None, None)


def test_a_later_sidecar_from_lightroom_is_read_and_repeated(library, photo, sidecar, written):
    date = 'xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:DateTimeOriginal="1994-08-20" xmp:Rating="4"'
    photo.with_suffix(".xmp").write_text(xmp(bag("dc:subject", "Heron"), date))
    assert seen(photo) == ("Old", 4, 1994, 48, "Heron")
    library.write_xmp()
    assert (field(sidecar, "dc:subject"), field(sidecar, "exif:DateTimeOriginal")) == ({"Heron"}, {"1994-08-20"})
    photo.with_suffix(".xmp").unlink()
    assert seen(photo) == BEFORE


def test_an_old_copy_is_also_known_by_being_equal_to_the_photos_xmp(library, photo, sidecar):
    sidecar.write_text(xmp(bag("dc:subject", "Anna", "Oslo") + "<xmp:Rating>2</xmp:Rating><my:x>1</my:x>" + OLD_LISTS))
    library.write_xmp()
    tag(photo, *AFTER)
    assert seen(photo) == AFTER


def test_the_users_own_sidecar_is_not_taken_for_a_copy(library, photo, sidecar):
    sidecar.write_text(xmp(bag("dc:subject", "Anna", "Oslo") + "<xmp:Rating>2</xmp:Rating>" + OLD_LISTS))
    tag(photo, *AFTER)
    assert seen(photo) == ("New", 2, 2021, 10, "Anna", "Oslo")
    library.write_xmp()
    assert seen(photo) == ("New", 2, 2021, 10, "Anna", "Oslo")
    assert "TagsList" not in sidecar.read_text()


@needs_exiftool
def test_edits_in_our_sidecar_are_the_users(library, photo, sidecar):
    library.write_xmp()
    exiftool(sidecar, "-Rating=1", "-Subject-=Anna", "-Subject+=Eva", "-Subject+=tiger")
    tag(photo, *AFTER)
    for _ in range(2):
        assert seen(photo) == ("New", 1, 2021, 10, "Bergen", "Eva", "tiger")
        library.write_xmp()
    assert field(sidecar) == {"Bergen", "Eva", "tiger", "fwt-search|animal"}


@needs_exiftool
def test_edits_in_immich_are_the_users(library, photo, sidecar):
    library.write_xmp()
    exiftool(sidecar, *(f"-TagsList={x}" for x in ("Anna", "Trips/Rome", "fwt-search/tiger", "fwt-search/animal")))
    for _ in range(2):
        assert keywords(photo) == {"Anna", "Rome"}
        library.write_xmp()
    assert field(sidecar, "digiKam:TagsList") == {"Anna", "Trips/Rome", "fwt-search/tiger", "fwt-search/animal"}


def test_digikams_list_is_kept_up_where_the_photo_has_one(library, photo, sidecar):
    tag(photo, *BEFORE, more=bag("digiKam:TagsList", "People/Anna"))
    library.write_xmp()
    assert field(sidecar, "digiKam:TagsList") == {"People/Anna", "Oslo", "fwt-search/tiger", "fwt-search/animal"}
    assert seen(photo) == BEFORE


@needs_exiftool
def test_what_digikam_would_drop_is_copied(library, photo, sidecar):
    exiftool(photo, "-IPTC:City=Oslo", "-IPTC:Source=Archive", "-EXIF:UserComment=By the fjord")
    library.write_xmp()
    names = ("photoshop:City", "photoshop:Source", "exif:UserComment")
    assert [field(sidecar, name) for name in names] == [{"Oslo"}, {"Archive"}, {"By the fjord"}]
    assert "<my:x" in sidecar.read_text()


@needs_darktable
def test_guesses_do_not_return_through_darktable(library, photo, sidecar, tmp_path):
    library.write_xmp()
    export = darktable(photo, tmp_path)
    assert field(sidecar, "dc:subject") >= {"tiger", "fwt-search"}
    assert keywords(photo) == keywords(export) == {"Anna", "Oslo"}
    tag(photo, *AFTER)
    assert seen(photo)[:2] + seen(photo)[4:] == ("New", 5, "Anna", "Bergen")
    library.write_xmp(threshold=1)
    assert field(sidecar, "dc:subject") == field(sidecar) == keywords(photo) == {"Anna", "Bergen"}


@needs_darktable
def test_the_list_that_darktable_leaves_frozen_is_dropped(library, photo, sidecar, tmp_path):
    sidecar.write_text(OLD_SIDECAR.replace("{lists}", OLD_LISTS))
    assert keywords(darktable(photo, tmp_path)) == {"Anna", "Oslo"}
    exiv2 = sidecar.read_text()
    start, stop = exiv2.index("<digiKam:TagsList>"), exiv2.index("</digiKam:TagsList>")
    before, after = (text.replace("<rdf:li>Oslo</rdf:li>", "") for text in (exiv2[:start], exiv2[stop:]))
    sidecar.write_text(before + exiv2[start:stop] + after)
    assert keywords(photo) == {"Anna"}
    library.write_xmp()
    assert (keywords(photo), field(sidecar, "digiKam:TagsList")) == ({"Anna"}, set())


@pytest.mark.parametrize("shared", [False, True])
def test_the_raw_file_of_a_pair_gets_the_words_too(library, photos, shared):
    exif = Image.Exif()
    exif[0x9003] = "2020:01:02 03:04:05"
    picture = Image.open(photos / "a.png")
    picture.save(photos / "p.jpg", "PNG", exif=exif)
    picture.save(photos / "p.dng", "TIFF", exif=exif.tobytes())
    if shared:
        (photos / "p.xmp").write_text(xmp())
    library.index(photos)
    library.write_xmp("type:raw")
    expected = ["p.xmp"] if shared else ["p.dng.xmp", "p.jpg.xmp"]
    assert {x.name: field(x) for x in photos.glob("*.xmp")} == {
        x: {"fwt-search|tiger", "fwt-search|animal"} for x in expected
    }
    assert library.show(photos / "p.jpg").taken == datetime(2020, 1, 2, 3, 4, 5)


words = st.sets(st.sampled_from(["Anna", "Oslo", "tiger", "AC/DC", "Fauna", "People|Anna", "Fauna|Felidae"]))


@settings(max_examples=60)
@given(
    st.lists(st.tuples(words, st.sets(st.sampled_from(["tiger", "lion", "Fauna|Canidae"]))), min_size=2, max_size=4),
    st.booleans(),
)
def test_an_untouched_sidecar_never_changes_what_the_photo_says(steps, for_digikam):
    text = None
    for typed, guesses in steps:
        flat = tuple(sorted({x.rpartition("|")[2] for x in typed}))
        photo = Metadata(keywords=flat, hierarchical=tuple(sorted(x for x in typed if "|" in x)))
        for _ in range(2):
            found = parse_sidecar(text or xmp(), "", [], Tags(photo)).metadata
            assert (set(found.keywords), set(found.hierarchical) - set(flat)) == (set(flat), set(photo.hierarchical))
            document = Document(text)
            document.copy_keywords(photo, for_digikam=for_digikam)
            document.set_guesses(guesses - document.keywords)
            text = document.to_bytes().decode()
        assert not document.has_changed
