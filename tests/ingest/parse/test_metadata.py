"""Each kind of evidence for bank, date, speaker, title and kind, and its rank."""

import json

import pytest

from cbtext_spark.text.banks import BankRegistry
from tests.support import FED

BODY = "We expect that prices will settle this year, and that firms will hire more of the young."
BYLINE = "Speech by Mr Mark Carney, Governor of the Bank of Canada, Ottawa, 2 May 2012."
CARNEY = {"bank": "Bank of Canada", "date": "2012-05-02", "speaker": "Mark Carney"}


def build_page(head, *lines, footer=""):
    paragraphs = "".join(f"<p>{line}</p>" for line in [*lines, *(f"{BODY} {n}" for n in "abcd")])
    return f"<html><head>{head}</head><body><main>{paragraphs}</main>{footer}</body></html>"


@pytest.mark.parametrize(
    ("name", "heading", "expected"),
    [
        ("r120530a.txt", f"Mark Carney: A title\n{BYLINE}", CARNEY | {"title": "A title"}),
        (
            "a.txt",
            "BIS Review 12/2012 1\nMark Carney: Why the decisions of all those who save are of\n"
            f"use to a country\n{BYLINE}",
            {"title": "Why the decisions of all those who save are of use to a country"},
        ),
        ("a.txt", f"Mark Carney: A statement of faith\n{BYLINE}", {"kind": "speech"}),
        ("a.txt", BYLINE.replace("Speech by", "Testimony of"), CARNEY),
        ("a.txt", BYLINE.replace("Speech by", "Interview with"), CARNEY),
        ("a.txt", BYLINE.replace("2 May", "2-3 May"), CARNEY),
        ("a.txt", "A talk\nMark Carney\nGovernor, Bank of Canada\n2 May 2012", CARNEY),
        ("a.txt", f"DATE: 2012\n\n{BYLINE}", CARNEY),
        (
            "a.txt",
            "Bank  of  Japan’s review of trends\nBANK OF JAPAN, MONTHLY REVIEW, 18/2/97.",
            {"bank": "Bank of Japan", "date": "1997-02-18"},
        ),
        (
            "a.txt",
            "Remarks by Mr William Dudley, President and Chief Executive of the Federal Reserve\n"
            "Bank of New York, at the Bank of Japan, Tokyo, 2 May 2012.",
            {"bank": "Federal Reserve Bank of New York"},
        ),
        (
            "a.txt",
            "Meeting of the Federal Open Market Committee\nMay 1-2, 2012\nPRESENT:\n"
            "Richard Fisher, President, Federal Reserve Bank of Dallas",
            {"bank": FED, "date": "2012-05-02", "kind": "minutes", "speaker": "None"},
        ),
        (
            "boe.txt",
            "Minutes of the meeting of 8 and 9 July 2009\nPublished on 22 July 2009",
            {"date": "2009-07-22"},
        ),
        ("fed/yellen201205021.txt", "", {"bank": FED, "date": "2012-05-02", "speaker": "Yellen"}),
    ],
)
def test_a_text_file(ingest, tmp_path, name, heading, expected):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text(f"{heading}\n{BODY}")
    [record] = ingest(path, bank="Norges Bank")
    assert {key: str(record[key]) for key in expected} == expected


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (
            build_page(
                "<title>Minutes</title>",
                "Minutes of the Federal Open Market Committee",
                "May 1â\x80\x932, 2012",
                footer=f"<div class='footer'>Last Update: {update}</div>",
            ),
            {"date": date},
        )
        for update, date in (("May 23, 2012", "2012-05-23"), ("May 23, 2019", "2012-05-02"))
    ]
    + [
        (
            "<html><head><title>FRB: Speech</title></head><body><table><tr><td><b>Remarks by "
            "Governor Laurence H. Meyer<br>Thrift<br>May 2, 1998</b></td></tr></table><table><tr>"
            f"<td><p>{BODY * 4}</td></tr></table></body></html>",
            {"bank": FED, "date": "1998-05-02", "speaker": "Laurence H. Meyer"},
        )
    ],
)
def test_a_web_page(ingest, tmp_path, page, expected):
    (path := tmp_path / "a.html").write_text(page)
    [record] = ingest(path)
    assert {key: str(record[key]) for key in expected} == expected


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (
            {"kind": "Accounts", "Release Date": "2012-05-30"},
            {"date": "2012-05-30", "kind": "minutes"},
        ),
        ({"kind": "speech", "Release Date": "2012-05-30"}, {"date": "2012-05-02"}),
        ({"speaker": "President BenoÃ®t CÅ“urÃ©"}, {"speaker": "Benoît Cœuré"}),
        (
            {
                "source_url": "https://www.bostonfed.org/a",
                "text": f"A Federal Reserve statement\n{BODY}",
            },
            {
                "bank": "Federal Reserve Bank of Boston",
                "origins": "bank=url, date=column, kind=default",
            },
        ),
    ],
)
def test_a_table_row(ingest, tmp_path, row, expected):
    (path := tmp_path / "a.json").write_text(
        json.dumps([{"date": "2012-05-02", "text": BODY} | row])
    )
    [record] = ingest(path, bank="Norges Bank")
    assert {key: str(record[key]) for key in expected} == expected


def test_the_date_order_reaches_front_matter(ingest, tmp_path):
    (path := tmp_path / "boe.txt").write_text(f"date: 02/05/2012\n{BODY}")
    assert "input.date_order" in ingest(path)[0]["reason"]
    assert str(ingest(path, date_order="day_first")[0]["date"]) == "2012-05-02"


def test_each_bank_has_one_name():
    banks = BankRegistry()
    for names in (
        ["Bank of Lithuania", "Lietuvos bankas", "LT", "the central bank of Lithuania"],
        ["Bank of Arcadia", "The Bank Of Arcadia", "BANK OF ARCADIA", "bank of arcadia"],
    ):
        assert set(map(banks.canonicalize_name, names)) == {names[0]}
    affiliations = {
        "Central Bank of the Republic of Austria": "Oesterreichische Nationalbank",
        "Central Bank of the Republic of Kosovo": "Central Bank of the Republic of Kosovo",
        "Bank of Arcadia and Chairman of the Council": "Bank of Arcadia",
        "Central Bank": None,
    }
    for name, bank in affiliations.items():
        assert banks.find_affiliation(f"Speech by the Governor of the {name}, at the ECB.") == bank


def test_a_governors_cover_page_takes_the_bank_that_the_text_keeps_naming(ingest, tmp_path):
    body = "The Bank of Canada is ready to act on this, as it has been for a long time. " * 3
    for office in ("Governor", "Columnist"):
        heading = f"2 May 2012\nPrices, Wages\nand Credit\nMark Carney\n{office}\n"
        (tmp_path / f"{office[0]}.txt").write_text(heading + body)
    governor, columnist = ingest(tmp_path / "G.txt", tmp_path / "C.txt")
    assert (governor["bank"], governor["title"]) == ("Bank of Canada", "Prices, Wages and Credit")
    assert columnist["cause"] == "no_bank"
