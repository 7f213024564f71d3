import pandas as pd
import pyarrow as pa
import pytest

from cbtext_spark import UserError
from cbtext_spark.config.loading import load_settings
from cbtext_spark.sentiment.lexicons import load_lexicons, load_loughran_mcdonald
from cbtext_spark.text.words import WordSequence
from tests.support import get_data_path


def list_hit_weights(source, text):
    settings = load_settings(overrides={"sentiment.lexicons": [str(source)]}).sentiment
    hits = load_lexicons(settings)[1].find_hits(WordSequence(pa.array([text])))
    return hits.effective_weight[hits.position.argsort()].tolist()


def test_published_lists():
    text = "Higher inflation. Slowing growth. Lower unemployment. High oil prices. High walls."
    assert list_hit_weights(get_data_path("lexicons/apel_blix_grimaldi.csv"), text) == [1, -1, 1, 1]
    assert list_hit_weights(
        get_data_path("lexicons/correa_financial_stability.csv"), "Able. Not able."
    ) == [1, -1]
    assert list_hit_weights("uncertainty", "It may not be uncertain, or good") == [1, 1]


@pytest.mark.parametrize(
    "content",
    [
        "word,weight\nsoft landing,1.5\nrecess*,-2\n",
        "My list\n\nPhrase;Score\r\nSoft Landing;1,5\r\n;\r\nRECESS*;-2\r\n",
        "term\tcategory\tweight\nsoft-landing\tPositive\t1.5\nrecess*\tNegative\t2\n",
    ],
)
def test_user_phrases_and_weights(tmp_path, content):
    (path := tmp_path / "own.csv").write_text(content)
    assert list_hit_weights(path, "A soft landing, soft rain, recessions") == [1.5, -2]


@pytest.mark.parametrize(
    "content, expected",
    [
        ("word,weight\ncalm,0.1\nboom,0.2\nTotal,0.3", [0.1]),
        ("word,weight\ncalm,0.1\nboom,0.2\ntotal,2", [2, 0.1]),
        ("word,positive,negative\ncalm,1,\nboom,1,\nbust,,1\nTOTAL,2,1", [1]),
        ("word\ncalm\nboom\ntotal", [1, 1]),
    ],
)
def test_a_final_total_row_is_not_an_entry(tmp_path, content, expected):
    (path := tmp_path / "own.csv").write_text(content)
    assert list_hit_weights(path, "Total calm") == pytest.approx(expected)


@pytest.mark.parametrize(
    "content",
    [
        "word,weight\na*,1",
        "word,weight\na,1\nb,",
        "word,weight\ngood,much",
        "word,category\na,x\nb,y",
        "word\n12",
    ],
)
def test_an_invalid_lexicon_error_names_the_file(tmp_path, content):
    (path := tmp_path / "own.csv").write_text(content)
    with pytest.raises(UserError, match="own.csv"):
        list_hit_weights(path, "")


def test_a_lexicon_file_and_a_masks_file_replace_the_built_in_ones(tmp_path):
    (lexicon := tmp_path / "words.csv").write_text(
        "word,category\nstability,Positive\nfrost,Negative"
    )
    (masks := tmp_path / "masks.txt").write_text("# Neutral phrases\nGround frost\n")
    files = {"sentiment.lexicon_file": lexicon, "sentiment.masks_file": masks}
    [loaded] = load_lexicons(load_settings(overrides=files).sentiment)
    hits = loaded.find_hits(
        WordSequence(pa.array(["Weak price stability, ground frost and frost"]))
    )
    assert hits.effective_weight.tolist() == [1, 0, -1]


def test_a_workbook_with_a_sheet_for_each_category(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "lists.xlsx") as book:
        for name, word in {"Notes": "About", "Negative": "GRIM", "Positive": "TRUE BLUE"}.items():
            pd.DataFrame([word]).to_excel(book, sheet_name=name, header=False, index=False)
    expected = {"negative": ["GRIM"], "positive": ["TRUE BLUE"], "uncertainty": []}
    assert load_loughran_mcdonald(path) == expected
