import pytest

from fwt_search.photos.plain_text import decode_text


@pytest.mark.parametrize("text", ["", "A dog\r\n", "Anna’s café in Zürich\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings(text, encoding):
    assert decode_text(text.encode(encoding)) == text


def test_valid_utf8_may_be_something_else():
    assert decode_text("A dog on the beach".encode("utf-16-le")) == "A dog on the beach"
    page = '<meta charset="iso-2022-jp"><p>海辺の犬の写真です'
    assert decode_text(page.encode("iso-2022-jp"), declares_encoding=True) == page
    with pytest.raises(ValueError, match="not a text file"):
        decode_text(bytes(range(9)) * 20)
