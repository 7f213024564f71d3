import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cbtext_spark.text.chunks import split_chunks, split_words
from cbtext_spark.tokens.annotators import annotate_locally, annotate_words, build_form_dictionary
from tests.support import get_data_path


def test_stems_are_porters():
    reference = pd.read_csv(get_data_path("reference/porter_stems.csv"), keep_default_na=False)
    reference = reference[reference["word"].str.len() > 1]
    stems = build_form_dictionary(reference["word"].tolist(), "stem")
    assert [stems.get(word, word) for word in reference["word"]] == reference["stem"].tolist()


def test_the_built_in_annotator_equals_spark_nlp_on_every_form_in_the_corpus(spark):
    forms = set()
    for path in get_data_path("corpus").glob("*.parquet"):
        for batch in pq.ParquetFile(path).iter_batches(2000, columns=["text"]):
            chunks = split_chunks(batch["text"].cast(pa.string()))
            forms.update(split_words(chunks.distinct).distinct.to_pylist())
    words = pa.array(sorted(forms - {""}))
    names = ["powell", "draghi"]
    assert len(words) > 50_000
    assert annotate_words(spark, words, "lemma", names) == annotate_locally(words, "lemma", names)
