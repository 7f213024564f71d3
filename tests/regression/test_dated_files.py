import pytest

from cbtext_spark import UserError
from cbtext_spark.io.auxiliary_tables import parse_column_roles
from cbtext_spark.regression.dated_files import read_controls, read_dated_table
from cbtext_spark.regression.events import read_market_moves
from cbtext_spark.regression.series_files import FileOptions, read_series
from cbtext_spark.text.banks import BankRegistry


@pytest.fixture
def write_table(tmp_path):
    def write_lines(text):
        (path := tmp_path / "table.csv").write_text(text.replace(" | ", "\n"))
        return path

    return write_lines


@pytest.mark.parametrize(
    "table",
    [
        "start_date,end_date,publish_date | 2019-04-30,2019-05-01,2019-05-22",
        'meeting | "April 30-May 1, 2019"',
        "meeting | 30 April - 1 May 2019",
        ",x | 2019-05-01,1",
        "Unnamed: 0,x | 2019-05-01 00:00:00,1",
        "date,x | 1556668800,1",
        "Price,Close | Ticker,ABC | Date, | 2019-05-01,1",
    ],
)
def test_each_calendar_gives_the_meeting_s_last_day(write_table, table):
    dates = read_dated_table(write_table(table), FileOptions())["date"]
    assert dates.astype(str).tolist() == ["2019-05-01"]


def test_a_range_s_last_day_is_not_read_as_a_year(write_table):
    dates = read_dated_table(write_table('meeting | "March 16-17, 2021"'), FileOptions())["date"]
    assert dates.astype(str).tolist() == ["2021-03-17"]


def test_an_unnamed_column_of_row_numbers_is_no_date(write_table):
    with pytest.raises(UserError, match="no date column.*--columns date=NAME"):
        read_dated_table(write_table(",x | 43000,1 | 43001,2"), FileOptions())


def test_several_tickers_keep_their_columns_apart(write_table):
    path = write_table("Price,Close,Close | Ticker,AB,CD | Date,, | 2019-05-01,1,2")
    assert read_market_moves(path, "Close CD", None, False, FileOptions()).tolist() == [2]


def test_columns_can_be_named(write_table):
    path = write_table("date,effective,who,level,x | 2019-01-01,2019-05-02,Fed,2.5,9")
    options = FileOptions(roles=parse_column_roles(["date=Effective", "bank=who", "value=level"]))
    [row] = read_series(str(path), BankRegistry(), "rate", options).itertuples()
    assert (str(row.date.date()), row.value) == ("2019-05-02", 2.5)


def test_a_column_of_remarks_is_no_control(write_table):
    path = write_table("date,gas,note | 2021-01-29,2.5,revised in Q2 | 2021-02-26,3,")
    messages = []
    controls = read_controls([str(path)], BankRegistry(), FileOptions(), messages.append)
    assert controls[["series", "value"]].to_numpy().tolist() == [["gas", 2.5], ["gas", 3]]
    assert "column note has text" in messages[0]


def test_a_word_among_a_control_s_numbers_is_refused(write_table):
    path = write_table("date,gas | 2021-01-29,2.5 | 2021-02-26,three")
    with pytest.raises(UserError, match="'three' is not a number"):
        read_controls([str(path)], BankRegistry(), FileOptions(), print)


def test_a_label_selects_rows_in_any_letter_case(write_table):
    path = write_table("date,window,x | 2021-01-29,Speech,1 | 2021-02-26,speech,2 | 2021-02-26,a,3")
    assert read_market_moves(path, "x", "window = 'SPEECH'", False, FileOptions()).tolist() == [
        1,
        2,
    ]
