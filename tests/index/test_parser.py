import pytest
from hypothesis import given
from hypothesis import strategies as st

from fwt_index.errors import QueryError
from fwt_index.query.parser import parse
from fwt_index.query.tree import Filter, Term
from fwt_index.text.lexicon import Lexicon

LEXICON = Lexicon.build(["hot dog", "dog", "black and white", "no people", "picture", "car", "orange"], {}, {})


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
        ("cat | dog || cow", "cat OR dog OR cow"),
        ("cat –dog !cow —(hen)", "cat AND -dog AND -cow AND -hen"),
        ("cat w/o dog", "cat AND -dog"),
        ("'tall tree' -text:‘a b’ dog's", """\"tall tree" AND -text:"a b" AND dog's"""),
        ("cat photos", "cat"),
        ("show me all the cats", "cats"),
        ("where is my cat?", "cat"),
        ("find pics of a bus next to a church", "bus AND church"),
        ("cats that are not black", "cats AND -black"),
        ("zebras with no other animals", "zebras AND -animals"),
        ("wall with photos", "wall AND photos"),
        ("wall without any photos -all", "wall AND -photos AND -all"),
        ("photos AND cat AND over", "photos AND cat AND over"),
        ("game over", "game AND over"),
        ("neither cats nor dogs", "-cats AND -dogs"),
        ("beach without people and cars", "beach AND -(people OR cars)"),
        ("beach without people and a car", "beach AND -people AND car"),
        ("beach without people AND cars", "beach AND -people AND cars"),
        ("no cats, hot dogs, or birds", '-(cats OR "hot dogs" OR birds)'),
        ("no people, beach", "-people AND beach"),
        ("pet not cat or dog", "pet AND -(cat OR dog)"),
        ("dog without red cars", 'dog AND -"red cars"'),
        ("blue and white car", '"blue and white car"'),
        ("dog without a person in it", "dog AND -person"),
        ("no people in the photo", "-people"),
        ("red, car", "red AND car"),
        ("red AND car", "red AND car"),
        ("orange car", "orange AND car"),
        ("Brown Smith", "Brown AND Smith"),
        ("photos taken in 2008", "text:2008 OR date:2008"),
        ("dog -2008", "dog AND -(text:2008 OR date:2008)"),
        ("from May 2008", "(text:may AND text:2008) OR date:2008-05"),
        ('"2008" 1001 2008*', "text:2008 AND 1001 AND 2008*"),
    ],
)
def test_reading(text, reading):
    assert str(parse(text, LEXICON)) == reading


def test_a_taught_word_is_never_an_operator_or_chatter():
    lexicon = LEXICON.with_own(["no parking", "Her", "2019"])
    assert str(parse("Her no parking 2019 no people", lexicon)) == 'Her AND "no parking" AND 2019 AND -people'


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
        ("tiger *", "before '*', at character 7"),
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
    *"()\"-*:, \n.'é東\0\udcff!–|",
    *(f" {word} " for word in ("and", "not", "photos", "all", "next to", "w/o", "red", "car", "may")),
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


def test_a_filter_names_a_value_of_the_wrong_type():
    with pytest.raises(QueryError, match="as a string, not int"):
        Filter("rating", 4)
