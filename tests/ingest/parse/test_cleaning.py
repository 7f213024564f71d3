import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbtext_spark.ingest.parse.cleaning import clean_text

BODY = "Inflation has eased over the year, and the labor market remains strong."


@pytest.mark.parametrize(
    "raw, cleaned",
    [
        ("the bankâ€™s â€œviewâ€\ufffd", "the bank’s “view”"),
        ("ﬁnancial in\xadflation\xa0rose &amp; fell", "financial inflation rose & fell"),
        ("the infla-\ntion of longer-\r\nterm bonds", "the inflation of longer-term bonds"),
        (
            "imports fell.While the U.S.A. grew 2.5%.The end",
            "imports fell. While the U.S.A. grew 2.5%. The end",
        ),
        (f"{BODY}\n\n1. See the report. Return to text\n2. Losses. Return to text", BODY),
        (f"{BODY}\nReferences\nA study (2019), Journal of Crises.", BODY),
        (f"Skip to main content\nThis website requires JavaScript.\n{BODY}", BODY),
        ("".join(f"Menu Item {n}\n" for n in "ABCDEFGHIJKLM") + BODY, BODY),
        (
            "".join(f"Press Conference FINAL\n{n} of 3\n{BODY}\n" for n in (1, 2, 3)),
            "\n".join([BODY] * 3),
        ),
        (f'<p class="lead">\x1b[32m<b>{BODY}</b>\x1b[0m<br/></p>', BODY),
        ("if a <b and c> d, then x<y", "if a <b and c> d, then x<y"),
        (f"{BODY}[1] https://example.org/a press@example.org", BODY),
    ],
)
def test_rules(raw, cleaned):
    assert clean_text(raw) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        f"{BODY}\nNotes\n"
        + "Our new notes are printed on polymer and last much longer. " * 40
        + "Use them.",
        "\n".join(f"THE ECONOMY HAS GROWN IN EACH OF THE LAST {n} YEARS AND" for n in range(20)),
        "People on a diet should not eat the cookies in the cabinet.",
    ],
)
def test_body_text_is_never_removed(text):
    assert clean_text(text) == text


@given(st.text(max_size=200))
def test_any_text_is_cleaned_to_printable_lines(text):
    assert not set(clean_text(text)) & set("\r\t\0\xad")


def test_words_broken_at_a_ligature_are_repaired():
    broken = "Low in ation, infl ation and fi nancial de ation at a sci-fi show in a nation."
    assert (
        clean_text(broken)
        == "Low inflation, inflation and financial deflation at a sci-fi show in a nation."
    )
