"""Indexing only the paths that changed gives the library that a walk of everything gives."""

import os
import shutil

from oracle import afresh, contents
from strips import counts, paint


def test_other_folders_are_not_listed(library, model, photos, tmp_path, monkeypatch):
    for name in ("old/d.png", "old/deep/e.png", "idle/f.png", "trip/idle/g.png"):
        paint(photos / name, tiger=1)
    (photos / "idle" / "page.html").write_text('<img src="../trip/c.png" alt="a field">')
    library.index(photos, exclude="private")
    (photos / "a.png").unlink()
    (photos / "b.txt").write_text("a field")
    (photos / "old").rename(photos / "new")
    made = [paint(photos / name) for name in ("trip/h.png", "private/i.png", ".hidden/j.png", "../outside/k.png")]
    listed, scandir = [], os.scandir
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
        report = library.index(changed=[*made, *(photos / name for name in ("a.png", "b.txt", "old", "new"))])
    assert counts(report) == {"added": 1, "changed": 1, "moved": 2, "removed": 1}
    assert not [path for path in listed if "idle" in str(path)]
    assert contents(library) == afresh(tmp_path / "afresh", photos, model=model, exclude="private")

    (photos / "idle" / "page.html").unlink()
    assert counts(library.index(changed=[])) == {}
    assert counts(library.index(changed=photos / "idle" / "page.html")) == {"changed": 1}


def test_an_unplugged_root_keeps_its_photos(library, photos):
    library.index(photos)
    shutil.rmtree(photos)
    photos.mkdir()
    report = library.index(changed=[photos / "a.png", photos / "trip"])
    assert (report.photos, report.offline) == (3, [str(photos)])
