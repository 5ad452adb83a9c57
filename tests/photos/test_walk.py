import builtins
import os

import pytest

from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.photos.walk import Walk, photo_file, walk


def found(root, report=None, **options):
    return [os.path.relpath(file.path, root) for file in walk(str(root), report or Walk(), **options)]


def test_order_housekeeping_and_other_kinds(tree):
    skipped = [".a.jpg", "._b.jpg", ".git/a.jpg", "x/@eaDir/a.jpg", "$RECYCLE.BIN/a.jpg", "#recycle/a.jpg"]
    skipped += ["My Previews.lrdata/a.jpg", "CaptureOne/Cache/a.jpg", "P.photoslibrary/resources/a.jpg", "lib/a.jpg"]
    kept = ["B.JPG", "a.jpg", "Cache/a.png", "P.photoslibrary/originals/a.heic", "x/a.jpg", "x/y/a.jpg", "z/a.jpg"]
    root = tree(*skipped, *reversed(kept), "a.MP3", "x/b.mp3", "a.pdf", "lone.xmp", "Thumbs.db", files={"a.md": ""})
    report = Walk()
    assert found(root, report, skip=[str(root / "lib")]) == kept
    assert report == Walk({".mp3": 2, ".pdf": 1})


@pytest.mark.parametrize(
    ("pattern", "left_out"),
    [
        ("*.PNG", {"old/b.png"}),
        ("old", {"old/b.png", "x/old/c.jpg"}),
        ("old/", {"old/b.png", "x/old/c.jpg"}),
        ("*/old/*", {"old/b.png", "x/old/c.jpg"}),
        ("./old", {"old/b.png"}),
        ("x/**/c.*", {"x/old/c.jpg"}),
        ("{root}/x", {"x/old/c.jpg"}),
        ("{root.name}/old/", {"old/b.png"}),
        ("./{root.name}/x", {"x/old/c.jpg"}),
        ("Trip [2019]", {"Trip [2019]/d.gif"}),
        ("{root}/trip [2019]/*", {"Trip [2019]/d.gif"}),
        ("[bc].{{png,gif}}", {"old/b.png"}),
    ],
)
def test_exclude(pattern, left_out, tree):
    photos = {"older.jpg", "old/b.png", "x/old/c.jpg", "Trip [2019]/d.gif"}
    root = tree(*photos)
    assert photos - set(found(root, exclude=[pattern.format(root=root)])) == left_out


def test_links_are_followed_once(tree):
    top = tree("root/z/a.jpg", "outside/b.jpg", "beside.jpg")
    root, report = top / "root", Walk()
    links = {"alias": "z", "z/loop": "..", "up": "..", "out": "../outside", "self": "self"}
    for name, target in (links | {"drive.2020": "../unplugged", "broken.jpg": "../gone.jpg"}).items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.jpg")
    assert found(root, report) == ["broken.jpg", "z/a.jpg", "out/b.jpg"]
    assert set(report.unreadable_folders) == {str(root / "self"), str(root / "drive.2020")}


def test_a_missing_root_is_reported(tmp_path):
    report = Walk()
    assert found(tmp_path / "gone", report) == []
    assert report.unreadable_folders == {str(tmp_path / "gone"): "No such file or directory"}
    with pytest.raises(UnreadablePhotoError):
        photo_file(tmp_path / "gone.jpg")


def test_names_that_are_not_utf8(tree):
    stem = os.fsdecode(b"caf\xe9")
    try:
        root = tree(f"{stem}/{stem}.jpg", f"{stem}/{stem}.txt")
    except OSError:
        pytest.skip("this file system takes only UTF-8")
    (file,) = walk(str(root), Walk(), exclude=["*.png"])
    assert (file.path, file.companions.sidecars) == (f"{root}/{stem}/{stem}.jpg", (f"{stem}.txt",))


def test_the_stamp_follows_the_companions(tree):
    def stamp(**files):
        (file,) = walk(str(tree(files={name.replace("_", "."): text for name, text in files.items()})), Walk())
        return file.companions_stamp

    assert stamp(a_jpg="") == stamp(b_txt="Another's")
    changes = [stamp(a_txt="one"), stamp(a_txt="longer"), stamp(p_md="![x](a.jpg)"), stamp(p_md="![y](a.jpg)")]
    assert len(set(changes)) == 4
    assert all(0 < value < 2**63 for value in changes)
    assert stamp(p_md="![y](a.jpg)\n\n# Another subject") == changes[-1]


def test_a_walk_opens_neither_photos_nor_sidecars(tree, monkeypatch):
    root = tree("a.jpg", "a.xmp", "a.jpg.json", "b.dng")
    with monkeypatch.context() as patch:
        patch.delattr(builtins, "open")
        assert found(root) == ["a.jpg", "b.dng"]


def test_photo_file_sees_a_new_sidecar_in_a_folder_that_it_has_listed(tree):
    root = tree("a.jpg")
    os.utime(root, (0, 0))
    assert photo_file(root / "a.jpg").companions.sidecars == ()
    tree("a.txt")
    assert photo_file(root / "a.jpg").companions.sidecars == ("a.txt",)
