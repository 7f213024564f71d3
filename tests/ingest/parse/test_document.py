"""Files through the readers and the parser, without Spark."""

import datetime as dt
import gzip
import io
import json
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbtext_spark import UserError
from cbtext_spark.ingest.parse.document import RecordParser
from cbtext_spark.ingest.read.local_files import FileStager
from cbtext_spark.ingest.read.options import SourceOptions
from cbtext_spark.io import converters
from cbtext_spark.io.archives import InputFile
from cbtext_spark.text.banks import BankRegistry
from tests.support import FED, find_program, get_data_path

ECB = "European Central Bank"
BODY = "Inflation has eased over the year, and the labor market of our country remains strong."
ROWS = pd.DataFrame(
    {
        "date": ["2020-01-15", "2020-02-03", "2021-12-31"],
        "bank": ["Fed", "ECB", "Banco de España"],
        "speaker": ["", "", "The Governor"],
        "text": [
            f'"Quoted"; a|b,\tc: {BODY}\nThe café’s prices – €5 – rose.',
            "NA",
            f"null {BODY} " * 300,
        ],
    }
)


def build_zip(**members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return packed.getvalue()


def format_csv(rows=ROWS, **options):
    return rows.to_csv(index=False, **options)


DATED = ROWS.assign(date=pd.to_datetime(ROWS["date"]))
RENAMED = ROWS.set_axis([" Speech Date", "Central_Bank", "AUTHOR", "Contents"], axis=1)
FORMATS = {
    "semicolon.csv": lambda p: p.write_bytes(
        format_csv(sep=";", lineterminator="\r\n").encode("cp1252")
    ),
    "mac.csv": lambda p: p.write_bytes(format_csv(lineterminator="\r", quoting=1).encode()),
    "pipe.CSV": lambda p: p.write_bytes(format_csv(sep="|").encode("utf-8-sig")),
    "unicode.tsv": lambda p: p.write_bytes(format_csv(sep="\t").encode("utf-16")),
    "unicode.txt": lambda p: p.write_bytes(format_csv(sep="\t").encode("utf-16")),
    "titled.csv": lambda p: p.write_text(
        f'Speeches, by "date"\n\n,,,\n{format_csv(RENAMED)}\n,,,\n'
    ),
    "packed.csv.gz": lambda p: p.write_bytes(gzip.compress(format_csv().encode())),
    "packed.zip": lambda p: p.write_bytes(build_zip(inner_zip=build_zip(a_csv=format_csv()))),
    "titled.xlsx": lambda p: DATED.to_excel(
        p, startrow=3, startcol=1, index=False, engine="openpyxl"
    ),
    "stata.dta": lambda p: DATED.to_stata(p, version=118, write_index=False),
    "records.json": lambda p: DATED.to_json(p, orient="records"),
    "columns.json": lambda p: ROWS.to_json(p),
    "wrapped.json": lambda p: p.write_text(json.dumps({"n": 3, "items": ROWS.to_dict("records")})),
    "lines.json": lambda p: ROWS.to_json(p, orient="records", lines=True),
    "lines.jsonl": lambda p: ROWS.to_json(p, orient="records", lines=True),
    "zoned.parquet": lambda p: DATED.assign(
        date=DATED["date"].dt.tz_localize("Asia/Tokyo")
    ).to_parquet(p),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_table_format_gives_the_same_documents(ingest, tmp_path, name):
    (tmp_path / "plain.csv").write_text(format_csv())
    FORMATS[name](tmp_path / name)
    plain, second = (
        [v | {"source": None} for v in ingest(tmp_path / n)] for n in ("plain.csv", name)
    )
    assert [v["text"] for v in plain] == ROWS["text"].tolist()
    assert second == plain


def test_a_late_accent_and_a_very_long_field(ingest, tmp_path):
    rows = ROWS.assign(text=[BODY * 30_000, BODY, f"The café’s {BODY}"], bank="Fed")
    (tmp_path / "a.csv").write_bytes(format_csv(rows).encode("cp1252"))
    assert [v["text"] for v in ingest(tmp_path / "a.csv")] == rows["text"].tolist()


def test_explicit_columns_and_encoding(ingest, tmp_path):
    (tmp_path / "a.csv").write_bytes(f"když;slova\n2020-01-02;ř {BODY}".encode("cp1250"))
    with pytest.raises(UserError, match="input.columns.text"):
        ingest(tmp_path / "a.csv")
    [actual] = ingest(
        tmp_path / "a.csv", encoding="cp1250", bank="CNB", columns={"text": "slova", "date": "když"}
    )
    assert (actual["bank"], actual["text"][0]) == ("Czech National Bank", "ř")


def test_the_cbs_layout(ingest, tmp_path):
    names = "index URL PDF Title Subtitle Date Authorname Role Gender CentralBank Country text "
    names += "text_original Filename Language Source"
    row = dict.fromkeys(names.split(), "") | {
        "Date": "2010-05-06",
        "Country": "DEU",
        "Language": "German",
        "text": BODY,
    }
    pd.DataFrame(
        [row | {"CentralBank": "European Central Bank", "text_original": "Nein"}]
    ).to_stata(tmp_path / "cbs.dta", write_index=False, version=118)
    [actual] = ingest(tmp_path / "cbs.dta")
    assert (actual["bank"], actual["text"], actual["speaker"]) == (ECB, BODY, None)


@given(
    content=st.binary(max_size=60) | st.text('date,x;"\n{}[]<>1', max_size=40).map(str.encode),
    suffix=st.sampled_from(
        [".csv", ".json", ".xlsx", ".dta", ".pdf", ".xml", ".txt", ".zip", ".gz"]
    ),
)
def test_any_bytes_are_rejected_with_a_reason(tmp_path_factory, content, suffix):
    directory = tmp_path_factory.mktemp("noise")
    (path := directory / f"a{suffix}").write_bytes(content)
    stager = FileStager(directory, SourceOptions(), set())
    stager.stage_files([InputFile(str(path), path, suffix)])
    records = list(stager.iterate_records())
    assert records
    assert all(RecordParser(SourceOptions(), BANKS, {})(record)["reason"] for record in records)


BANKS = BankRegistry()


@pytest.mark.parametrize(
    "name, date, bank, speaker, inside, outside",
    [
        (
            "FOMCpresconf20110427.pdf",
            "2011-04-27",
            FED,
            "Bernanke",
            "In my opening remarks",
            "Conference FINAL",
        ),
        (
            "boe_minutes_2009-07-22.pdf",
            "2009-07-22",
            "Bank of England",
            None,
            "approaching a trough",
            "http",
        ),
        (
            "ecb_statement_20251030.html",
            "2025-10-30",
            ECB,
            "Christine Lagarde",
            "kind hospitality",
            "Sonnemann",
        ),
        (
            "fed_yellen20170119a.htm",
            "2017-01-19",
            FED,
            "Janet L. Yellen",
            "It is a privilege",
            "Return to text",
        ),
        (
            "taiwan_minutes.docx",
            "2019-12-19",
            "Central Bank of the Republic of China (Taiwan)",
            None,
            "inflation",
            "\t",
        ),
        (
            "txt/UploadedOn=2010-06-14_Speaker=Bernanke.txt",
            "2010-06-09",
            FED,
            "Ben S Bernanke",
            "budget",
            "PDF_URL",
        ),
        (
            "txt/is991202.en.txt",
            "1999-12-02",
            ECB,
            "Willem F. Duisenberg",
            "reference value",
            "\n\n",
        ),
    ],
)
def test_real_documents(ingest, name, date, bank, speaker, inside, outside):
    [actual] = ingest(get_data_path(f"raw/{name}"))
    assert (str(actual["date"]), actual["bank"], actual["speaker"]) == (date, bank, speaker)
    assert inside in actual["clean_text"]
    assert outside not in actual["clean_text"]


@pytest.mark.parametrize(
    "name, kept, rejected, first_date, banks, speaker",
    [
        ("FOMC Statements.csv", 220, [], "1994-02-04", {FED}, None),
        (
            "philadelphia_speeches_2015.json",
            5,
            [],
            "2015-12-03",
            {"Federal Reserve Bank of Philadelphia"},
            "Patrick T. Harker",
        ),
        ("rebuilt/bis_layout.csv", 25, [], "2010-01-03", {FED}, "Ben S Bernanke"),
        ("rebuilt/ecb_layout.csv", 28, ["empty"] * 2, "2025-09-03", {ECB}, "Christine Lagarde"),
        ("rebuilt/speeches.dta", 10, [], "2010-01-03", {FED}, "bernanke"),
        ("rebuilt/speeches.xlsx", 9, [], "2010-02-03", {FED}, "bernanke"),
        (
            "bis_monpol_statements_2000.csv",
            58,
            [],
            "2000-01-05",
            {
                ECB,
                "Bank of Korea",
                "Central Bank of Chile",
                "South African Reserve Bank",
                "Bank of Israel",
                "Bank of Thailand",
            },
            None,
        ),
    ],
)
def test_real_tables(ingest, name, kept, rejected, first_date, banks, speaker):
    records = ingest(get_data_path(f"raw/{name}"))
    actual = [v for v in records if "cause" not in v]
    assert (len(actual), [v["cause"] for v in records if "cause" in v]) == (kept, rejected)
    assert (str(actual[0]["date"]), {v["bank"] for v in actual}, actual[0]["speaker"]) == (
        first_date,
        banks,
        speaker,
    )
    assert all(len(v["clean_text"]) > 0.5 * len(v["text"]) for v in actual)


def test_rejections_of_real_files_name_the_fix(ingest, monkeypatch):
    with pytest.raises(UserError, match="no text column"):
        ingest(get_data_path("raw/fed_speech_index.csv"))
    bare = get_data_path("raw/txt/yellen20170119a.txt")
    assert "input.bank" in ingest(bare)[0]["reason"]
    [actual] = ingest(bare, bank="Fed")
    assert (actual["date"], actual["speaker"]) == (dt.date(2017, 1, 19), "Yellen")
    monkeypatch.setattr(converters, "find_spec", lambda _: None)
    for record in ingest(
        get_data_path("raw/no_text_layer.pdf"), get_data_path("raw/broken_font_map.pdf")
    ):
        assert record["cause"] == "needs_ocr"
        assert "ocr extra" in record["reason"]


@pytest.mark.integration
@pytest.mark.parametrize("name", ["no_text_layer.pdf", "broken_font_map.pdf"])
def test_ocr_reads_what_has_no_usable_text(ingest, tmp_path, name):
    from pypdfium2 import PdfDocument

    find_program("tesseract")
    page = PdfDocument.new()
    page.import_pages(PdfDocument(get_data_path(f"raw/{name}")), [3])
    page.save(tmp_path / "2020-01-02.pdf")
    [actual] = ingest(tmp_path / "2020-01-02.pdf", bank="Fed")
    assert actual["clean_text"].count(" the ") > 3


def test_slides_markdown_xml_and_a_metadata_table(ingest, tmp_path):
    from pptx import Presentation

    slides = Presentation()
    slides.slides.add_slide(slides.slide_layouts[1]).placeholders[1].text = BODY
    slides.save(tmp_path / "boe 2019-01-01.pptx")
    (tmp_path / "b.md").write_text(f"---\ndate: 2020-02-02\nbank: ECB\n---\n# Title\n\n**{BODY}**")
    (tmp_path / "c.xml").write_text(
        f"<speech bank='BoJ'><date>3 March 2021</date><body><p>{BODY}</p></body></speech>"
    )
    (tmp_path / "d 2001-01-01.txt").write_text(f"Bank of Canada\n5 May 2005\n{BODY}")
    (tmp_path / "list.csv").write_text(
        "File,Date,Bank\nd 2001-01-01.txt,2022-04-04,RBA\ngone.pdf,2022-01-01,RBA"
    )
    missing, *actual = ingest(*sorted(tmp_path.iterdir()))
    assert missing["cause"] == "missing_file"
    assert [(v["bank"], v["date"].year) for v in actual] == [
        (ECB, 2020),
        ("Bank of England", 2019),
        ("Bank of Japan", 2021),
        ("Reserve Bank of Australia", 2022),
    ]
    assert all(v["clean_text"].endswith(BODY) for v in actual)


@pytest.mark.parametrize(
    "name, content",
    [
        (
            "deep.zip",
            lambda: build_zip(a_zip=build_zip(a_zip=build_zip(a_zip=build_zip(a_txt=BODY)))),
        ),
        ("bomb.zip", lambda: build_zip(a_txt=bytes(110 << 20))),
        ("bomb.txt.gz", lambda: gzip.compress(bytes(110 << 20))),
        ("long.txt", lambda: b"word " * 1_100_000),
    ],
)
def test_limits(ingest, tmp_path, name, content):
    (tmp_path / name).write_bytes(content())
    assert [v["cause"] for v in ingest(tmp_path / name, named=False)] == ["too_large"]
