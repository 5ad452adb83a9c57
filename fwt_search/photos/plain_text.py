"""Text files that people and their programs save beside photos."""

import codecs
import re

from fwt_search.photos.limits import MAX_TEXT_BYTES

# With rarer code pages to choose from, a short file with one accent is often taken for the wrong one.
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WESTERN = ("cp1252", "cp850", "mac-roman")
_OTHER_LATIN = ("cp1250", "cp1254", "cp1257")
_OTHER_SCRIPTS = ("cp1251", "koi8-r", "cp866", "mac-cyrillic", "cp1253", "cp1255", "cp1256", "cp874")
_EAST_ASIAN = ("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949")
# chardet's confidence in a declaration, and in another script. For a Latin code page it is low even when it is right.
_DECLARED, _SURE = 0.9, 0.1
# What other encodings turn into when read as Windows-1252: `cafÃ©`, `cafŽ`, `AnnaÕs`, `se–or`, `Ìîñêâà`.
_GARBLED = re.compile("[ÂÃ][¡-¿]|â€|[a-z][¡¿À-ÖØ-Þ]|[A-Za-z][¡-¬¯±-³µ¶¹-¿•‘–„”‹][a-z]|[¡-ÿ]{4}|[ŠšŽžŸƒ‡ˆ˜¤¦¨¬¯¸\ufffd]")


def decode_text(data: bytes, *, declares_encoding: bool = False) -> str:
    """Raises ValueError if `data` is not text, or if its encoding is in doubt."""
    import chardet

    candidates = None if declares_encoding else (*_UNICODE, *_WESTERN, *_OTHER_LATIN, *_OTHER_SCRIPTS, *_EAST_ASIAN)
    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=candidates, prefer_superset=True)
    if (encoding := guess["encoding"]) is None:
        raise ValueError("not a text file")
    text, name = data.decode(encoding, "replace"), codecs.lookup(encoding).name
    if name in _UNICODE or guess["confidence"] > _DECLARED:
        return text
    if line := _line_of_stray_byte(data):
        if declares_encoding:  # As a browser shows it.
            return data.decode(errors="replace")
        raise ValueError(f"line {line}: the file is UTF-8, but a byte here is not: type that character again")
    western = data.decode("cp1252", "replace")
    # One or two accents say nothing for another Latin code page.
    has_rival = name in _OTHER_LATIN and text != western and sum(byte > 127 for byte in set(data)) > 2
    if not (has_rival or _GARBLED.search(western)):
        return western
    if name not in (*_WESTERN, *_OTHER_LATIN) and guess["confidence"] >= _SURE:
        return text
    likely = "MacRoman, Windows-1251 or another code page" if name == "cp1252" else encoding
    raise ValueError(f"its encoding is not UTF-8, and may be {likely}, but that is unsure: save it as UTF-8")


def _line_of_stray_byte(data: bytes) -> int | None:
    """None unless the file is mostly UTF-8. One bad byte makes chardet rule that out."""
    valid = data.decode(errors="ignore")
    if not len(valid) - len(valid.encode("ascii", "ignore")) >= len(data) - len(valid.encode()) > 0:
        return None
    return data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1


def read_text(path: str, *, declares_encoding: bool = False) -> str:
    """A sidecar or a page. Raises OSError, or ValueError if it is too large or not text."""
    with open(path, "rb") as stream:
        size = stream.seek(0, 2)
        if size > MAX_TEXT_BYTES:
            raise ValueError(f"larger than {MAX_TEXT_BYTES >> 20} MB")
        stream.seek(0)
        return decode_text(stream.read(size), declares_encoding=declares_encoding)
