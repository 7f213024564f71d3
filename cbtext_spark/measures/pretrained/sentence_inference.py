"""Application of a model to the sentences of documents, once for each distinct sentence."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from cbtext_spark.spark.arrow import Columns, map_batches, map_partitions
from cbtext_spark.text.sentences import split_sentences

_TASKS_PER_CORE = 8  # small tasks, so that slow inference keeps every core busy
_SPAN_DDL = "doc_id string, start int, end int"


def map_sentences(
    documents: DataFrame,
    function: Callable[[pa.StringArray], Columns],
    ddl: str,
    is_expensive: bool = True,
) -> DataFrame:
    """Return each sentence's `doc_id`, `start`, `end`, and the columns `ddl` from `function`.

    `function` gets distinct sentences: of all `documents` if it `is_expensive`, which takes a
    shuffle, and otherwise of one batch.
    """

    def split_batch(batch: pa.RecordBatch) -> Columns:
        sentences = split_sentences(batch["clean_text"])
        return {
            "doc_id": batch["doc_id"].take(sentences.document),
            "start": sentences.start.astype(np.int32),
            "end": sentences.end.astype(np.int32),
            "sentence": pa.array(sentences.texts, pa.string()),
        }

    def apply_function(rows: Columns) -> Columns:
        encoded = rows["sentence"].dictionary_encode()
        results = function(encoded.dictionary)
        return rows | {name: pa.array(results[name]).take(encoded.indices) for name in results}

    def apply_to_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
        if parts := list(batches):
            rows = pa.concat_batches(parts).sort_by("sentence")  # for repeatable model batches
            yield apply_function(dict(zip(rows.column_names, rows.columns, strict=True)))

    texts, result_ddl = documents.select("doc_id", "clean_text"), f"{_SPAN_DDL}, {ddl}"
    if not is_expensive:
        return map_batches(texts, lambda batch: apply_function(split_batch(batch)), result_ddl)
    task_count = _TASKS_PER_CORE * documents.sparkSession.sparkContext.defaultParallelism
    sentences = map_batches(texts, split_batch, f"{_SPAN_DDL}, sentence string")
    return map_partitions(
        sentences.repartition(task_count, "sentence"), apply_to_partition, result_ddl
    )
