"""The document-term matrix, by MLlib's CountVectorizer and IDF."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import BaseModel
from pyspark import RDD
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from cbtext_spark.dtm.tables import DTM
from cbtext_spark.runner.context import DocumentBatch
from cbtext_spark.spark.arrow import Columns, build_list_array, flatten_lists, split_by_value
from cbtext_spark.spark.batches import Batches, to_batches, to_frame
from cbtext_spark.spark.jvm import create_count_vectorizer
from cbtext_spark.text.chunks import to_bool_array
from cbtext_spark.text.ragged import Ragged

_SCOPED_TOKENS = pa.schema(
    {"scope": pa.string(), "doc_id": pa.string(), "tokens": pa.list_(pa.string())}
)


class MatrixStatistics(BaseModel):
    training: int  # documents that are not held out and have a term
    entries: int  # nonzero counts in those documents
    known_words: float  # the share of all tokens that are in the vocabulary


def _list_all_terms(vocabulary: pd.DataFrame) -> pd.Index:
    """Return the union of all scopes' terms, so that one vectorizer serves every scope."""
    return pd.Index(vocabulary["term"].unique())


def vectorize_tokens(
    spark: SparkSession, scoped_tokens: Batches, vocabulary: pd.DataFrame
) -> DataFrame:
    """Return `scope`, `doc_id`, `length` and the count `vector` of each document."""
    model = create_count_vectorizer(spark, _list_all_terms(vocabulary))
    tokens = to_frame(spark, scoped_tokens, _SCOPED_TOKENS)
    vectors = model.setInputCol("tokens").setOutputCol("vector").transform(tokens)
    return vectors.select("scope", "doc_id", F.size("tokens").alias("length"), "vector")


def add_idf(vectors: DataFrame, vocabulary: pd.DataFrame) -> pd.DataFrame:
    from pyspark.ml.feature import IDF

    terms = _list_all_terms(vocabulary)
    parts = []
    for scope, rows in vocabulary.groupby("scope"):
        model = IDF(inputCol="vector", outputCol="unused").fit(
            vectors.where(F.col("scope") == scope)
        )
        parts.append(rows.assign(idf=model.idf.toArray()[terms.get_indexer(rows["term"])]))
    return pd.concat(parts)


def hash_documents(doc_ids: pa.StringArray, start: int = 0) -> NDArray[np.float64]:
    """Return a uniform number in [0, 1) for each document, from 8 digits of its hashed id."""
    digits = pc.replace_substring_regex(
        pc.utf8_slice_codeunits(doc_ids, start, start + 8), "[^0-9a-f].*", ""
    )
    return np.array([int(f"0{text}", 16) / 16**8 for text in digits.to_pylist()])


def build_dtm_rows(
    vectors: DataFrame, vocabulary: pd.DataFrame, held_out_share: float, added_ids: Collection[str]
) -> RDD[Columns]:
    """Return the rows of `dtm` for `vectors`. `added_ids` are held out, besides the share."""
    terms = _list_all_terms(vocabulary)
    added = pa.array(list(added_ids), pa.string())
    scopes = {
        scope: (pd.Index(rows["term"]).get_indexer(terms).astype(np.int32), rows["idf"].to_numpy())
        for scope, rows in vocabulary.groupby("scope")
    }

    def map_term_ids(batches: Iterable[pa.RecordBatch]) -> Iterator[Columns]:
        for scope, batch in split_by_value(batches, "scope"):
            scope_term_ids, idf = scopes[scope]
            indices, offsets = flatten_lists(batch["indices"])
            ids = scope_term_ids[indices]
            kept = Ragged(np.arange(len(ids)), offsets).filter_values(ids >= 0)
            order = kept.values[
                np.argsort(kept.get_row_indices() << 32 | ids[kept.values], kind="stable")
            ]
            ids = ids[order]
            counts = flatten_lists(batch["values"])[0][order]
            arrays = {
                "term_ids": ids,
                "counts": counts.astype(np.int32),
                "tfidf": counts * idf[ids],
            }
            is_added = to_bool_array(pc.is_in(batch["doc_id"], added))
            yield {
                "held_out": is_added | (hash_documents(batch["doc_id"]) < held_out_share),
                **{name: batch[name] for name in ("scope", "doc_id", "length")},
                **{name: build_list_array(array, kept.offsets) for name, array in arrays.items()},
            }

    sparse = F.unwrap_udt("vector")
    parts = [sparse[part].alias(part) for part in ("indices", "values")]
    rows = vectors.select("scope", "doc_id", "length", *parts).where(F.col("scope").isin(*scopes))
    return to_batches(rows).mapPartitions(map_term_ids)


def count_known_terms(tokens: pa.ListArray, terms: list[str]) -> Columns:
    """Return `term_ids` and `counts` as CountVectorizer does, for a few texts and with no JVM."""
    ids = pc.index_in(tokens.flatten(), pa.array(terms, pa.string()))
    documents = pc.list_parent_indices(tokens).filter(ids.is_valid()).to_numpy()
    keys, counts = np.unique(documents << 32 | ids.drop_null().to_numpy(), return_counts=True)
    offsets = np.searchsorted(keys >> 32, np.arange(len(tokens) + 1))
    arrays = {"term_ids": keys & 0xFFFFFFFF, "counts": counts}
    return {name: build_list_array(values, offsets) for name, values in arrays.items()}


def measure_scopes(batch: DocumentBatch) -> dict[str, MatrixStatistics]:
    """Return the statistics of each scope's rows of `dtm` in `batch`."""

    def measure_rows(rows: pa.RecordBatch) -> pd.DataFrame:
        counts = Ragged(*flatten_lists(rows["counts"]))
        entries = counts.lengths * ~to_bool_array(rows["held_out"])
        columns = {"training": entries > 0, "entries": entries, "length": rows["length"]}
        frame = pd.DataFrame(columns | {"known": counts.sum_rows(counts.values)})
        return frame.groupby(rows["scope"].to_pandas()).sum()

    columns = ["scope", "held_out", "length", "counts"]
    if not (parts := list(batch.warehouse.map_batches(DTM, columns, batch.doc_ids, measure_rows))):
        return {}
    return {
        scope: MatrixStatistics(**row, known_words=row["known"] / max(row["length"], 1))
        for scope, row in pd.concat(parts).groupby(level=0).sum().to_dict("index").items()
    }
