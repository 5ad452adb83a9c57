import io
import struct

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "mm": "http://ns.adobe.com/xap/1.0/mm/",
    "mwg": "http://www.metadataworkinggroup.com/schemas/regions/",
}


class Make:
    """Builders of real files."""

    @staticmethod
    def picture(width=96, height=64):
        """Red, green, blue and white quarters, which show every rotation and mirroring."""
        quarters = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]], np.uint8)
        return Image.fromarray(quarters).resize((width, height), Image.Resampling.NEAREST)

    def encoded(self, format="JPEG", image=None, **options):
        image, buffer = image or self.picture(), io.BytesIO()
        if format == "HEIF":
            pytest.importorskip("pillow_heif").from_pillow(image).save(buffer, **options)
        else:
            image.save(buffer, format, **options)
        return buffer.getvalue()

    @staticmethod
    def exif(taken=None, gps=None, **tags):
        exif = Image.Exif()
        exif.update({Tag[name]: value for name, value in tags.items()})
        if taken:
            exif[IFD.Exif] = {Tag.DateTimeOriginal: taken}
        if gps:
            exif[IFD.GPSInfo] = gps
        return exif.tobytes()

    @staticmethod
    def xmp(body="", **properties):
        """`dc_subject=["a"]` is an array, and a string is an attribute."""
        attributes = [f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items() if prefix != "rdf"]
        for key, value in properties.items():
            name = key.replace("_", ":")
            if isinstance(value, str):
                attributes.append(f'{name}="{value}"')
            else:
                body += f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{item}</rdf:li>' for item in value)}</rdf:Bag></{name}>"
        description = f"<rdf:Description {' '.join(attributes)}>{body}</rdf:Description>"
        rdf = f'<rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">{description}</rdf:RDF>'
        return f'<x:xmpmeta xmlns:x="adobe:ns:meta/">{rdf}</x:xmpmeta>'.encode()

    @staticmethod
    def with_segment(jpeg, marker, body):
        return jpeg[:2] + struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body + jpeg[2:]

    def with_iptc(self, jpeg, *datasets):
        records = b"".join(struct.pack(">BBBH", 0x1C, 2, number, len(value)) + value for number, value in datasets)
        resource = b"8BIM\x04\x04\0\0" + struct.pack(">I", len(records)) + records
        return self.with_segment(jpeg, 0xED, b"Photoshop 3.0\0" + resource)

    def dng(self, taken="2020:01:02 03:04:05", **tags):
        """An uncompressed Bayer mosaic of `picture`."""
        colours = np.asarray(self.picture(), np.uint16) * 200
        rows, columns = np.indices(colours.shape[:2])
        mosaic = Image.fromarray(colours[rows, columns, rows % 2 + columns % 2])
        directory = {
            Tag.DNGVersion: b"\1\4\0\0",
            Tag.Make: "Test",
            Tag.Model: "Sensor",
            Tag.CFARepeatPatternDim: (2, 2),
            0x828E: b"\0\1\1\2",  # TIFF/EP's CFAPattern; Pillow gives that name to EXIF's.
            IFD.Exif: {Tag.DateTimeOriginal: taken},
        }
        data = self.encoded("TIFF", mosaic, tiffinfo=directory | {Tag[name]: value for name, value in tags.items()})
        grey, mosaic = (struct.pack("<HHII", Tag.PhotometricInterpretation, 3, 1, code) for code in (1, 32803))
        return data.replace(grey, mosaic)


@pytest.fixture(scope="session")
def make():
    return Make()


@pytest.fixture
def tree(tmp_path, make):
    """Writes files below a temporary folder, and returns it. A file without content is a plain JPEG."""

    def write(*photos, files=None):
        for name, content in (dict.fromkeys(photos, make.encoded()) | (files or {})).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path

    return write
