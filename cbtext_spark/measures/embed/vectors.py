"""Computation of document and term vectors in Spark."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from cbtext_spark.measures.embed import embeddings
from cbtext_spark.measures.pretrained.onnx_model import OnnxModel
from cbtext_spark.measures.pretrained.sentence_inference import map_sentences
from cbtext_spark.spark.arrow import Columns, build_list_array, map_partitions, split_by_value
from cbtext_spark.text.sentences import split_sentences


def _to_list_array(matrix: NDArray) -> pa.ListArray:
    return build_list_array(matrix.ravel(), np.arange(len(matrix) + 1) * matrix.shape[1])


def train_vectors(tokens: DataFrame, method: str, **options: Any) -> DataFrame:
    """Return `vector` with either `doc_id`, or `term` and `count`.

    One task trains from a local file: every word updates one matrix, and sharding it loses
    accuracy.
    """

    def train_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
        doc_ids = []
        with TemporaryDirectory(prefix="cbtext-") as temporary_directory:
            with (path := Path(temporary_directory, "terms.txt")).open(
                "w", encoding="utf-8"
            ) as file:
                for batch in batches:
                    doc_ids += batch["doc_id"].to_pylist()
                    file.writelines(f"{line}\n" for line in batch["line"].to_pylist())
            embedding = embeddings.train_embedding(method, path, **options)
        if embedding:
            for keys, vectors in (
                ({"doc_id": doc_ids}, embedding.documents),
                ({"term": embedding.terms, "count": embedding.counts}, embedding.words),
            ):
                nulls = dict.fromkeys(["doc_id", "term", "count"], pa.nulls(len(vectors)))
                yield nulls | keys | {"vector": _to_list_array(vectors)}

    lines = tokens.select("doc_id", F.concat_ws(" ", "tokens").alias("line"))
    ddl = "doc_id string, term string, count bigint, vector array<float>"
    return map_partitions(lines.repartition(1).sortWithinPartitions("doc_id"), train_partition, ddl)


def list_frequent_terms(tokens: DataFrame, min_count: int) -> list[str]:
    counts = tokens.select(F.explode("tokens").alias("term")).groupBy("term").count()
    frequent = counts.where(F.col("count") >= min_count).orderBy(F.desc("count"), "term")
    return [row.term for row in frequent.head(embeddings.MAX_TERMS)]


def embed_query(model: OnnxModel, text: str) -> NDArray[np.float32]:
    sentences = split_sentences(pa.array([" ".join(text.split())])).texts
    return model.embed_sentences(sentences, is_query=True).sum(axis=0)


def embed_documents(documents: DataFrame, load_model: Callable[[], OnnxModel]) -> DataFrame:
    def embed_sentences(sentences: pa.StringArray) -> Columns:
        return {"vector": _to_list_array(load_model().embed_sentences(sentences.to_pylist()))}

    def sum_vectors(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
        totals: dict[str, NDArray] = {}
        for doc_id, rows in split_by_value(batches, "doc_id"):
            vectors = rows["vector"].flatten().to_numpy().reshape(len(rows), -1)
            totals[doc_id] = totals.get(doc_id, 0) + vectors.sum(axis=0, dtype=np.float64)
        if totals:
            vectors = embeddings.normalize_vectors(np.array(list(totals.values())))
            yield {"doc_id": list(totals), "vector": _to_list_array(vectors)}

    sentences = map_sentences(documents, embed_sentences, "vector array<float>")
    by_document = sentences.repartition("doc_id").sortWithinPartitions("doc_id", "start")
    return map_partitions(by_document, sum_vectors, "doc_id string, vector array<float>")
