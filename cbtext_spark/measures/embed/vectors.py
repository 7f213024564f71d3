"""Computation of document and term vectors in Spark."""

from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark import RDD
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from cbtext_spark.measures.embed import embeddings
from cbtext_spark.measures.pretrained.onnx_model import OnnxModel
from cbtext_spark.measures.pretrained.sentence_inference import map_sentences
from cbtext_spark.spark.arrow import Columns, build_list_array
from cbtext_spark.spark.batches import Batches, hash_doc_ids, shuffle_rows, to_batches
from cbtext_spark.text.sentences import split_sentences


def _to_list_array(matrix: NDArray) -> pa.ListArray:
    return build_list_array(matrix.ravel(), np.arange(len(matrix) + 1) * matrix.shape[1])


def train_vectors(tokens: DataFrame, method: str, **options: Any) -> RDD[tuple[pa.Table, ...]]:
    """Return one pair of document and word vectors, or none if too few terms are frequent.

    One task trains from a local file: every word updates one matrix, and sharding it loses accuracy.
    """

    def train_partition(batches: Iterable[pa.RecordBatch]) -> list[tuple[pa.Table, pa.Table]]:
        doc_ids = []
        with TemporaryDirectory(prefix="cbtext-") as directory:
            path = Path(directory, "terms.txt")
            with path.open("w", encoding="utf-8") as file:
                for batch in batches:
                    doc_ids += batch["doc_id"].to_pylist()
                    file.writelines(f"{line}\n" for line in batch["line"].to_pylist())
            embedding = embeddings.train_embedding(method, path, **options)
        if embedding is None:
            return []
        documents = pa.table({"doc_id": doc_ids, "vector": _to_list_array(embedding.documents)})
        words = pa.table({"term": embedding.terms, "count": embedding.counts})
        return [(documents, words.append_column("vector", _to_list_array(embedding.words)))]

    lines = tokens.select("doc_id", F.concat_ws(" ", "tokens").alias("line"))
    batches = to_batches(lines.repartition(1).sortWithinPartitions("doc_id"))
    return batches.mapPartitions(train_partition)


def list_frequent_terms(tokens: DataFrame, min_count: int) -> list[str]:
    counts = tokens.select(F.explode("tokens").alias("term")).groupBy("term").count()
    frequent = counts.where(F.col("count") >= min_count).orderBy(F.desc("count"), "term")
    return [row.term for row in frequent.head(embeddings.MAX_TERMS)]


def embed_query(model: OnnxModel, text: str) -> NDArray[np.float32]:
    sentences = split_sentences(pa.array([" ".join(text.split())])).texts
    return model.embed_sentences(sentences, is_query=True).sum(axis=0)


def embed_documents(documents: Batches, load_model: Callable[[], OnnxModel]) -> RDD[pa.Table]:
    def embed_sentences(sentences: pa.StringArray) -> Columns:
        return {"vector": _to_list_array(load_model().embed_sentences(sentences.to_pylist()))}

    def sum_vectors(rows: pa.Table) -> pa.Table:
        rows = rows.sort_by([("doc_id", "ascending"), ("start", "ascending")])
        doc_ids, starts = np.unique(rows["doc_id"].to_numpy(), return_index=True)
        vectors = rows["vector"].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)
        totals = embeddings.normalize_vectors(np.add.reduceat(vectors, starts, dtype=np.float64))
        return pa.table({"doc_id": doc_ids, "vector": _to_list_array(totals)})

    return shuffle_rows(map_sentences(documents, embed_sentences), hash_doc_ids).map(sum_vectors)
