import re

import numpy as np
import pytest

from cbtext_spark.text.lemmas import lemmatize_word
from cbtext_spark.tokens.annotators import annotate_texts
from tests.tokens.documents import build_documents, collect_tokens

Phrases = pytest.importorskip("gensim.models.phrases", reason="needs the gensim extra").Phrases


def test_tokens_equal_the_annotators_on_whole_documents(fed_tokens):
    documents, tokens, state = fed_tokens
    text = " ".join(row.clean_text for row in documents.collect())
    lemmas = {word: lemmatize_word(word) for word in set(re.findall(r"[^\W\d_]+", text.lower()))}
    whole = annotate_texts(documents.withColumnRenamed("clean_text", "text"), lemmas, state.names)
    assert tokens == [row[0] for row in whole.orderBy("doc_id").select("term.result").collect()]
    assert sum(map(len, tokens)) > 30_000


class UpToThreeWords(Phrases):
    def score_candidate(self, first, second, between):
        too_long = (first + second).count("_") > 1
        return (None, None) if too_long else super().score_candidate(first, second, between)


def test_phrases_equal_gensims(fed_tokens):
    documents, expected, _ = fed_tokens
    for _ in range(2):
        model = UpToThreeWords(expected, min_count=5, threshold=0.4, scoring="npmi")
        expected = [model[text] for text in expected]
    tokens, state = collect_tokens(documents, phrase_min_count=5, phrase_threshold=0.4)
    assert tokens == expected
    assert any("federal_fund_rate" in text for text in tokens)
    last = state.phrases.query("round == 2")
    scores = [
        model.score_candidate(a, b, [])[1]
        for a, b in zip(last["first"], last["second"], strict=True)
    ]
    np.testing.assert_allclose(last["npmi"], scores)


def test_names_and_stop_words_are_removed(spark):
    text = (
        "COVID-19, Brexit and Côte securities data: King told Bernanke of stability in euro rates."
    )
    speakers = ["Ben S. Bernanke", "Mervyn King, Chair of the Financial Stability Board"]
    documents = build_documents(spark, [text, text], ["A", "B"], speakers)
    tokens, _ = collect_tokens(documents, stop_words=["Rates"], bank_stop_words={"B": ["euro"]})
    kept = "covid-19 brexit côte securities data king stability".split()
    assert tokens == [[*kept, "euro"], kept]


def test_stems_and_bigrams(spark):
    tokens, _ = collect_tokens(
        build_documents(spark, ["Raising the taxes slowly", "", "Inflation"]),
        form="stem",
        phrases="bigrams",
    )
    assert tokens == [["rais", "rais_tax", "tax", "tax_slowli", "slowli"], [], ["inflat"]]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"form": "snowball"}, "generous lender quick tighten maximum provis"),
        ({"form": "lancaster"}, "gen lend quick tight maxim provid"),
        ({"parts_of_speech": ["noun"]}, "lender maximum provision"),
        ({"parts_of_speech": ["verb", "adverb"]}, "quickly tighten provision"),
    ],
)
def test_stems_and_parts_of_speech(spark, settings, expected):
    documents = build_documents(spark, ["Generous lenders quickly tightened maximum provision."])
    assert collect_tokens(documents, phrases="none", **settings)[0] == [expected.split()]
