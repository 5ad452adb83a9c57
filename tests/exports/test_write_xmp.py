import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import strips
from PIL import Image, PngImagePlugin

from fwt_search import InputError
from fwt_search.photos.read import read_photo
from fwt_search.photos.tags.xmp import Properties, parse_xml
from fwt_search.photos.walk import Walk, photo_file, walk

SPACES = (
    'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:my="urn:mine/"'
)


def xmp(body="", attributes=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {SPACES} {attributes}>{body}</rdf:Description></rdf:RDF></x:xmpmeta>'
    )


def bag(name, *items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:Bag></{name}>"


def field(path, name="lr:hierarchicalSubject"):
    return set(Properties(parse_xml(Path(path).read_text("utf-8"), "", [])).texts(name))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def keywords(photo):
    return set(read_photo(photo_file(photo)).metadata.keywords)


def test_guesses_go_under_their_own_branch_and_are_not_read_back(library, photos):
    library.index(photos)
    before = contents(photos)
    assert len(library.write_xmp(dry_run=True).created) == 3
    assert contents(photos) == before
    assert len(library.write_xmp().created) == 3
    assert field(photos / "b.png.xmp") == {"fwt-search|tiger", "fwt-search|river", "fwt-search|animal"}
    assert field(photos / "trip" / "c.png.xmp", "digiKam:TagsList") == {"fwt-search/river"}
    assert contents(photos).items() >= before.items()
    library.index()
    assert library.show(photos / "b.png").keywords == ()
    assert library.write_xmp().unchanged == 3
    assert library.write_xmp("tiger river", threshold=0.85).updated == [str(photos / "b.png.xmp")]
    assert field(photos / "b.png.xmp") == {"fwt-search|river"}


@pytest.mark.parametrize(
    "sidecar",
    [
        xmp(bag("dc:subject", "tiger", "Zoë") + "<!-- note --><my:x>1</my:x>"),
        xmp(bag("dc:subject", "tiger", "Zoë") + bag("lr:hierarchicalSubject", "People|Zoë") + "<my:x>1</my:x>"),
        xmp(bag("dc:subject", "tiger") + "<my:x>1</my:x>", 'lr:hierarchicalSubject="People|Zoë"'),
        xmp("<lr:hierarchicalSubject>Zoë</lr:hierarchicalSubject><my:x>1</my:x>", 'dc:subject="tiger"'),
    ],
)
def test_an_existing_sidecar_keeps_all_that_it_has(library, photos, sidecar):
    (photos / "a.xmp").write_text(sidecar, "utf-8")
    library.index(photos)
    assert library.write_xmp().updated == [str(photos / "a.xmp")]
    written = (photos / "a.xmp").read_text("utf-8")
    assert "<my:x>1</my:x>" in written
    assert ("<!-- note -->" in written) == ("<!-- note -->" in sidecar)
    assert keywords(photos / "a.png") == {"tiger", "Zoë"}
    assert {path.rpartition("|")[2] for path in field(photos / "a.xmp")} >= {"Zoë", "animal"}
    assert "fwt-search|tiger" not in field(photos / "a.xmp")


def test_a_new_sidecar_does_not_hide_the_photos_own_metadata(library, photos):
    info, exif = PngImagePlugin.PngInfo(), Image.Exif()
    info.add_itxt("XML:com.adobe.xmp", xmp(bag("dc:subject", "Anna") + "<my:x>1</my:x>"))
    exif[270] = "At the <zoo>"
    exif.get_ifd(0x8769).update({0x9003: "2020:01:02 03:04:05", 0x9011: "+09:00"})
    Image.open(photos / "a.png").copy().save(photos / "a.png", pnginfo=info, exif=exif)
    library.index(photos)
    library.write_xmp()
    sidecar = photos / "a.png.xmp"
    assert field(sidecar, "dc:subject") == {"Anna"} <= field(sidecar) & field(sidecar, "digiKam:TagsList")
    assert field(sidecar, "dc:description") == {"At the <zoo>"}
    assert field(sidecar, "exif:DateTimeOriginal") == {"2020-01-02T03:04:05+09:00"}
    assert "<my:x>1</my:x>" in sidecar.read_text("utf-8")


def test_a_guess_that_an_editor_flattened_never_becomes_a_keyword(library, photos):
    edited = bag("dc:subject", "fwt-search", "lion") + bag("lr:hierarchicalSubject", "fwt-search|lion")
    (photos / "a.png.xmp").write_text(xmp(edited))
    library.index(photos)
    library.write_xmp()
    assert "fwt-search|lion" not in field(photos / "a.png.xmp")
    assert keywords(photos / "a.png") == set()
    assert library.write_xmp().unchanged == 3


def test_photos_that_share_a_sidecar_each_get_their_own(library, photos):
    strips.paint(photos / "a.gif", dog=0.9)
    (photos / "a.xmp").write_text(shared := xmp(bag("dc:subject", "Anna")))
    library.index(photos)
    library.write_xmp()
    assert (photos / "a.xmp").read_text() == shared
    assert field(photos / "a.gif.xmp") == {"Anna", "fwt-search|dog", "fwt-search|animal"}
    assert "fwt-search|dog" not in field(photos / "a.png.xmp")


@pytest.mark.parametrize(
    ("text", "mode", "why"),
    [
        (xmp()[:-20], 0o644, "damaged XML"),
        ("<html/>", 0o644, "not XMP"),
        ("", 0o644, "not"),
        (xmp(), 0o444, "read-only"),
    ],
)
def test_a_sidecar_that_cannot_be_edited_is_left_alone(library, photos, text, mode, why):
    (sidecar := photos / "a.png.xmp").write_text(text)
    sidecar.chmod(mode)
    library.index(photos)
    report = library.write_xmp()
    assert why in report.failed[str(sidecar)]
    assert (sidecar.read_text(), len(report.created)) == (text, 2)


def test_the_command_reports_what_it_left(library, photos, start):
    library.index(photos)
    (photos / "a.png").unlink()
    process = start("write-xmp", "--dry-run", text=True)
    output, errors = process.communicate()
    assert process.returncode == 2
    assert f"create {photos / 'b.png.xmp'}" in output
    assert "a.png.xmp as it is: its photo is missing" in errors
    with pytest.raises(InputError, match="threshold"):
        library.write_xmp(threshold=0)


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool")
def test_exiftool_finds_nothing_lost_from_real_files(library, shared_data, tmp_path):
    root = shutil.copytree(shared_data / "formats", tmp_path / "formats", copy_function=shutil.copyfile)
    for folder, _, _ in os.walk(root):
        os.chmod(folder, 0o755)

    def sidecar_tags():
        command = [
            "exiftool",
            "-json",
            "-struct",
            "-G1",
            "-q",
            "-XMP:all",
            "-Warning",
            "-Error",
            "-ext",
            "xmp",
            "-r",
            root,
        ]
        return {tags.pop("SourceFile"): tags for tags in json.loads(subprocess.check_output(command))}

    def metadata():
        files = [file for file in walk(str(root), Walk()) if file.path in indexed]
        return {file.path: vars(read_photo(file).metadata) for file in files}

    library.index(root)
    indexed = {hit.path for hit in library.search()}
    old_tags, old_metadata = sidecar_tags(), metadata()
    report = library.write_xmp(threshold=0.2)
    assert report.failed == {}
    assert len(report.created) > 50
    assert len(report.updated) > 4
    new_tags = sidecar_tags()
    for path in (*report.created, *report.updated):
        assert any(str(x).startswith("fwt-search|") for x in new_tags[path]["XMP-lr:HierarchicalSubject"])
        assert "ExifTool:Error" not in new_tags[path]
    for path, tags in old_tags.items():
        for name, value in tags.items():
            new = new_tags[path][name]
            assert new == value or (isinstance(value, list) and new[: len(value)] == value), (path, name)
    for path, new in metadata().items():
        for name, value in old_metadata[path].items():
            if name == "hierarchical":
                assert set(new[name]) >= set(value)
            elif isinstance(value, tuple):
                assert set(new[name]) == set(value), (path, name)
            else:
                assert new[name] == (pytest.approx(value) if isinstance(value, float) else value), (path, name)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_gets_its_sidecar(library, photos):
    odd = photos / os.fsdecode(b"caf\xe9.png")
    strips.paint(odd, tiger=0.7)
    library.index(photos)
    assert len(library.write_xmp().created) == 4
    assert field(f"{odd}.xmp") == {"fwt-search|tiger", "fwt-search|animal"}
