import gc
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import tifffile

from fwt_index.records import MAX_FIELD_LENGTH, Metadata
from fwt_search.base.errors import UnreadablePhotoError
from fwt_search.base.parallel import Budget
from fwt_search.photos import photo_bytes
from fwt_search.photos.read import read_photo
from fwt_search.photos.walk import Walk, photo_file, walk


def test_a_budget_holds_whatever_the_threads():
    budget, running, seen, pause = Budget(100), [], [], threading.Event()

    def work(amount):
        with budget.room(amount):
            running.append(amount)
            pause.wait(0.002)
            seen.append(running[:])
            running.remove(amount)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, [10, 30, 20, 250, 60, 10, 10, 90] * 10))
    assert all(sum(amounts) <= 100 or amounts == [250] for amounts in seen)
    assert max(map(len, seen)) > 1


def test_files_are_kept_only_while_there_is_room(make, tree, monkeypatch):
    monkeypatch.setattr(photo_bytes, "KEPT_FILES", Budget(3 * len(make.encoded())))
    root = tree("a.jpg", "b.jpg", "c.jpg")
    kept, left = (read_photo(photo_file(root / name)) for name in ("a.jpg", "b.jpg"))
    assert kept.decode(64).tobytes() == left.decode(64).tobytes()
    tree(files=dict.fromkeys(("a.jpg", "b.jpg"), make.encoded("PNG")))
    assert kept.decode(64).size == (96, 64)
    with pytest.raises(UnreadablePhotoError, match="changed while it was read") as raised:
        left.decode(64)
    assert raised.value.retry
    del kept
    gc.collect()
    last = read_photo(photo_file(root / "c.jpg"))
    os.remove(root / "c.jpg")
    assert last.decode(64).size == (96, 64)


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files and /proc")
def test_large_files_are_not_read_whole(tmp_path):
    for name in "abc":
        tifffile.imwrite(tmp_path / f"{name}.tif", shape=(6000, 7000, 3), dtype="u2", photometric="rgb")  # 252 MB.
    program = """if True:
        import glob, re
        from concurrent.futures import ThreadPoolExecutor
        from fwt_search.photos.read import PhotoFile, read_photo
        sizes = ThreadPoolExecutor(3).map(lambda x: read_photo(PhotoFile(x, 0, 0)).decode(250).size, glob.glob("*.tif"))
        assert list(sizes) == [(584, 500)] * 3
        print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    """
    assert int(subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)) < 250_000


def test_only_the_start_of_a_huge_text_is_read(make, tree):
    huge = "heron " * 100_000
    files = {
        "a.jpg.json": json.dumps({"description": huge, "photoTakenTime": {"timestamp": "1600000000"}}),
        "b.jpg.xmp": make.xmp(dc_subject=[f"word{number}" for number in range(20_000)]),
        "page.html": f'<img src="c.jpg" alt="{huge}">',
    }
    a, b, c = map(read_photo, walk(str(tree("a.jpg", "b.jpg", "c.jpg", files=files)), Walk()))
    assert a.metadata.caption == huge[:MAX_FIELD_LENGTH]
    assert a.problems == ("caption: only the first 20,000 characters are read",)
    assert (b.metadata.keywords[0], sum(map(len, b.metadata.keywords))) == ("word0", MAX_FIELD_LENGTH)
    assert c.metadata.page_text == (huge[:10_000],)
    assert Metadata(caption="Lake", supplied_text=huge).sentences == ("Lake", huge[:MAX_FIELD_LENGTH])
