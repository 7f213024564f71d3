"""Headings in which weaker evidence comes first, or looks like the stronger."""

import pytest

from cbtext_spark.ingest.parse.document import RecordParser
from cbtext_spark.ingest.read.options import ReadOptions, SourceOptions
from cbtext_spark.ingest.read.schema import RAW_RECORD_COLUMNS
from cbtext_spark.text.banks import BankRegistry
from tests.support import FED

BODY = """
Mills ran at full tilt in the summer, and their owners said that they would hire more staff soon.
Rents rose more slowly than before, which left tenants with a little more to spend in the shops.
"""
PAGE = """<html><head><title>A page</title><meta property="og:site_name" content="{}"></head>
<body><div id="article">{}</div>{}</body></html>"""


def parse_file(text, name="a.txt", **options):
    parser = RecordParser(SourceOptions(ReadOptions(**options)), BankRegistry())
    fields = {
        "source": name,
        "row": 1,
        "suffix": name[name.rindex(".") :],
        "content": text.encode(),
    }
    return parser(dict.fromkeys(RAW_RECORD_COLUMNS) | fields)


def parse_page(heading, footer=""):
    lines = "".join(f"<p>{line}</p>" for line in (heading + BODY).splitlines())
    return parse_file(PAGE.format(FED, lines, footer), "a.html")


@pytest.mark.parametrize(
    "event",
    [
        "At a dinner hosted by the Akron Chamber of Trade, Akron, Ohio",
        "At the Conference on Rents, sponsored by the Bank of England, and Acme College, Leeds",
        "Before the Forum on Mills organized by Tolland Partners, Tolland, Connecticut",
    ],
)
def test_an_event_s_sponsor_is_neither_the_speaker_nor_the_bank(event):
    document = parse_page(f"May 4, 2018\nWelcoming Remarks\nGovernor Omar T. Varga\n{event}")
    assert (document["speaker"], document["bank"]) == ("Omar T. Varga", FED)


def test_a_guest_in_the_first_sentence_is_not_the_speaker():
    heading = """PRESS CONFERENCE
Omar Varga, President of the ECB,Frankfurt am Main, 6 June 2019
Good afternoon. We will report on our meeting, which was attended by the Commissioner, Mr Orme."""
    assert parse_file(heading + BODY)["speaker"] == "Omar Varga"


@pytest.mark.parametrize(
    ("heading", "kind"),
    [
        (
            "Embargoed\nuntil noon\nTokyo\nPolicy Board\nMinutes of the\nMonetary Policy Meeting",
            "minutes",
        ),
        ("Summary of Opinions at the Monetary Policy Meeting", "minutes"),
        ("Report to the public on the discussions prior to the rate decision", "minutes"),
        ("Press release\nBerne\nCommunications\nOffice\nMonetary policy assessment", "statement"),
        ("The Board has today decided to keep its key rate at 4 per cent.", "statement"),
        ("I am glad that the Board decided to keep its key rate at 4 per cent.", "speech"),
        (
            "Meeting of the Committee" + "\nMR. PENN. I agree.\nMS. QUILL. So do I." * 3,
            "transcript",
        ),
    ],
)
def test_the_kind_comes_from_the_whole_heading_and_the_opening(heading, kind):
    assert parse_file(heading + BODY, "2020-01-02.txt", bank="BoJ")["kind"] == kind


@pytest.mark.parametrize(
    ("heading", "name", "date"),
    [
        ("Given in York on May 3, 2005 and again in Hull on June 9, 2005", "a.txt", "2005-05-03"),
        ("Form 7, Version 3, Updated 11 March 2012", "2016-06-23.txt", "2016-06-23"),
        ("Minutes\n9 May 2012\nMeeting held on 18 and 19 April 2012", "a.txt", "2012-05-09"),
        ("Minutes\n19 April 2012\nTokyo, Friday 11 May 2012", "a.txt", "2012-05-11"),
        ("", "25082017.txt", "2017-08-25"),
        ("", "talk_05-08-2017.txt", "2017-08-05"),
    ],
)
def test_the_date_is_the_first_publication(heading, name, date):
    assert str(parse_file(heading + BODY, name, bank="BoJ", date_order="day_first")["date"]) == date


def test_an_ambiguous_date_in_a_name_is_not_guessed():
    assert "day first or month first" in parse_file(BODY, "05082017.txt", bank="BoJ")["reason"]


@pytest.mark.parametrize(("update", "date"), [("April 6", "2016-04-06"), ("May 30", "2016-03-16")])
def test_a_late_edit_does_not_date_minutes(update, date):
    heading = "Minutes of the Federal Open Market Committee\nMarch 15-16, 2016"
    assert str(parse_page(heading, f"<div>Last Update: {update}, 2016</div>")["date"]) == date


def test_a_decision_names_its_bank_in_the_first_sentence():
    text = f"Norges Bank has decided to keep the policy rate where it is, as the ECB did.{BODY}"
    assert parse_file(text, "2020-01-02.txt")["bank"] == "Norges Bank"


def test_another_language_is_the_first_reason():
    text = "Die Preise sind im Winter langsamer gestiegen, und die Banken haben mehr Kapital als früher."
    assert parse_file(text)["cause"] == "not_english"


def test_a_page_with_only_a_cookie_notice_is_empty():
    notice = (
        "<h2>Our use of cookies</h2><p>We use cookies so that this site works as it should.</p>"
    )
    assert parse_file(PAGE.format(FED, notice, ""), "2031-06-18.html")["cause"] == "empty"
