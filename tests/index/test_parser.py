import pytest
from hypothesis import given
from hypothesis import strategies as st

from fwt_index.errors import QueryError
from fwt_index.query.parser import parse
from fwt_index.query.tree import Filter, Term
from fwt_index.text.lexicon import Lexicon

LEXICON = Lexicon.build(["hot dog", "dog", "black and white", "no people", "picture"], {}, {})


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("tiger grass", "tiger AND grass"),
        ("tiger AND grass", "tiger AND grass"),
        ("tiger OR lion -river", "(tiger OR lion) AND -river"),
        ("tiger NOT river", "tiger AND -river"),
        ("tiger without a river", "tiger AND -river"),
        ("tiger but not the river", "tiger AND -river"),
        ("beach with no people", "beach AND -people"),
        ("no cats or dogs", "-(cats OR dogs)"),
        ("without cats OR dogs", "-cats OR dogs"),
        ("-(a1 b1) OR (c1 -d1)", "-(a1 AND b1) OR (c1 AND -d1)"),
        ("t-shirt", "t-shirt"),
        ("Hot Dogs OR pizza", '"Hot Dogs" OR pizza'),
        ("picnic -hot dog", 'picnic AND -"hot dog"'),
        ("hot, dog", "hot AND dog"),
        ("hot -dog", "hot AND -dog"),
        ("black and white dog", '"black and white" AND dog'),
        ("photos of a dog on the beach", "dog AND beach"),
        ("dog picture", "dog AND picture"),
        ("the", '"the"'),
        ("dog -a", 'dog AND -"a"'),
        ("a OR b", '"a" OR b'),
        ("Will US", "Will AND US"),
        ("“red car” salt & pepper", '"red car" AND salt AND pepper'),
        ('text:"no dogs" -seen:dog', 'text:"no dogs" AND -seen:dog'),
        ("tig* -text:sm*", "tig* AND -text:sm*"),
        ('DATE:2023 OR folder:"a b"', 'date:2023 OR folder:"a b"'),
        ("tiger ? -& river", 'tiger AND -"&" AND river'),
        ("12:30", '"12:30"'),
    ],
)
def test_reading(text, reading):
    assert str(parse(text, LEXICON)) == reading


def test_operators_build_the_parsers_tree():
    built = (Term("tiger") | Term("lion")) & ~Term("river", "seen") & Filter("date", "2023")
    assert built == parse("tiger OR lion -seen:river date:2023", LEXICON)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tiger (lion", "never closed, at character 7: tiger ▶(lion"),
        ("tiger)", "closes nothing, at character 6"),
        ('tiger "red car', "quote is never closed, at character 7"),
        ("tiger OR", "after 'OR', at character 7"),
        ("OR tiger", "before 'OR', at character 1"),
        ("tiger OR OR lion", "after 'OR', at character 7"),
        ("tiger without", "after 'without'"),
        ("tiger ()", "after '('"),
        ("tiger - river", "right before the word"),
        ("tiger *", "no word to search for, at character 7"),
        ("text: smith", "needs a value"),
        ("dat:2023", "'dat:' is not one of"),
        ("tiger date:2023-13", "expected a date"),
        ("date:2024..2023", "ends before it starts"),
        ("rating:good", "expected a rating"),
        ("  ", "no word"),
        ('""', "no word"),
        ("(" * 500 + "x" + ")" * 500, "can nest"),
        ("x " * 5000, "can have 2000 characters"),
    ],
)
def test_a_mistake_is_one_line_that_points_at_it(text, message):
    with pytest.raises(QueryError) as error:
        parse(text, LEXICON)
    assert message in str(error.value)
    assert "\n" not in str(error.value)


PIECES = [
    *"()\"-*:, \n.'é東\0\udcff",
    " OR ",
    " or ",
    " no ",
    " NOT ",
    " a ",
    "hot",
    "dog",
    "text:",
    "date:",
    "2023",
    "folder:",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12).map("".join))
def test_any_text_is_refused_or_read_as_it_is_shown(text):
    try:
        query = parse(text, LEXICON)
    except QueryError:
        return
    assert parse(str(query), LEXICON) == query
