"""The two kinds of file in a segment, against plain dictionaries and against Whoosh as it comes."""

import random
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import strips
from whoosh import index, query

from fwt_index.errors import DamagedTextIndexError
from fwt_index.probabilities import MATCH_STEPS, PROBABILITY_STEPS, Postings
from fwt_index.records import PhotoRecord
from fwt_index.text import word_lists
from fwt_index.text.fields import PhotoText
from fwt_index.text.segments import OpenSegments, TextIndex, write_segment

SPELLING = {word: f"w{word}" for word in range(7)}


def rows_of(docs, chance):
    """Word 0 is in every doc, and the others are so rare that their gaps take every kind of row. None has word 5."""
    levels = (0, 1, MATCH_STEPS - 1, MATCH_STEPS, PROBABILITY_STEPS)
    rows = []
    for doc in docs:
        for word, share in enumerate((1, 0.3, 0.06, 0.004, 0.001, 0, 0.5)):
            if chance.random() < share:
                fused = chance.choice(levels)
                seen = chance.choice((fused, fused, *levels))
                rows.append((word, doc, seen, fused, chance.choice((0, 0, 0, 1, 2) if seen or fused else (1, 2))))
    return rows


def segment_of(folder, docs, rows, captions=None):
    kinds = (np.int32, np.int32, np.uint16, np.uint16, np.uint8)
    postings = Postings(*(np.array([row[n] for row in rows], kind) for n, kind in enumerate(kinds)))
    texts = [(doc, PhotoText(PhotoRecord(caption=caption))) for doc, caption in (captions or {}).items()]
    return write_segment(folder, texts, docs, postings, SPELLING)


def found(text, words, *, seen):
    docs, steps, in_text, written = (column.tolist() for column in text.with_words(words, seen=seen))
    return sorted(zip(docs, steps, strict=True)), sorted(zip(in_text, written, strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_word_lists_give_back_what_went_in(tmp_path, seed):
    chance, rows, segments = random.Random(seed), [], []
    for docs in (range(3, 4), range(10, 3000), range(3000, 3005), range(9000, 90_000)):
        kept = {3000: [], 9000: [9000, 9525, 10_050, 10_064, 10_079, 89_999]}.get(docs.start, docs)
        rows += (new := rows_of(kept, chance))
        segments.append(segment_of(tmp_path, docs, new))
    text = TextIndex(segments, OpenSegments(tmp_path))
    for words in (*([word] for word in range(9)), [6, 0, 3], []):
        own = [row[1:] for row in rows if row[0] in words]
        visible = [(doc, seen, fused) for doc, seen, fused, _ in own if seen or fused]
        written = sorted((doc, how) for doc, _, _, how in own if how)
        assert found(text, words, seen=False) == (sorted((doc, fused) for doc, _, fused in visible), written)
        assert found(text, words, seen=True) == (sorted((doc, seen) for doc, seen, _ in visible), [])


def test_no_damage_to_word_lists_changes_a_result(tmp_path):
    segment = segment_of(tmp_path, range(20), rows_of(range(20), random.Random(0)))
    text, path = TextIndex([segment], OpenSegments(tmp_path)), tmp_path / segment.name / word_lists.FILE
    whole, expected = path.read_bytes(), {word: found(text, [word], seen=False) for word in SPELLING}
    for position in range(len(whole)):
        flipped = whole[:position] + bytes([whole[position] ^ 0x81]) + whole[position + 1 :]
        for damaged in (flipped, whole[:position], whole[:position].ljust(len(whole), b"\0")):
            path.write_bytes(damaged)
            for word in SPELLING:
                with suppress(DamagedTextIndexError):
                    assert found(text, [word], seen=False) == expected[word]


def test_whoosh_as_it_comes_reads_a_segment(tmp_path):
    chance, docs = random.Random(0), range(100, 3100)
    words = ["red"] * 40 + ["car"] * 8 + ["bus"] * 3
    captions = {doc: [*chance.choices(words, k=3), str(doc)] for doc in docs if doc % 7}
    captions[101] = ["car", *["red"] * 300, "car", "bus"]
    rows = rows_of(docs, chance)
    segment = segment_of(tmp_path, docs, rows, {doc: " ".join(tokens) for doc, tokens in captions.items()})
    expected = defaultdict(set)
    for doc, tokens in captions.items():
        for phrase in (*zip(tokens), *pairwise(tokens)):
            expected[phrase].add(doc)

    text = TextIndex([segment], opened := OpenSegments(tmp_path))
    with index.open_dir(str(tmp_path / segment.name)).searcher() as searcher:

        def searched(asked):
            return {docs.start + number for number in searcher.docs_for_query(asked)}

        for phrase in (("red",), ("bus",), ("102",), ("red", "car"), ("bus", "bus"), ("car", "bus"), ("car", "red")):
            assert searched(query.Phrase("sentences", phrase)) == expected[phrase] != set()
            assert set(text.with_phrase("sentences", phrase).tolist()) == expected[phrase]
        for word, spelled in SPELLING.items():
            matching = {doc: fused for other, doc, _, fused, _ in rows if other == word and fused >= MATCH_STEPS}
            hits = searcher.search(query.Term("annotated", spelled), limit=None)
            assert {docs.start + hit.docnum: hit.score for hit in hits} == matching
    opened.close()


def test_numbers_are_found_whole_and_by_their_start(library, tmp_path):
    chance = random.Random(0)
    numbers = {"".join(chance.choices("2019", k=length)) for length in range(1, 11) for _ in range(4)}
    numbers |= {"201", "2019", "20190", "201901", "2019012", "1201", "12019"}
    for number in numbers:
        strips.paint(tmp_path / "photos" / f"scan {number} x.png")
    library.index(tmp_path / "photos")

    def having(asked):
        return {name.split()[1] for name in strips.names(library.search(asked, limit=None))}

    for start in {part[:stop] for number in numbers for part in (number, number[3:]) for stop in range(1, 11)} - {""}:
        assert having(f"text:{start}") == having(f'text:"scan {start} x"') == numbers & {start}
        assert having(f"text:{start}*") == {number for number in numbers if number.startswith(start)}


def test_a_host_finds_whoosh_and_random_as_it_left_them(tmp_path):
    script = """
import random, sys, strips, whoosh.codec.whoosh3, whoosh.index, fwt_search

def observed():
    modules = [module for name, module in sorted(sys.modules.items()) if name in before]
    classes = [x for module in modules for x in vars(module).values() if isinstance(x, type)]
    functions = [{name: x for name, x in vars(holder).items() if callable(x)} for holder in (*modules, *classes)]
    return random.getstate(), functions

before = {name for name in sys.modules if name.startswith("whoosh")}
expected = observed()
with fwt_search.Library(sys.argv[1], model=strips.StripModel()) as library:
    library.index(sys.argv[2])
    assert library.search("text:field").total
assert observed() == expected
"""
    photos = strips.paint_many(tmp_path / "photos", 4)
    subprocess.run(
        [sys.executable, "-c", script, tmp_path / "library", photos], cwd=Path(strips.__file__).parent, check=True
    )
