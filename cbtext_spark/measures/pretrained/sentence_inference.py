"""Application of a model to the sentences of documents, once for each distinct sentence."""

from collections.abc import Callable

import pyarrow as pa
from pyspark import RDD

from cbtext_spark.spark.arrow import Columns
from cbtext_spark.spark.batches import Batches, shuffle_rows
from cbtext_spark.text.chunks import hash_strings
from cbtext_spark.text.sentences import split_sentences
from cbtext_spark.text.turns import select_sections

_TASKS_PER_CORE = 8  # small tasks, so that slow inference keeps every core busy


def map_sentences(
    documents: Batches, function: Callable[[pa.StringArray], Columns], is_expensive: bool = True
) -> RDD[pa.Table]:
    """Return each sentence's `doc_id`, `start` and `end`, with the columns from `function`.

    `function` gets distinct sentences: of all `documents` if it `is_expensive`, which takes a
    shuffle, and otherwise of one batch.
    """

    def apply_function(rows: pa.Table) -> pa.Table:
        encoded = rows["sentence"].combine_chunks().dictionary_encode()
        for name, values in function(encoded.dictionary).items():
            rows = rows.append_column(name, pa.array(values).take(encoded.indices))
        return rows.drop_columns("sentence")

    sentences = documents.map(_split_batch)
    if is_expensive:
        task_count = _TASKS_PER_CORE * documents.context.defaultParallelism
        sentences = shuffle_rows(sentences, lambda rows: hash_strings(rows["sentence"]), task_count)
        sentences = sentences.map(lambda rows: rows.sort_by("sentence"))  # repeatable model batches
    return sentences.map(apply_function)


def _split_batch(batch: pa.RecordBatch) -> pa.Table:
    sentences = split_sentences(select_sections(batch))
    columns = {
        "doc_id": batch["doc_id"].take(sentences.document),
        "start": pa.array(sentences.start, pa.int32()),
        "end": pa.array(sentences.end, pa.int32()),
        "sentence": pa.array(sentences.texts, pa.string()),
    }
    return pa.table(columns)
