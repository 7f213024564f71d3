import pyarrow as pa

from cbtext_spark.measures.lexical.ngrams import count_ngrams


def test_ngrams_stop_at_punctuation_and_stop_words():
    texts = pa.array(["The balance of payments, interest rates rose"] * 3 + ["interest"])
    counts = count_ngrams(texts, ["the", "of"]).to_pandas().set_index("term")["count"]
    phrases = {"interest rate", "rate rise", "balance of payment", "interest rate rise"}
    assert {term for term in counts.index if " " in term} == phrases
    assert (counts["interest"], counts["interest rate"]) == (4, 3)
