"""The paper's preset on the Federal Reserve Board's documents."""

import re

import pandas as pd
import pytest

from cbtext_spark import Project
from tests.support import get_data_path, read_table


def test_scores_agree_with_a_plain_count(spark, tmp_path):
    source = get_data_path("corpus/fed_board.parquet")
    Project(tmp_path, "paper").ingest(source)
    Project(tmp_path).sentiment()
    lexicon = pd.read_csv(get_data_path("lexicons/loughran_mcdonald.csv"), keep_default_na=False)
    signs = (
        lexicon.set_index("word")["category"]
        .map({"positive": 1, "negative": -1})
        .dropna()
        .to_dict()
    )
    signs |= {"pandemic": -1, "coronavirus": -1}

    def score_by_regex(text):
        hits = [signs[word] for word in re.findall("[a-z]+", text.lower()) if word in signs]
        return sum(hits) / len(hits) if len(hits) > 2 else None

    rows = read_table(tmp_path, "documents").merge(
        read_table(tmp_path, "document_sentiment"), on="doc_id"
    )
    assert len(rows) == 2358
    assert rows["net_score"].corr(rows["text"].map(score_by_regex)) > 0.97
    monthly = rows.groupby(pd.PeriodIndex(rows["date"], freq="M"))["net_score"].mean()
    means = [monthly["2006"].mean(), monthly["2008"].mean(), monthly["2020-03"], monthly["2020-04"]]
    assert means == pytest.approx([0.01, -0.32, 0.10, -0.28], abs=0.04)
