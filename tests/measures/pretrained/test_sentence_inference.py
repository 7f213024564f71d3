import uuid

from cbtext_spark.measures.pretrained.sentence_inference import map_sentences


def test_each_distinct_sentence_runs_once(spark):
    rows = [(str(n), f"Rates are on hold. This is speech {n % 3} of three.") for n in range(9)]
    documents = spark.createDataFrame(rows, "doc_id string, clean_text string").repartition(4)

    def mark_calls(sentences):
        return {"text": sentences, "call": [uuid.uuid4().hex for _ in sentences]}

    results = map_sentences(documents, mark_calls, "text string, call string").collect()
    assert len(results) == 18 and len({row.call for row in results}) == 4
    assert all(dict(rows)[row.doc_id][row.start : row.end] == row.text for row in results)
