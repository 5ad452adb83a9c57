import calendar
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fwt_index.errors import QueryError
from fwt_index.query.dates import words as date_words
from fwt_index.query.dates.periods import HOLIDAYS, spans
from fwt_index.query.filters.date_filter import date_condition
from fwt_index.query.parsing.dates import find_dates
from fwt_index.query.tree import leaves
from fwt_index.text.tokens import fold

TODAY = date(2026, 10, 15)  # A Thursday.
DAYS = [date(2011, 1, 1) + timedelta(n) for n in range(10 * 365)]
LONDON, BALI, SYDNEY = 51.5, -8.4, -33.9
WORD_FILE = Path(date_words.__file__).with_suffix(".txt").read_text("utf-8")


def values(typed):
    return [leaf.value for leaf, _ in leaves(typed.query)]


def read(text, language="en", today=TODAY):
    """The query, with each date's words replaced by its values in brackets and a `?` if it is uncertain."""
    words = text.split()
    for typed in reversed(find_dates(words, today=today, language=language)):
        words[typed.start : typed.stop] = [f"[{' '.join(values(typed))}]" + "?" * (not typed.is_certain)]
    return " ".join(words)


@pytest.fixture(scope="module")
def matching():
    """The days that a value of `date:` lets through, of photos taken late in the evening at one latitude."""
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(
            "CREATE TABLE photos AS FROM unnest([?, ?, ?, NULL]::DOUBLE[]) AS a(lat), "
            "(SELECT TIMESTAMP '2011-01-01 23:59:59' + to_days(n::INTEGER) AS taken FROM range(?) AS b(n) "
            "UNION ALL SELECT NULL)",
            [LONDON, BALI, SYDNEY, len(DAYS)],
        )
        connection.execute("ALTER TABLE photos ADD taken_precision VARCHAR")

        def days(value, lat=None):
            sql = f"SELECT taken::DATE, lat FROM photos WHERE {date_condition(value)} ORDER BY 1"
            return [day for day, at in connection.execute(sql).fetchall() if at == lat]

        yield days


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ("2014-10-31 | 2014/10/31 | 31.10.2014 | 10/31/2014 | 31/10/14 | 20141031 | 31-Oct-2014", "[2014-10-31]"),
        ("31 Oct 2014 | Oct 31st, 2014 | on the 31st of October 2014 | Oct. 31 2014", "[2014-10-31]"),
        ("2014-10 | 10/2014 | october 2014 | 2014 oct | taken in October of 2014", "[2014-10]"),
        ("october | in october | in the month of October", "[october]"),
        ("december 25 | 25 december | december the 25th | twenty-fifth of december", "[december-25]"),
        ("summer 2014 | in the summer of 2014", "[2014-summer]"),
        ("winter 2014/15 | winter 2014-2015", "[2014-12-01..2015-02-28]"),
        ("christmas 2011 | Xmas 2011", "[2011-christmas]"),
        ("christmas 2010-2012", "[2010-christmas 2011-christmas 2012-christmas]"),
        ("New Year's Eve | new years eve | new year’s eve", "[new-years-eve]?"),
        ("last christmas | christmas last year | last year's christmas | this christmas", "[2025-christmas]"),
        ("last july", "[2025-07 2026-07]"),
        ("last year | a year ago", "[2025]"),
        ("this year", "[2026]"),
        ("last month", "[2026-09]"),
        ("last week", "[2026-10-05..2026-10-11]"),
        ("last weekend | this weekend", "[2026-10-10..2026-10-11]"),
        ("last thursday", "[2026-10-08]"),
        ("yesterday | last wednesday | 1 day ago", "[2026-10-14]"),
        ("today | this morning", "[2026-10-15]"),
        ("3 years ago | three years ago", "[2023]"),
        ("past two weeks | in the last 14 days", "[2026-10-01..2026-10-15]"),
        ("in the last year | past 12 months", "[2025-10-15..2026-10-15]"),
        ("on this day", "[october-15]"),
        ("this day last year | a year ago today", "[2025-10-15]"),
        ("before 2005 | taken before 2005 | pre-2005", "[<2005]"),
        ("after easter 2019", "[>2019-easter]"),
        ("since june | since june 2026 | from june onwards", "[2026-06..]"),
        ("since november | since last november", "[2025-11..]"),
        ("until the 1990s | 1999 or earlier", "[..1999]"),
        ("2010 to 2012 | 2010-2012 | 2010–2012 | from 2010 until 2012 | between 2012 and 2010", "[2010..2012]"),
        ("june to august 2019 | june-august 2019 | june 2019 to august", "[2019-06..2019-08]"),
        ("november to february 2020 | between november 2019 and february", "[2019-11..2020-02]"),
        ("june to august", "[june..august]"),
        ("june 5-10, 2019 | 5 to 10 june 2019", "[2019-06-05..2019-06-10]"),
        ("june and july 2019", "[2019-06 2019-07]"),
        ("1990s | the 90s | the 1990's | in the nineties", "[1990..1999]"),
        ("the 1800s", "[1800..1899]"),
        ("1826", "[1826]"),
        ("29 feb", "[february-29]"),
        ("juli 2019 | julio de 2019 | juillet 2019 | luglio 2019 | в июле 2019 года | 2019年7月", "[2019-07]"),
        ("am 14. Juli 2019 | le 14 juillet 2019 | 14 de julho de 2019 | 2019年7月14日", "[2019-07-14]"),
        ("été 2014 | no verão de 2014 | zomer 2014 | летом 2014 | estate del 2014 | 2014年の夏", "[2014-summer]"),
        ("Weihnachten 2011 | Noël 2011 | navidad de 2011 | natal 2011 | kerst 2011", "[2011-christmas]"),
        ("letztes Jahr | l'année dernière | el año pasado | ano passado | l'anno scorso", "[2025]"),
        ("vorig jaar | в прошлом году | 去年", "[2025]"),
        ("vor 3 Jahren | il y a 3 ans | hace tres años | 3 anni fa | 3 года назад | 3年前", "[2023]"),
        ("vor 2005 | avant 2005 | antes de 2005 | prima del 2005 | voor 2005 | до 2005 года", "[<2005]"),
        ("von 2010 bis 2012 | de 2010 à 2012 | dal 2010 al 2012 | van 2010 tot 2012", "[2010..2012]"),
        ("entre 2010 y 2012 | с 2010 по 2012 | 2010年から2012年まで", "[2010..2012]"),
    ],
)
def test_ways_to_type_a_date(texts, expected):
    assert {text: read(text) for text in texts.split(" | ")} == dict.fromkeys(texts.split(" | "), expected)


@pytest.mark.parametrize(
    "text",
    [
        *("bus 42", "2 cats", "pixel 6", "route 66", "second floor", "sun", "sat on a chair", "wedding day", "night"),
        *("day at the beach", "last supper", "1001", "12:30", "24/7", "1.2.10", "1920x1080", "img_2019", "jan"),
        *("31 feb", "february 30", "29 feb 2019", "2014-02-31", "2014-13", "13/13/2014", "before 31 april"),
        *("mars", "mai", "a mars bar", "mayo", "the last day of school", "hot spring", "easter island"),
    ],
)
def test_what_is_no_date(text):
    assert read(text) == text


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("a man may fall", "en", "a man [may]? [autumn]?"),
        ("forest in winter", "en", "forest [winter]?"),
        ("kids at christmas", "en", "kids [christmas]?"),
        ("woman in her 30s", "en", "woman in her [1930..1939]?"),
        ("bus 12 in may", "en", "bus 12 [may]"),
        ("April in 2019 on a horse", "en", "[april]? [2019] on a horse"),
        ("2 june 5 2019", "en", "2 [2019-06-05]"),
        ("real estate 2019", "en", "real estate [2019]"),
        ("night out 2019", "en", "night out [2019]"),
        ("van 2019", "en", "van [2019]"),
        ("dogs no 2019", "en", "dogs no [2019]"),
        ("Rio de Janeiro 2019", "pt", "Rio de Janeiro [2019]"),
        ("mars 2019", "en", "[2019-03]"),
        ("mars", "fr", "[march]?"),
        ("chat en mars", "fr", "chat [march]"),
        ("estate 2014", "it", "[2014-summer]"),
        ("el mar 2019", "es", "el mar [2019]"),
        ("der Fall", "de", "der Fall"),
        ("Hund oct 2014", "de", "Hund [2014-10]"),
        ("hund 2014-10-31", "sv", "hund [2014-10-31]"),
    ],
)
def test_a_date_takes_only_its_own_words(text, language, expected):
    assert read(text, language) == expected


@pytest.mark.parametrize(
    ("text", "core"),
    [("taken in June, 2019", "June 2019"), ("the summer of 2014", "summer 2014"), ("last may", ""), ("since 2005", "")],
)
def test_the_core_is_what_a_folder_might_be_called(text, core):
    assert [typed.core for typed in find_dates(text.split(), today=TODAY)] == [core]


@pytest.mark.parametrize(
    ("locale", "text", "chosen", "other"),
    [
        ("en_US.UTF-8", "03/04/2014", "2014-03-04", "2014-04-03"),
        ("C.UTF-8", "03/04/2014", "2014-03-04", "2014-04-03"),
        ("en_GB.UTF-8", "03/04/2014", "2014-04-03", "2014-03-04"),
        ("xx_YY", "03/04/2014", "2014-04-03", "2014-03-04"),
        ("en_US.UTF-8", "03.04.2014", "2014-04-03", "2014-03-04"),
        ("en_GB.UTF-8", "10/31/2014", "2014-10-31", ""),
        ("en_GB.UTF-8", "04/04/2014", "2014-04-04", ""),
    ],
)
def test_the_locale_orders_day_and_month_and_a_note_says_so(monkeypatch, locale, text, chosen, other):
    monkeypatch.setenv("LC_ALL", locale)
    (typed,) = find_dates([text])
    assert values(typed) == [chosen]
    assert typed.note.rpartition(" ")[2].rstrip(".") == other


@pytest.mark.parametrize(
    ("value", "lat", "test"),
    [
        ("2014", None, lambda x: x.year == 2014),
        ("2012-2", None, lambda x: (x.year, x.month) == (2012, 2)),
        ("2014-06..2015", None, lambda x: (2014, 6) <= (x.year, x.month) <= (2015, 12)),
        ("<=2014-06", None, lambda x: x < date(2014, 7, 1)),
        ("0001..9999", None, lambda x: True),
        ("October", SYDNEY, lambda x: x.month == 10),
        ("february-29", None, lambda x: (x.month, x.day) == (2, 29)),
        ("february-20..february-29", None, lambda x: x.month == 2 and x.day >= 20),
        ("november..february", None, lambda x: x.month in (11, 12, 1, 2)),
        ("christmas..new-year", None, lambda x: not (1, 1) < (x.month, x.day) < (12, 24)),
        ("summer", None, lambda x: x.month in (6, 7, 8)),
        ("summer", LONDON, lambda x: x.month in (6, 7, 8)),
        ("summer", BALI, lambda x: x.month in (6, 7, 8, 12, 1, 2)),
        ("summer", SYDNEY, lambda x: x.month in (12, 1, 2)),
        ("2014-spring", SYDNEY, lambda x: x.year == 2014 and x.month in (9, 10, 11)),
        ("2014-winter", LONDON, lambda x: date(2013, 12, 1) <= x < date(2015, 3, 1) and x.month in (12, 1, 2)),
        (">2014-winter", SYDNEY, lambda x: x >= date(2014, 9, 1)),
        ("2014-spring..2014-autumn", SYDNEY, lambda x: x.year == 2014 and 3 <= x.month <= 11),
        ("winter-before-2015-02", LONDON, lambda x: date(2013, 12, 1) <= x < date(2014, 3, 1)),
        ("winter-before-2015-02", SYDNEY, lambda x: x.year == 2014 and x.month in (6, 7, 8)),
        ("thanksgiving", None, lambda x: any(map(is_thanksgiving, (x - timedelta(n) for n in range(4))))),
        ("june and july 2019", None, lambda x: x.year == 2019 and x.month in (6, 7)),
        ("2012-2014", None, lambda x: 2012 <= x.year <= 2014),
    ],
)
def test_the_filter_matches_the_right_days(matching, value, lat, test):
    assert matching(value, lat) == list(filter(test, DAYS))


def is_thanksgiving(day):
    return day.month == 11 and day.weekday() == 3 and 22 <= day.day <= 28


def test_only_none_matches_a_photo_without_a_date(matching):
    assert matching("none") == [None]


@pytest.mark.parametrize(
    "value",
    ["2023-13", "february-30", "<june", "june..", "june..2019", "2024..2023", "03/04/2014", "dog 2019", "june-1'--"],
)
def test_the_filter_refuses_what_it_cannot_read(value):
    with pytest.raises(QueryError):
        date_condition(value)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("easter 2019", "2019-04-19", "2019-04-22"),
        ("пасха 2019", "2019-04-26", "2019-04-29"),
        ("new year's eve 2019", "2019-12-31", "2020-01-01"),
        ("hanukkah 2016", "2016-12-24", "2017-01-01"),
        ("chinese new year 2019", "2019-02-04", "2019-02-11"),
        ("mother's day 2019", "2019-05-12", "2019-05-12"),
    ],
)
def test_holidays_fall_on_their_days(matching, text, first, last):
    days = matching(text)
    assert (str(days[0]), str(days[-1]), len(days)) == (first, last, (days[-1] - days[0]).days + 1)


@pytest.mark.parametrize("holiday", HOLIDAYS)
def test_every_holiday_has_a_day_and_a_word(holiday):
    assert len(spans(f"2019-{holiday}")) == 1
    assert read(f"{holiday} 2019") == f"[2019-{holiday}]"


def test_the_words_are_written_as_queries_are_folded():
    words = WORD_FILE[WORD_FILE.index("[en]") :]
    assert fold(words) == words


@given(st.dates(date(1990, 1, 1), date(2090, 1, 1)), st.sampled_from(range(4)), st.booleans())
def test_last_season_holds_the_latest_one_that_is_over(today, season, south):
    def is_in_season(day):
        return (day.month - 3 + 6 * south) % 12 // 3 == season

    day = today
    while is_in_season(day):
        day -= timedelta(1)
    while not is_in_season(day):
        day -= timedelta(1)
    (typed,) = find_dates(["last", ("spring", "summer", "fall", "winter")[season]], today=today)
    assert day in [last for value in values(typed) for _, last in spans(value, south)]


FORMS = ["{0:%Y-%m-%d}", "{0:%d.%m.%Y}", "{0.day} {1} {0.year}", "{1} {0.day}th, {0.year}"]


@given(st.lists(st.dates(date(1826, 1, 1), date(2099, 12, 31)), min_size=2, max_size=2), st.data())
def test_two_days_in_any_form_make_a_range(days, data):
    texts = [data.draw(st.sampled_from(FORMS)).format(day, calendar.month_name[day.month]) for day in days]
    assert read("dog from {} to {} at home".format(*texts)) == f"dog [{min(days)}..{max(days)}] at home"


PIECES = [
    *("last", "this", "past", "in", "the", "of", "to", "and", "between", "before", "since", "until", "ago", "de"),
    *("june", "feb", "winter", "easter", "new year", "year", "weeks", "weekend", "today", "mars", "90s", "2019年"),
    *("0", "5", "29", "31", "999", "1826", "2019", "2099", "2014-15", "3/4/2014", "-", "..", "dog", "١٢", "²"),
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=9).map(" ".join), st.dates(*DAYS[::3000]))
def test_any_words_give_valid_dates_in_order(text, today):
    found = find_dates(words := text.split(), today=today)
    positions = [0, *(position for typed in found for position in (typed.start, typed.stop)), len(words)]
    assert positions == sorted(positions)
    assert all(typed.start < typed.stop and set(typed.core) <= set(text) for typed in found)


def test_libraries_are_loaded_only_for_the_queries_that_need_them():
    code = """if True:
        import sys
        from fwt_index.query.parsing.dates import find_dates
        for text in ("a man riding 2 horses on a sunny day", "july 2019 last year", "thanksgiving"):
            find_dates(text.split())
            print(*sorted({"babel", "dateutil", "holidays"} & set(sys.modules)))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\ndateutil\ndateutil holidays\n"
