import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import strips
from sidecars import bag, describe, field, keywords, xmp

from fwt_search import InputError
from fwt_search.photos.read import read_photo
from fwt_search.photos.walk import Walk, walk


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_guesses_go_under_their_own_branch_and_are_not_read_back(library, photos):
    strips.paint(photos / "b.png", tiger=0.7, river=0.9)
    library.index(photos)
    before = contents(photos)
    assert len(library.write_xmp(threshold=0.5, dry_run=True).created) == 3
    assert contents(photos) == before
    assert len(library.write_xmp(threshold=0.5).created) == 3
    assert field(photos / "b.png.xmp") == {"fwt-search|tiger", "fwt-search|river", "fwt-search|animal"}
    assert "digiKam" not in (photos / "b.png.xmp").read_text()
    assert contents(photos).items() >= before.items()
    library.index()
    assert library.show(photos / "b.png").keywords == ()
    assert library.write_xmp(threshold=0.5).unchanged == 3
    assert library.write_xmp("tiger river").words == {str(photos / "b.png.xmp"): ["river"]}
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
    assert (sidecar.read_text(), len(report.created)) == (text, 1)


def test_the_command_reports_what_it_left(library, photos, start):
    strips.paint(photos / "b.png", tiger=0.7, river=0.9)
    library.index(photos)
    (photos / "a.png").unlink()
    process = start("write-xmp", "--dry-run", text=True)
    output, errors = process.communicate()
    assert process.returncode == 2
    assert f"create {photos / 'b.png.xmp'}: river\n" in output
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
    moving = re.compile(r"Date|Orientation|Image(Width|Height)")
    assert [(path, name) for path in report.created for name in new_tags[path] if moving.search(name)] == []
    assert library.write_xmp(threshold=0.2).words == {}
    for path, tags in old_tags.items():
        for name, value in tags.items():
            new = new_tags[path][name]
            assert new == value or (isinstance(value, list) and new[: len(value)] == value), (path, name)
    for path, new in metadata().items():
        for name, value in old_metadata[path].items():
            if isinstance(value, tuple):
                assert set(new[name]) == set(value), (path, name)
            else:
                assert new[name] == (pytest.approx(value) if isinstance(value, float) else value), (path, name)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_gets_its_sidecar(library, photos):
    odd = photos / os.fsdecode(b"caf\xe9.png")
    strips.paint(odd, tiger=0.9)
    library.index(photos)
    assert len(library.write_xmp().created) == 3
    assert field(f"{odd}.xmp") == {"fwt-search|tiger", "fwt-search|animal"}


def test_a_photo_that_was_swapped_does_not_get_the_words_of_the_other(library, photos):
    library.index(photos)
    (photos / "trip" / "c.png").replace(photos / "a.png")
    assert "has changed since it was indexed" in library.write_xmp().failed[str(photos / "a.png.xmp")]
    assert not (photos / "a.png.xmp").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs owners and extended attributes")
@pytest.mark.parametrize("is_linked", [False, True])
def test_a_sidecar_keeps_its_owner_mode_links_and_attributes(library, photos, tmp_path, is_linked):
    (sidecar := photos / "a.png.xmp").write_text(xmp(bag("dc:subject", "Anna")))
    sidecar.chmod(0o640)
    if os.geteuid() == 0:
        with suppress(OSError):
            os.chown(sidecar, 1234, 5678)
    with suppress(OSError):
        os.setxattr(sidecar, "user.colour", b"red")
    if is_linked:
        os.link(sidecar, tmp_path / "backup.xmp")

    def traits():
        status = sidecar.stat()
        return status.st_uid, status.st_gid, status.st_mode, status.st_nlink, os.listxattr(sidecar)

    before = traits()
    library.index(photos)
    for threshold, words in ((0.5, {"Anna", "fwt-search|tiger", "fwt-search|animal"}), (1, {"Anna"})):
        library.write_xmp(threshold=threshold)
        assert (traits(), field(sidecar)) == (before, words)


@pytest.mark.skipif(sys.platform == "win32", reason="needs modes")
def test_a_sidecar_of_ours_is_as_private_as_its_photo(library, photos):
    (photos / "a.png").chmod(0o600)
    (photos / "b.png").chmod(0o664)
    library.index(photos)
    library.write_xmp()
    assert [(photos / f"{x}.png.xmp").stat().st_mode & 0o777 for x in "ab"] == [0o600, 0o664]
    (photos / "b.png").chmod(0o600)
    library.write_xmp()
    assert (photos / "b.png.xmp").stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a draft has a name from the start")
def test_a_kill_leaves_no_draft_and_old_drafts_are_removed(library, photos):
    library.index(photos)
    before = contents(photos)
    code = """import os, sys; from fwt_search import Library
os.fsync = lambda _: os.kill(os.getpid(), 9); Library(sys.argv[1], read_only=True).write_xmp()"""
    assert subprocess.run([sys.executable, "-c", code, library.path]).returncode == -9
    assert contents(photos) == before
    (draft := photos / ".0123456789ab.xmp").touch()
    library.write_xmp()
    assert not draft.exists()


def test_words_take_the_users_spelling_and_place(library, photos):
    strips.paint(photos / "b.png", tiger=0.7, river=0.9)
    strips.paint(photos / "d.png", child=0.9, lion=0.9, grass=0.9)
    strips.paint(photos / "e.png", child=0.9, tiger=0.9)
    describe(photos / "e.png", lr_hierarchicalSubject=["Fauna|Tigers", "People|Lion"], dc_subject=["Kids"])
    library.index(photos)

    def written(**options):
        return {Path(path).name[0]: words for path, words in library.write_xmp(dry_run=True, **options).words.items()}

    assert written()["a"] == ["Fauna|Tigers", "animal"]
    assert written()["d"] == ["Kids", "People", "animal", "grass", "lion"]
    assert written()["e"] == ["animal"]
    assert written(own_words=True) == {"a": ["Fauna|Tigers"], "d": ["Kids", "People"]}
    (vocabulary := photos.parent / "keywords.txt").write_text("[Land]\n\tRivers\n\t\t{stream}\n\tGrass\nZoo | Lions\n")
    assert written(vocabulary=vocabulary) == {"b": ["Land|Rivers"], "d": ["Land|Grass", "Zoo|Lions"]}
    vocabulary.write_text("\n")
    with pytest.raises(InputError, match="has no words"):
        written(vocabulary=vocabulary)
