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


def table(*texts):
    return "file,text\r\n" + "".join(f"IMG_{number:04}.jpg,{text}\r\n" for number, text in enumerate(texts * 3))


RUSSIAN = table("Собака на пляже", "Кошка спит на диване", "Москва зимой")
JAPANESE = table("海辺の犬", "東京タワーの夜景", "猫が寝ている")
FRENCH = table("Anna’s café in Zürich", "Été à la plage avec Hélène")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((RUSSIAN, encoding) for encoding in ("cp1251", "koi8-r", "cp866", "mac-cyrillic")),
        *((JAPANESE, encoding) for encoding in ("cp932", "euc-jp")),
        (table("海边的狗", "北京的夜景"), "gbk"),
        (table("해변의 개", "서울의 야경"), "cp949"),
        (table("Σκύλος στην παραλία", "Η γάτα κοιμάται"), "cp1253"),
        *((text, "cp1252") for text in (FRENCH, "Anna’s dog", "à la plage", table("Málaga"), table("„Fuß“ für Jörg"))),
    ],
    ids=lambda value: value if value.isascii() else "",
)
def test_code_pages_that_can_be_told(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding", "named"),
    [
        (FRENCH, "mac-roman", "MacRoman"),
        (table("A café", "A dog on the beach"), "mac-roman", "MacRoman"),
        (table("Łódź zimą", "Pies na plaży"), "cp1250", "Windows-1250"),
        (table("Москва", *["A dog on the beach"] * 20), "cp1251", "Windows-1251"),
    ],
    ids=range(4),
)
def test_an_unsure_encoding_is_named_and_refused(text, encoding, named):
    with pytest.raises(ValueError, match=f"may be .*{named}.*save it as UTF-8"):
        decode_text(text.encode(encoding))


@pytest.mark.parametrize("text", [RUSSIAN, JAPANESE, FRENCH, table("5 €")], ids=range(4))
def test_a_stray_byte_in_utf8_is_found(text):
    lines = text.encode().splitlines(keepends=True)
    lines[2] = b"x.jpg,caf\xe9 au lait\r\n"
    with pytest.raises(ValueError, match="line 3: the file is UTF-8"):
        decode_text(b"".join(lines))


def test_a_stray_byte_costs_a_page_one_character():
    assert decode_text("<p>Été à Zürich".encode() + b" \xe9.", declares_encoding=True) == "<p>Été à Zürich \ufffd."
