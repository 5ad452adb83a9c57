"""Taking results away: the files themselves, their metadata, and a contact sheet."""

import csv
import json
import os
import random
from pathlib import Path

import duckdb
import pytest
from PIL import Image
from strips import paint

from fwt_search import InputError, Library

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:ps="http://ns.adobe.com/photoshop/1.0/"
 ps:City="Agra" dc:title="{}" dc:description="=1+1"><dc:subject><rdf:Bag><rdf:li>zoo</rdf:li><rdf:li>big cat</rdf:li>
</rdf:Bag></dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>"""


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def texts(library):
    """What each picture has beside it, whatever it is called."""
    infos = map(library.show, library.search())
    return sorted((Path(x.path).read_bytes(), x.title or "", x.page_text, x.caption or "") for x in infos)


@pytest.mark.parametrize("how", ["copy_to", "link_to"])
@pytest.mark.parametrize("seed", range(2))
def test_every_photo_arrives_with_its_own_text_and_no_other(library, model, tmp_path, how, seed):
    chance, target = random.Random(seed), tmp_path / "out"
    for number in range(24):
        name = chance.choice(["a", "A", "a-2", "a.b", "a(1)"]) + chance.choice([".png", ".PNG", ".jpg"])
        photo = Path(paint(tmp_path / "photos" / str(number // 2) / name, salt=str(number % 20), tiger=1))
        if chance.random() < 0.5:
            photo.with_name(chance.choice([photo.stem, name]) + ".xmp").write_text(XMP.format(number))
        if chance.random() < 0.3:
            photo.with_suffix(".txt").write_text(f"caption {number}")
        if chance.random() < 0.5 and photo.stem == "a(1)":
            takeout = {"description": f"takeout {number}", "photoTakenTime": {"timestamp": "1500000000"}}
            photo.with_name(f"a{photo.suffix}(1).json").write_text(json.dumps(takeout))
    target.mkdir()
    (target / "a.txt").write_text("a list of my own")
    library.index(tmp_path / "photos")
    before = {folder: files(folder) for folder in (tmp_path / "photos").iterdir()}
    report = getattr(library.search("tiger"), how)(target)
    assert (report.photos, report.failed) == (library.status().photos, {})
    assert {path.is_symlink() for path in map(Path, report.written)} == {how == "link_to"}
    with Library(tmp_path / "second", model=model) as second:
        second.index(target)
        assert texts(second) == texts(library)
    placed = files(target)
    again = getattr(library.search("tiger", sort="oldest"), how)(target)
    assert (again.written, len(again.already_there), files(target)) == ({}, len(report.written), placed)
    assert (placed["a.txt"], {folder: files(folder) for folder in before}) == (b"a list of my own", before)


def test_a_raw_twin_keeps_the_stem_of_its_photo(library, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2023:06:21 14:30:00"
    for shade, folder in enumerate((tmp_path / "photos" / "x", tmp_path / "photos" / "y")):
        folder.mkdir(parents=True)
        Image.new("L", (18, 1), 250 + shade).save(folder / "IMG.JPG", exif=exif, quality=100)
        Image.new("L", (18, 1), shade).save(folder / "IMG.NEF", "TIFF", exif=exif.tobytes())
        (folder / "IMG.NEF.xmp").write_text(XMP.format(shade))
        os.utime(folder / "IMG.JPG", (1e9, 1e9))
    library.index(tmp_path / "photos")
    report = library.search().copy_to(tmp_path / "out")
    stems = {(Path(new).name.partition(".")[0], Path(old).parent.name) for new, old in report.written.items()}
    assert (report.photos, len(report.written), stems) == (2, 6, {("IMG", "x"), ("IMG-2", "y")})
    assert (tmp_path / "out" / "IMG-2.JPG").stat().st_mtime == 1e9


def test_the_command_copies_what_it_can_and_says_what_it_could_not(run, library, photos, tmp_path):
    library.index(photos)
    library.add(7, photos / "a.png")
    assert run("search", "tiger", "--link-to", tmp_path / "out")[0] == f"Linked 2 photos to {tmp_path / 'out'}.\n"
    (photos / "b.png").unlink()
    output, errors = run("search", "tiger", "--copy-to", tmp_path / "out", "--json", status=2)
    report = json.loads(output)
    assert report["written"] == {str(tmp_path / "out" / "a-2.png"): str(photos / "a.png")}  # A link is no copy.
    assert (list(report["failed"]), report["without_file"]) == ([str(photos / "b.png")], [7])
    assert f"left out {photos / 'b.png'}: No such file" in errors
    for folder, cause in (("", "empty"), (photos / "a.png", "no folder")):
        with pytest.raises(InputError, match=cause):
            library.search("tiger").copy_to(folder)


def test_a_table_has_the_metadata(run, library, photos, tmp_path):
    (photos / "a.xmp").write_text(XMP.format("Rajah"))
    library.index(photos)
    run("search", "tiger", "--out", tmp_path / "hits.csv")
    with (tmp_path / "hits.csv").open() as file:
        rows = [[row[x] for x in ("title", "caption", "keywords", "place")] for row in csv.DictReader(file)]
    assert rows == [["Rajah", "'=1+1", "zoo;big cat", "Agra"], [""] * 4]
    library.search("tiger").export(tmp_path / "hits.parquet", metadata=True)
    read = duckdb.sql(f"SELECT title, keywords FROM '{tmp_path / 'hits.parquet'}'").fetchall()
    assert read == [("Rajah", ["zoo", "big cat"]), (None, [])]


def test_a_good_contact_sheet_is_not_replaced_by_an_empty_one(run, library, photos, tmp_path):
    library.index(photos)
    (photos / "b.png").unlink()
    sheet = tmp_path / "sheet.html"
    assert "without the pictures of 1 photo" in run("search", "tiger", "--html", sheet)[1]
    good = sheet.read_bytes()
    photos.rename(tmp_path / "elsewhere")
    assert "2 of 2 pictures cannot be read" in run("search", "tiger", "--html", sheet, status=2)[1]
    assert sheet.read_bytes() == good
