import datetime as dt
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbtext_spark.text import headings
from cbtext_spark.text.banks import BankRegistry
from cbtext_spark.text.dates import DateError, find_date_in_name, infer_date_order, parse_date

DAYS = st.dates(dt.date(1981, 1, 1), dt.date(2049, 12, 31))
SPELLINGS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %B %Y", "%B %d, %Y", "%b. %d %Y", "%d-%b-%y", "%d%b%Y"),
    *(
        "%A, %d %B %Y",
        "%Y-%m-%dT23:30:00-05:00",
        "%Y-%m-%d 00:10:00+09:00",
        "%a, %d %b %Y 23:00:00 GMT",
    ),
]
NOISE = st.text("0123456789 -/.,:TMayJunſ١_\n", max_size=24) | st.text(max_size=30)


@given(DAYS, st.sampled_from(SPELLINGS), st.sampled_from([str, str.upper, str.lower]))
def test_every_spelling_gives_the_day(day, spelling, case):
    assert parse_date(case(day.strftime(spelling))) == day


@given(DAYS)
def test_excel_serials_and_json_milliseconds(day):
    assert parse_date(f"{(day - dt.date(1899, 12, 30)).days}.75") == day
    assert parse_date(str((day - dt.date(1970, 1, 1)).days * 86_400_000)) == day


@given(
    st.lists(DAYS, min_size=1, max_size=5),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%Y 10:30"]),
)
def test_a_column_is_read_right_or_refused(days, spelling):
    cells = [day.strftime(spelling) for day in days]
    if all(day.day <= 12 for day in days) and any(day.day != day.month for day in days):
        with pytest.raises(DateError, match="input.date_order"):
            infer_date_order(cells)
    else:
        assert [parse_date(cell, infer_date_order(cells)) for cell in cells] == days


def test_a_column_that_mixes_orders_is_refused():
    with pytest.raises(DateError, match="mix"):
        infer_date_order(["13/01/2020", "01/13/2020"])


@pytest.mark.parametrize(
    "cell", ["2020", "May 2020", "2020-05", "31/02/2020", "2020-13-01", "soon", "0001-01-01"]
)
def test_what_is_not_a_whole_date_is_refused(cell):
    with pytest.raises(DateError):
        parse_date(cell)


@given(
    DAYS,
    st.sampled_from(
        [
            "powell%Y%m%da.pdf",
            "%Y-%m-%d_speech.txt",
            "minutes_%Y_%m_%d.pdf",
            "r%y%m%db.pdf",
            "talk %d %B %Y.docx",
        ]
    ),
)
def test_dates_in_file_names(day, spelling):
    assert find_date_in_name(day.strftime(spelling)) == day


@given(NOISE)
def test_any_input_gives_a_value_or_a_date_error(text):
    heading = headings.parse_heading(text)
    for rule in (parse_date, find_date_in_name):
        with suppress(DateError):
            assert isinstance(rule(text), dt.date | None)
    for actual in (heading.find_speaker(), heading.find_bank(BANKS), BANKS.find_by_path([text])):
        assert isinstance(actual, str | None)


BANKS = BankRegistry()
