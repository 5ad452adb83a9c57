"""What the files from real cameras and editors hold."""

import json

# The list unites a photo's keywords with its sidecar's, takes no date as a last resort, and leaves Takeout's in UTC.
OTHERWISE = {
    "pigallery2/sidecar/20240121_102400.JPG": {"keywords": ["Travel"], "hierarchical": ["Travel"]},
    "pigallery2/sidecar/metadata_v2.jpg": {"keywords": ["first", "second"], "hierarchical": []},
    "exif-samples/Crémieux11.tiff": {"taken": "2012-01-09T22:52:11"},
    "exif-samples/HMD_Nokia_8.3_5G.heif": {"taken": "2022-02-03T14:44:07"},
    "libmphoto/motion_photo.jpeg": {"taken": "2019-03-26T15:00:10"},
    "pillow/tiff_16bit_RGB.tiff": {"taken": "2017-08-21T00:00:00"},
    "rawpy/RAW_KODAK_DC50_é.KDC": {"taken": "1997-04-23T08:00:47"},
}


def expected_in(root):
    """By path: what ExifTool reads, as our rules put it together."""
    lines = (root / "expected.jsonl").read_text(encoding="utf-8").splitlines()
    expectations = {str(root / entry["path"]): entry for entry in map(json.loads, lines)}
    for entry in expectations.values():
        entry |= OTHERWISE.get(entry["path"], {})
        if entry["path"].startswith("takeout-namings") and entry["lat"]:  # All in Paris, in summer time.
            entry["taken"] = entry["taken"].replace("T06", "T08")
    return expectations
