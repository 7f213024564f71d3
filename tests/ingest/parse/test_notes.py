import pytest

from cbtext_spark.ingest.parse.cleaning import clean_text

BODY = "Lenders have more capital than before, and the outlook for firms has improved. " * 12
ENTRY = "Elm, E. (2003), “Panics and failures”, Journal of Banking Tales, Vol. 2, pp. 4-19."
REMARK = "Those early lenders were small, and their losses were seldom recorded by anyone."


@pytest.mark.parametrize(
    "notes",
    [
        f"On older crises see {ENTRY} {REMARK} See {ENTRY} {REMARK}",
        f"{ENTRY} Fir, F. (1999). Runs on Banks. Example Press. {ENTRY}",
        f"[1] See {ENTRY} [2] {REMARK} [3] Ibid., p. 7.",
        "You may also be interested in: Disclaimer Please note that tags are incomplete.",
    ],
)
def test_notes_after_single_spaces_are_removed(notes):
    assert clean_text(BODY + notes) == BODY.strip()


def test_a_remark_between_the_sign_off_and_the_citations_is_removed():
    text = f"{BODY}Thank you for your attention."
    assert clean_text(f"{text} {REMARK} See {ENTRY} See {ENTRY}") == text


@pytest.mark.parametrize("separator", [" ", "\n"])
def test_a_page_s_notes_are_removed_from_within_a_sentence(separator):
    notes = [" " * 40, f"1  {REMARK}", f"2  See {ENTRY}", "BIS Review 3/2010"]
    text = separator.join([f"{BODY}Credit has", *notes, f"grown again. {BODY}"])
    assert clean_text(text).split() == f"{BODY}Credit has grown again. {BODY}".split()


@pytest.mark.parametrize(
    "sentence",
    [
        "Elm (2003) shows that panics spread quickly.",
        "As Elm and Fir (2003) argue, deposits can run.",
        "See how far lending has fallen.",
        "For now, we see little change since 2019.",
    ],
)
def test_prose_that_names_a_study_stays(sentence):
    text = f"{BODY}{sentence} {sentence}"
    assert clean_text(text) == text


def test_the_body_resumes_after_citations_in_mid_text():
    assert clean_text(f"{BODY}See {ENTRY} See {ENTRY} {BODY}") == (BODY * 2).strip()
