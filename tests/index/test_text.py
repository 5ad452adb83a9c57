import pytest

from fwt_index.text.lexicon import Lexicon
from fwt_index.text.negation import affirmed
from fwt_index.text.segments import FULL_SEGMENT, Segment, due_for_merge
from fwt_index.text.tokens import tokenize

LEXICON = Lexicon.build(
    ["dog", "hot dog", "tree", "palm tree", "glass", "glasses", "jeans", "person", "park", "parking", "hiking", "café"],
    {"puppy": "dog"},
    {"palm tree": ["tree"]},
)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Průhonice Łódź STRAẞE", "pruhonice lodz strasse"),
        ("Cafe\u0301 ＡＢ", "cafe ab"),
        ("IMG_0123b.jpg", "img 0123 b jpg"),
        ("Anna's t-shirt", "anna t shirt"),
        ("東京の猫cat", "東 京 の 猫 cat"),
        ("दिल्ली", "दिल्ली"),
        ("a\udcffb", "a b"),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tuple(tokens.split())


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("No dogs", []),
        ("No dogs on the beach", ["on the beach"]),
        ("A valley without a river, and a tiger", ["A valley", "and a tiger"]),
        ("no cars, bikes or people. A bus", ["A bus"]),
        ("This isn't a dog but a wolf", ["This", "but a wolf"]),
        ("no hat and a scarf", ["and a scarf"]),
        ("We couldn't see any whales", ["We"]),
        ("I cannot find the cat, didnt get to see the lions", ["I"]),
        ("Cats instead of dogs, everyone except for Tom", ["Cats", "everyone"]),
        ('A dog-free beach with no "boats"', ["A", "beach with"]),
        ("A man without a shirt riding a horse", ["A man", "riding a horse"]),
        ("A room with no furniture has a window", ["A room with", "has a window"]),
        ("A boy not wearing a hat kicks a ball", ["A boy", "kicks a ball"]),
        ("We do not have a dog", ["We do"]),
        ("I can't believe Anna is five", ["I can't believe Anna is five"]),
        ("Oh no a shark", ["Oh no a shark"]),
        ("Not only dogs", ["Not only dogs"]),
        ("Tram no 5 passes a casino sign", ["Tram no 5 passes a casino sign"]),
    ],
)
def test_negated_spans(text, left):
    assert affirmed(text) == left


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("two hot dogs", {"hot dog"}),
        ("a hot dog and puppies", {"hot dog", "dog"}),
        ("palm trees", {"palm tree", "tree"}),
        ("glasses", {"glasses"}),
        ("people parking", {"person", "parking"}),
        ("she hiked to the cafes", {"hiking", "café"}),
    ],
)
def test_mentions(text, words):
    assert set(LEXICON.mentions(tokenize(text))) == words


@pytest.mark.parametrize(
    ("spellings", "key"),
    [
        (["People", "persons"], "person"),
        (["Wálruses", "walrus"], "walrus"),
        (["red  dogs!", "Red-dog"], "red dog"),
        (["blue jeans"], "blue jeans"),
        (["dark glasses"], "dark glasses"),
        (["dark glass"], "dark glass"),
        (["Paris 4x4", "paris 4X4"], "paris 4x4"),
    ],
)
def test_one_key_for_all_spellings(spellings, key):
    assert {LEXICON.key(spelling) for spelling in spellings} == {key}


def test_merging_keeps_segments_few_and_rewrites_little():
    segments, written = [], 0
    for commit in range(5_000):
        segments.append(Segment("", 0, 0, 150 + commit % 100, 0, 0, 0))
        if due := due_for_merge(segments):
            merged = sum(segment.count for segment in due)
            assert merged < 1.1 * FULL_SEGMENT
            segments[-len(due) :] = [Segment("", 0, 0, merged, 0, 0, 0)]
            written += merged
    assert len(segments) < 80
    assert written < 2.5 * sum(segment.count for segment in segments)
