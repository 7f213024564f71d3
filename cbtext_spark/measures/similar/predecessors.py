"""Similarity to each document's predecessor."""

import numpy as np
import pyarrow as pa
import scipy
from pyspark import RDD
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from cbtext_spark.spark.arrow import Columns
from cbtext_spark.spark.batches import to_batches
from cbtext_spark.text.chunks import split_chunks


def add_previous_doc_id(documents: DataFrame) -> DataFrame:
    window = Window.partitionBy("bank", "kind").orderBy("date", "doc_id")
    return documents.withColumn("previous_doc_id", F.lag("doc_id").over(window))


def compare_with_previous(pairs: DataFrame, tokens: DataFrame) -> RDD[Columns]:
    """Return the rows of `document_similarity` for `pairs` of `doc_id` and `previous_doc_id`."""

    def compare_batches(batch: pa.RecordBatch) -> Columns:
        chunks = split_chunks(
            pa.concat_arrays([batch["terms"], batch["previous_terms"].fill_null("")])
        )
        rows = chunks.drop_empty_strings()
        shape = 2 * len(batch), max(len(chunks.distinct), 1)
        counts = scipy.sparse.csr_matrix(
            (np.ones(len(rows.values)), (rows.get_row_indices(), rows.values)), shape
        )
        current = counts[: len(batch)]
        previous = counts[len(batch) :]
        products = current.multiply(previous).tocsr()
        norms = np.sqrt(np.ravel(counts.power(2).sum(axis=1))).reshape(2, -1).prod(axis=0)
        union_sizes = (current + previous).getnnz(axis=1)
        return {
            "doc_id": batch["doc_id"],
            "previous_doc_id": batch["previous_doc_id"],
            "cosine": pa.array(
                np.ravel(products.sum(axis=1)) / np.maximum(norms, 1), mask=norms == 0
            ),
            "jaccard": pa.array(
                products.getnnz(axis=1) / np.maximum(union_sizes, 1), mask=norms == 0
            ),
        }

    texts = tokens.select("doc_id", F.concat_ws(" ", "tokens").alias("terms"))
    joined = (
        pairs.select("doc_id", "previous_doc_id")
        .join(texts, "doc_id", "inner")
        .join(texts.toDF("previous_doc_id", "previous_terms"), "previous_doc_id", "left")
    )
    return to_batches(joined).map(compare_batches)
