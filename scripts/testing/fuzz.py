"""Fuzz the parsers that we wrote: python -m scripts.testing.fuzz IMAGES [--seconds 60] [--seed 0].

Prints each kind of exception that is not a refusal, and each input that took over a second, and exits with 1 if any.
"""

import argparse
import io
import random
import struct
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import fwt_search
from fwt_index.query.filters.conditions import FILTERS
from fwt_search.models.model import Model
from fwt_search.models.thesaurus import read_thesaurus, with_thesaurus
from fwt_search.models.vocabulary import build_vocabulary, parse_entries
from fwt_search.photos import sources
from fwt_search.photos.containers import split
from fwt_search.photos.containers.parts import contents
from fwt_search.photos.tags.iptc import parse_iptc

QUERY_PIECES = [
    *"()-\"*:.,/<>=' \t\n\0%_\\",
    *("OR ", "or ", "NOT ", "no ", "without ", "AND ", "the ", "photos of ", "tiger", "hot dog", "text:", "seen:"),
    *("like:", "fwt:1", "..", "2023", "-06", "-31", "0", "9" * 30, "1e999", "nan", "²", "٣", "İ", "\ud800", "km"),
    *(f" {name}:" for name in FILTERS),
]
LIST_PIECES = [*"||||,,\n\n #;\t\0ßİ\u2028", "cat", "cats", "dog", "pet", "animal", "person", "Hot Dog"]
EXTREMES = [bytes(4), b"\xff" * 4, b"\x7f\xff\xff\xff", b"\0\0\0\1", b"\1\0\0\0", b"\0\0\0\x08", b"\x08\0\0\0"]
IPTC = b"".join(
    struct.pack(">BBBH", 0x1C, 2, dataset, len(text)) + text
    for dataset, text in ((25, b"cat"), (55, b"20230621"), (60, b"143000+0100"), (120, "Ça va".encode()))
)


def mutated(data: bytes, chance: random.Random) -> bytes:
    """Mostly near either end, where the structure is."""
    changed = bytearray(data)
    for _ in range(chance.randint(1, 6)):
        position = min(int(2 ** chance.uniform(2, 14)), chance.randrange(len(data)))
        position = position if chance.random() < 0.85 else len(data) - 1 - position
        new = chance.choice([chance.randbytes(1), chance.choice(EXTREMES)])
        changed[position : position + len(new)] = new
    return bytes(changed[: chance.randrange(len(data))] if chance.random() < 0.1 else changed)


def read_container(data: bytes) -> None:
    with suppress(ValueError, struct.error):  # What `split` says that it raises.
        parts = split(data)
        sources.embedded(parts, parts.problems)
        list(contents(parts.picture, data))


def fuzz(make: Callable[[], object], use: Callable[..., object], seconds: float) -> tuple[int, dict[str, object]]:
    """How many inputs were tried, and one for each kind of failure."""
    findings, count, end = {}, 0, time.process_time() + seconds
    while (started := time.process_time()) < end:
        value, count = make(), count + 1
        try:
            use(value)
        except fwt_search.FwtSearchError:
            pass
        except Exception as error:
            position = traceback.extract_tb(error.__traceback__)[-1]
            findings.setdefault(f"{type(error).__name__} at {position.filename}:{position.lineno}", value)
        if time.process_time() > started + 1 and count > 1:
            findings.setdefault(f"slow, input {count}", value)
    return count, findings


def main(images: Path, seconds: float, seed: int, scratch: Path) -> bool:
    chance, default = random.Random(seed), fwt_search.load_model()
    files = [path.read_bytes() for path in sorted(images.rglob("*.*")) if 16 < path.stat().st_size < 1 << 20]
    words = build_vocabulary(parse_entries("cat | kitty | animal\ndog || animal\nanimal\nperson"))
    model = Model(words, default.features, default.scorer, default.context)
    library = fwt_search.Library(scratch / "library")
    library.add(1, io.BytesIO(next(data for data in files if data.startswith(b"\xff\xd8"))), text="a tiger")
    type(default).scanner = lambda *_: None  # The text tower is not ours.

    def read_list(text: str) -> object:
        (scratch / "words.txt").write_text(text, encoding="utf-8")
        changed = with_thesaurus(model, read_thesaurus(scratch / "words.txt"))
        return changed.lexicon, changed.hierarchy

    def joined(pieces: list[str], most: int) -> Callable[[], str]:
        return lambda: "".join(chance.choices(pieces, k=chance.randint(1, most)))

    targets = {
        "queries": (joined(QUERY_PIECES, 6), lambda text: library.search(text, read_files=False), 0.4),
        "containers": (lambda: mutated(chance.choice(files), chance), read_container, 0.45),
        "IPTC": (lambda: mutated(IPTC, chance), lambda block: parse_iptc(block, []), 0.05),
        "word lists": (joined(LIST_PIECES, 12), read_list, 0.1),
    }
    failed = False
    for name, (make, use, share) in targets.items():
        count, findings = fuzz(make, use, share * seconds)
        print(f"{name}: {count:,} inputs, {len(findings)} findings")
        for finding, value in findings.items():
            print(f"  {finding}: {value!a:.200}")
        failed |= bool(findings)
    return failed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a folder of image files to mutate")
    parser.add_argument("--seconds", type=float, default=60, help="of CPU time in all")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        raise SystemExit(main(arguments.images, arguments.seconds, arguments.seed, Path(folder)))
