import re
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fwt_index.errors import QueryError
from fwt_index.query.parsing.parser import parse
from fwt_index.query.tree import Filter, Term
from fwt_index.text.lexicon import Lexicon

THINGS = """hot dog, dog, cat, cow, hen, bird, zebra, tiger, lion, horse, turkey, animal, person, man,
    woman, car, bus, church, building, beach, river, grass, snow, water, forest, wall, sofa, bed, bathroom, street,
    pizza, picnic, pet, hat, shirt, orange, banana, fruit, rose, vase, bar, boot, boat, bear,
    winter, christmas, christmas tree, hot spring, skiing,
    sleeping, black and white, no people, picture"""
BROADER = {"dog": ["animal"], "cat": ["animal"], "man": ["person"], "orange": ["fruit"], "banana": ["fruit"]}
LEXICON = Lexicon.build(re.split(r",\s+", THINGS), {}, BROADER)
NAMES = {"anna": "person", "tom": "person", "brown": "person", "rose": "person", "nice": "place", "turkey": "place"}
NAMES |= {"long beach": "place", "pixel 6": "camera", "canon": "camera"}


@dataclass
class Known:
    """A library with a few names, captions and photos."""

    lexicon: Lexicon = LEXICON
    has_writing: bool = False

    def name_kind(self, tokens):
        return NAMES.get(" ".join(tokens))

    def is_in_text(self, token):
        return token in ("velmouth", "mark", "will", "us", "japanese", "young", "grazing", "pferd")

    def has_photos(self, word):
        return word != "boot"


def read(text, lexicon=LEXICON):
    return parse(text, Known(lexicon)).query


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("un chat", "cat OR noted:chat"),
        ("Hund schläft nicht", 'noted:"Hund schläft nicht"'),
        ("from May 2008", "(noted:May AND noted:2008) OR date:2008-05"),
        ("2008", "noted:2008 OR date:2008 OR written:2008"),
        ("text:May", "text:May"),
    ],
)
def test_the_text_that_a_reading_implies_leaves_out_the_writing(text, reading):
    assert str(parse(text, Known(has_writing=True)).query) == reading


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
        ("photos of a dog on the beach", 'about:"dog on the beach"'),
        ("dog picture", 'dog AND "picture"'),
        ("the", '"the"'),
        ("dog -a", 'dog AND -"a"'),
        ("a OR b", '"a" OR b'),
        ("Will US", "Will AND US"),
        ("“red car” cat & dog", '"red car" AND cat AND dog'),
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
        ("find pics of a bus next to a church", 'about:"bus next to a church"'),
        ("cats that are not black", 'cats AND -about:"black cats"'),
        ("zebras with no other animals", "zebras AND -animals"),
        ("wall with photos", 'about:"wall with photos"'),
        ("wall without any photos -all", 'wall AND -"photos" AND -"all"'),
        ("photos AND cat AND over", '"photos" AND cat AND "over"'),
        ("game over", 'about:"game over"'),
        ("neither cats nor dogs", "-cats AND -dogs"),
        ("beach without people and cars", "beach AND -(people OR cars)"),
        ("beach without people and a car", "beach AND car AND -people"),
        ("beach without people AND cars", "beach AND -people AND cars"),
        ("no cats, hot dogs, or birds", '-(cats OR "hot dogs" OR birds)'),
        ("no people, beach", "-people AND beach"),
        ("pet not cat or dog", "pet AND -(cat OR dog)"),
        ("dog without red cars", 'dog AND -about:"red cars"'),
        ("blue and white car", 'about:"blue and white car"'),
        ("dog without a person in it", "dog AND -person"),
        ("no people in the photo", "-people"),
        ("red, car", "red AND car"),
        ("red AND car", "red AND car"),
        ("orange car", 'about:"orange car"'),
        ("photos taken in 2008", "text:2008 OR date:2008"),
        ("dog -2008", "dog AND -(text:2008 OR date:2008)"),
        ("from May 2008", "(text:May AND text:2008) OR date:2008-05"),
        ('"2008" 1001 2008*', '"2008" AND "1001" AND 2008*'),
    ],
)
def test_reading(text, reading):
    assert str(read(text)) == reading


SENTENCES = """
a man riding a horse             = about:"a man riding a horse"
two cats                         = about:"two cats"
2 cats                           = about:"2 cats"
bus 42                           = bus AND 42
cows grazing -water              = about:"cows grazing" AND -water
Cows Grazing                     = about:"Cows Grazing"
Young woman                      = about:"Young woman"
there is a dog in the snow       = about:"dog in the snow"
dog sleeping                     = about:"dog sleeping"
man building                     = man AND building
big AND dog                      = big AND dog
beach AND big dog                = beach AND about:"big dog"
beach, big dog, snow             = beach AND about:"big dog" AND snow
a bathroom with a hat, a bed and a vase = about:"a bathroom with a hat a bed and a vase"
orange banana                    = orange AND banana
a dog on a sofa or bed           = about:"a dog on a sofa" OR about:"a dog on a bed"
red or blue car                  = about:"red car" OR about:"blue car"
big dog or a small cat           = about:"big dog" OR about:"a small cat"
cats or dogs grass               = (cats OR dogs) AND grass
Anna riding a horse in 2019      = about:"riding a horse" AND Anna AND (text:2019 OR date:2019)
anna and tom at the beach        = anna AND tom AND beach
Anna or Tom riding a horse       = about:"riding a horse" AND (Anna OR Tom)
a horse with anna in the snow    = about:"a horse in the snow" AND anna
Mark riding a horse              = about:"riding a horse" AND Mark
Zoltan riding a horse            = about:"riding a horse" AND Zoltan
brown dog                        = about:"brown dog"
a rose in a vase                 = about:"a rose in a vase"
small boats in velmouth          = about:"small boats" AND velmouth
japanese garden                  = about:"japanese garden"
Mount Fuji in the snow           = about:"Mount Fuji" AND snow
nice view                        = about:"nice view"
old streets in nice              = about:"old streets" AND nice
big dog in turkey                = about:"big dog" AND turkey
dog in long beach                = dog AND "long beach"
dog in paris                     = dog AND paris
pixel 6 july 2019                = "pixel 6" AND ((text:july AND text:2019) OR date:2019-07)
camera: canon                    = camera:canon
christmas                        = "christmas" OR date:christmas
christmas 2011                   = date:2011-christmas OR ("christmas" AND (text:2011 OR date:2011))
christmas tree 2011              = "christmas tree" AND (text:2011 OR date:2011)
hot spring 2019                  = "hot spring" AND (text:2019 OR date:2019)
forest in winter                 = about:"forest in winter" OR (forest AND date:winter)
may                              = "may" OR date:may
dog not before 2005              = dog AND -date:<2005
-sofa or bed                     = -(sofa OR bed)
-sofa OR bed                     = -sofa OR bed
dog -red car beach               = dog AND -about:"red car" AND beach
bathroom with nobody in it       = bathroom AND -person
nobody                           = -person
a man without a hat riding a horse = about:"a man riding a horse" AND -hat
man who isn't wearing a hat      = man AND -about:"wearing a hat"
street without parked cars       = street AND -about:"parked cars"
dog not on the sofa              = dog AND -sofa
dog without (cat OR cow)         = dog AND -(cat OR cow)
dog without cats or folder:x     = dog AND -(cats OR folder:x)
photos that don't show Anna      = -Anna
horse without my wife Anna       = horse AND -Anna
bus not shot in paris            = bus AND -paris
bus outside paris                = bus AND -paris
dog NOT a cat                    = dog AND -cat
dog NOT NOT cat                  = dog AND cat
ANIMALS WITHOUT CATS AND DOGS    = ANIMALS AND -(CATS OR DOGS)
animals without cats & dogs      = animals AND -(cats OR dogs)
pets without cats, dogs and cows = pets AND -(cats OR dogs OR cows)
all animals but cats             = animals AND -cats
car-free street                  = -car AND street
horses without anyone            = horses AND -person
I don't want cats                = -cats
horses,no people                 = horses AND -people
Anna, Mark or Tom                = Anna OR Mark OR Tom
beach, cat or dog                = beach AND (cat OR dog)
red, green or blue bus           = about:"red bus" OR about:"green bus" OR about:"blue bus"
dog sleeping OR skiing           = about:"dog sleeping" OR about:"dog skiing"
photos OR cat                    = "photos" OR cat
2014 or 2019                     = text:2014 OR date:2014 OR text:2019 OR date:2019
christmas or winter              = "christmas" OR date:christmas OR "winter" OR date:winter
2010 - 2012                      = text:2010-2012 OR date:2010..2012
Anna in Nice or Tom in paris     = (Anna AND Nice) OR (Tom AND paris)
I'd like photos of only Anna     = Anna
our trip to paris                = paris
dog in nice weather              = about:"dog in nice weather"
man holding a canon              = about:"man holding a canon"
3-year-old girl                  = about:"3-year-old girl"
rose with a cat                  = rose AND cat
is:portrait, dog                 = is:portrait AND dog
gelato no people                 = gelato AND -people
gato no sofá                     = about:"gato no sofá"
original sin painting            = about:"original sin painting"
Anna oder Tom                    = Anna OR Tom
Anna y Tom                       = Anna AND Tom
Mann ohne Hut reitet ein Pferd   = about:"Mann reitet ein Pferd" AND -(hat OR text:Hut)
Bus nicht in Paris               = Bus AND -Paris
rue sans aucune voiture          = rue AND -voiture
2022年的猫                         = (text:2022年 OR date:2022) AND "猫"
foto de un gato                  = gato
gato no jardim                   = about:"gato no jardim"
pizza no prato                   = about:"pizza no prato"
dog no peple                     = dog AND -peple
Anna auf einem Pferd             = Anna AND Pferd
ein braunes Pferd im Schnee      = about:"ein braunes Pferd im Schnee"
Straße ohne Autos bei Nacht      = about:"Straße bei Nacht" AND -Autos
Strand ohne Hunde und Menschen   = Strand AND -(Hunde OR person OR text:Menschen)
rue sans voitures                = rue AND -voitures
chien qui ne dort pas            = chien AND -dort
playa sin perros ni coches       = playa AND -perros AND -coches
pizza sin bacon                  = pizza AND -bacon
sin city                         = about:"sin city"
praia sem carros                 = praia AND -carros
strada senza auto                = strada AND -auto
straat zonder fietsen            = straat AND -fietsen
улица без машин                  = "улица" AND -(car OR text:машин)
没有猫的动物                       = -"猫" AND "动物"
没有猫和狗的沙发                    = -("猫" OR "狗") AND "沙发"
車のない道                         = -"車" AND "道"
고양이 없는 소파                     = -"고양이" AND "소파"
arabasız sokak                   = -araba AND sokak
Bär                              = about:Bär
un chat                          = cat OR text:chat
Boot                             = boat OR text:Boot
boot                             = "boot"
"""


@pytest.mark.parametrize(("text", "reading"), [re.split(" += ", line) for line in SENTENCES.strip().splitlines()])
def test_reading_a_sentence(text, reading):
    assert str(read(text)) == reading
    assert read(reading) == read(text)


@pytest.mark.parametrize(
    ("text", "reading", "note"),
    [
        ("Hund schläft nicht", 'text:"Hund schläft nicht"', "negation in 'Hund schläft nicht' was not understood"),
        ("不睡觉的猫 -date:2020", "text:不睡觉的猫 AND -date:2020", "was not understood"),
        ("perro no dormido", 'about:"perro no dormido"', "'no' was read as Portuguese"),
    ],
)
def test_a_doubtful_negation_gets_a_note(text, reading, note):
    found = parse(text, Known())
    assert str(found.query) == reading
    assert note in found.notes[0]


def test_a_long_list_after_a_denial_is_read():
    assert len(read("no dog, " + "red car, " * 200 + "cat").parts) == 202


def test_a_taught_word_is_never_an_operator_or_chatter():
    lexicon = LEXICON.with_own(["no parking", "Her", "2019"])
    assert str(read("Her no parking 2019 no people", lexicon)) == '"Her" AND "no parking" AND "2019" AND -people'


def test_operators_build_the_parsers_tree():
    built = (Term("tiger") | Term("lion")) & ~Term("river", "seen") & Filter("date", "2023")
    assert built == read("tiger OR lion -seen:river date:2023")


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
        ("tiger text:", "needs a value"),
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
        read(text)
    assert message in str(error.value)
    assert "\n" not in str(error.value)


PIECES = [
    *"()\"-*:, \n.'é東\0\udcff!–|",
    *(f" {word} " for word in ("and", "not", "photos", "all", "next to", "w/o", "red", "car", "may")),
    *(f" {word} " for word in ("ohne", "sin", "Anna", "riding", "in", "winter", "nobody", "Boot", "没有", "Bär", "2")),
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


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12).map("".join))
def test_any_text_is_refused_or_read_as_it_is_shown(text):
    try:
        query = read(text)
    except QueryError:
        return
    assert read(str(query)) == query


def test_a_filter_names_a_value_of_the_wrong_type():
    with pytest.raises(QueryError, match="as a string, not int"):
        Filter("rating", 4)
