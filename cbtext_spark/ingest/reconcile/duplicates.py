"""Search for near-duplicates in Spark: within one bank and a few days, by shared shingles."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark import RDD

from cbtext_spark.ingest.parse.minhash import MAX_DAYS_APART, compute_sketch, find_near_duplicates
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.runner.context import DocumentBatch
from cbtext_spark.spark.batches import shuffle_rows

_KEYS = ["doc_id", "bank", "date", "kind"]
_BLOCK_DAYS = 90  # each bank's documents are searched in blocks, so a large bank is many tasks


def select_sketches(parsed: pa.RecordBatch) -> pa.Table:
    """Return the keys, `sketch` and `length` of the accepted rows in `parsed`."""
    rows = parsed.select([*_KEYS, "sketch", "length"]).filter(parsed["cause"].is_null())
    return pa.table(rows.columns, rows.column_names)


def sketch_documents(documents: DocumentBatch) -> RDD[pa.Table]:
    """Return the columns of `select_sketches` for stored `documents`."""

    def sketch_batch(batch: pa.RecordBatch) -> pa.Table:
        texts = batch["clean_text"].to_pylist()
        sketches = pa.array([compute_sketch(text).tobytes() for text in texts], pa.binary())
        lengths = pa.array(map(len, texts), pa.int64())
        return pa.table(
            {name: batch[name] for name in _KEYS} | {"sketch": sketches, "length": lengths}
        )

    return documents.scan_table(DOCUMENTS, *_KEYS, "clean_text").map(sketch_batch)


def find_duplicate_pairs(sketches: RDD[pa.Table], include_stubs: bool = False) -> pd.DataFrame:
    """Return the `first` and `second` doc_id of each near-duplicate pair in `sketches`.

    With `include_stubs`, a text matches one of the same kind that contains it, at any length.
    """

    def search_partition(table: pa.Table) -> Iterator[tuple[str, str]]:
        rows = table.to_pandas().drop_duplicates(["block", "doc_id", "kind"])
        for _, block in rows.sort_values("doc_id").groupby(["bank", "block"]):
            doc_ids = block["doc_id"].tolist()
            pairs = find_near_duplicates(
                [np.frombuffer(blob, np.uint64) for blob in block["sketch"]],
                block["day"].to_numpy(),
                block["length"].to_numpy(),
                block["kind"].tolist(),
                include_stubs,
            )
            yield from ((doc_ids[first], doc_ids[second]) for first, second in pairs)

    blocks = shuffle_rows(sketches.map(_assign_blocks), _hash_blocks)
    pairs = sorted(set(blocks.flatMap(search_partition).collect()))
    return pd.DataFrame(pairs, columns=["first", "second"], dtype="str")


def _assign_blocks(rows: pa.Table) -> pa.Table:
    """Add `day` and `block`. A document in the first days of a block is in the one before too."""
    days = pc.cast(rows["date"], pa.int32()).to_numpy().astype(np.int64)
    indices = np.r_[np.arange(len(rows)), np.flatnonzero(days % _BLOCK_DAYS < MAX_DAYS_APART)]
    blocks = days[indices] // _BLOCK_DAYS - (np.arange(len(indices)) >= len(rows))
    return rows.take(indices).append_column("day", [days[indices]]).append_column("block", [blocks])


def _hash_blocks(rows: pa.Table) -> NDArray[np.uint64]:
    return pd.util.hash_pandas_object(rows.select(["bank", "block"]).to_pandas(), False).to_numpy()
