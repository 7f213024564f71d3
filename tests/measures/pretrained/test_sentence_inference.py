import uuid

import pyarrow as pa

from cbtext_spark.measures.pretrained.sentence_inference import map_sentences
from cbtext_spark.spark.batches import to_batches


def test_each_distinct_sentence_runs_once(spark):
    rows = [(str(n), f"Rates are on hold. This is speech {n % 3} of three.") for n in range(9)]
    documents = spark.createDataFrame(rows, "doc_id string, clean_text string").repartition(4)

    def mark_calls(sentences):
        return {"text": sentences, "call": [uuid.uuid4().hex for _ in sentences]}

    parts = map_sentences(to_batches(documents), mark_calls).collect()
    results = pa.concat_tables(parts).to_pandas()
    assert (len(results), results["call"].nunique()) == (18, 4)
    assert all(dict(rows)[r.doc_id][r.start : r.end] == r.text for r in results.itertuples())
