"""No reader or cleaning rule loses a record or running prose."""

import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbtext_spark.ingest.parse.cleaning import clean_text
from cbtext_spark.text.banks import BankRegistry
from cbtext_spark.text.headings import parse_heading
from cbtext_spark.text.lemmas import lemmatize_word
from tests.support import find_program

BODY = "We expect that prices will settle this year, and that firms will hire more of the young."
ROWS = pd.DataFrame(
    {"date": ["2020-01-07", "2020-02-07"], "bank": "ECB", "text": [BODY, f"So. {BODY}"]}
)
NUMBERED = "".join(f"\n{n}. {BODY}" for n in range(1, 9))
FRAGMENTS = [
    "&#",
    "9" * 5000,
    ";",
    "\n",
    "   ",
    "References",
    "Return to text",
    "1. ",
    "Speech by Mr ",
    "A",
    ",",
]
FRAGMENTS += ["(cid:", "200)", "\ufffe", "Bank of ", "(2020),", ": ", "2 May 2020", "-", "\\n", "é"]


@pytest.mark.parametrize(
    "text",
    [
        f"{BODY * 4}\nNotes{NUMBERED}",
        f"{BODY}{NUMBERED}\nReturn to text",
        "\n".join(
            ["WE EXPECT THAT", "PRICES WILL SETTLE", "IN THE COMING YEAR"][n % 3] + " X" * (n // 3)
            for n in range(12)
        ),
    ],
)
def test_cleaning_keeps_running_prose(text):
    assert clean_text(text).lower().count("expect") == text.lower().count("expect")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Good day.\\nWeak trade.\\nLosses.", "Good day.\nWeak trade.\nLosses."),
        ("It is full.footnote[1] So.", "It is full. So."),
        ("The de\ufffecit and in\ufffeation", "The deficit and inflation"),
        ("It hasnʼt: J(cid:252)rgen", "It hasn’t: Jürgen"),
        (f"We use some cookies here. {BODY * 4}", ""),
        (f"{BODY * 2}    Keynes, J. (1936), A Book.    Hicks, J. (1937), A Paper.", BODY * 2),
    ],
)
def test_cleaning_repairs(text, expected):
    assert clean_text(text) == clean_text(expected)
    assert len(clean_text(text)) >= len(expected)


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join))
def test_no_text_raises(text):
    heading = parse_heading(clean_text(text))
    assert isinstance(heading.find_title(BankRegistry()), str | None)


def test_a_transcripts_turns_are_not_metadata(ingest, tmp_path):
    turns = "".join(f"{'HOST' if n % 2 else 'GUEST'}: {BODY}\n" for n in range(10))
    (path := tmp_path / "ecb.txt").write_text(f"Date: 2020-01-07\n{turns}")
    assert ingest(path)[0]["clean_text"].count(BODY) == 10


def test_word_changes_are_accepted(ingest, tmp_path):
    from docx import Document
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    document = Document()
    for xml in (
        "<w:p {}><w:r><w:t>It has</w:t></w:r><w:ins><w:r><w:t> not</w:t></w:r></w:ins>"
        "<w:del><w:r><w:delText> much</w:delText></w:r></w:del><w:r><w:t> risen.</w:t></w:r></w:p>",
        f"<w:sdt {{}}><w:sdtContent><w:p><w:r><w:t>{BODY}</w:t></w:r></w:p></w:sdtContent></w:sdt>",
    ):
        document.element.body.append(parse_xml(xml.format(nsdecls("w"))))
    document.save(path := tmp_path / "ecb-2020-01-07.docx")
    assert ingest(path)[0]["clean_text"] == f"It has not risen.\n{BODY}"


@pytest.mark.integration
def test_ocr_runs_on_pages_without_text_layer(ingest, tmp_path):
    import vl_convert
    from pypdfium2 import PdfDocument

    find_program("tesseract")

    def render_page(text):
        svg = '<svg xmlns="http://www.w3.org/2000/svg" width="700" height="100">'
        return PdfDocument(
            vl_convert.svg_to_pdf(
                f'{svg}<text x="10" y="50" font-size="14" font-family="sans-serif">{text}</text></svg>'
            )
        )

    document = render_page("The annual speech of the Governor, as it was given to the members")
    render_page(BODY)[0].render(scale=3).to_pil().save(scan := io.BytesIO(), "PDF", resolution=216)
    document.import_pages(PdfDocument(scan.getvalue()))
    document.save(path := tmp_path / "ecb-2020-01-07.pdf")
    text = ingest(path)[0]["clean_text"]
    assert "annual speech" in text
    assert "prices will settle" in text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("a.json", ROWS.to_json(orient=o)) for o in ("split", "index", "columns", "table")),
        ("a.json", json.dumps(ROWS.to_dict("list"))),
        ("a.csv", ROWS.to_csv().removeprefix(",")),
        ("a.csv", f'date|bank|text\n2020-01-07|ECB|"{BODY}\n2020-02-07|ECB|So. {BODY}"\n'),
    ],
)
def test_table_layouts_give_both_rows(ingest, tmp_path, name, content):
    (path := tmp_path / name).write_text(content)
    assert [(str(r["date"]), r["text"].strip('"')) for r in ingest(path)] == list(
        zip(ROWS["date"], ROWS["text"], strict=True)
    )


def test_one_deeply_nested_line_is_one_rejection(ingest, tmp_path):
    nested = '{"date": "2020-01-01", "text": ' + "[" * 2000 + "]" * 2000 + "}\n"
    (path := tmp_path / "a.jsonl").write_text(nested + ROWS.to_json(orient="records", lines=True))
    assert [record.get("cause") for record in ingest(path)] == ["malformed", None, None]


def test_stata_days_labels_and_encoding(ingest, tmp_path):
    rows = ROWS.assign(date=[21921, 21952], bank=[1, 2], grade=[1, 2], speaker="Ćx")
    labels = {"bank": {1: "ECB", 2: "Fed"}, "grade": {1: "same", 2: "same"}}
    rows.to_stata(path := tmp_path / "a.dta", write_index=False, version=118, value_labels=labels)
    path.write_bytes(path.read_bytes().replace("Ćx".encode(), "Ćox".encode("cp1250")))
    records = ingest(path, encoding="cp1250")
    assert [str(record["date"]) for record in records] == ROWS["date"].tolist()
    assert (records[0]["bank"], records[0]["speaker"]) == ("European Central Bank", "Ćox")


def test_a_cell_that_excel_cut_is_rejected(ingest, tmp_path):
    ROWS.assign(text=[(BODY * 400)[:32_767], BODY]).to_excel(path := tmp_path / "a.xlsx")
    assert [record.get("cause") for record in ingest(path)] == ["truncated", None]


def test_plurals_outside_the_dictionary():
    words = ["eurobonds", "cbdcs", "stablecoins", "basis", "economics", "texas", "brussels"]
    assert list(map(lemmatize_word, words[:3])) == ["eurobond", "cbdc", "stablecoin"]
    assert list(map(lemmatize_word, words[3:])) == words[3:]
