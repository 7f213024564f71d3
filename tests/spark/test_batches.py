import datetime as dt
from collections import Counter

import numpy as np
import pyarrow as pa

from cbtext_spark.spark.batches import sum_by_key, to_batches, to_frame
from cbtext_spark.spark.parquet import scan_parquet, write_parquet
from cbtext_spark.spark.shared_arrays import SharedArrays

ROWS = pa.table(
    {
        "doc_id": ["a", "b", "c"],
        "day": [dt.date(2020, 1, 2), None, None],
        "tokens": [["é"], [], None],
    }
)


def test_rows_survive_a_dataframe_and_parquet_files(spark, tmp_path):
    frame = to_frame(spark, spark.sparkContext.parallelize([ROWS[:1], ROWS[1:]], 3), ROWS.schema)
    assert [row.asDict() for row in frame.collect()] == ROWS.to_pylist()
    row_counts = write_parquet(to_batches(frame, 1).map(pa.table), str(tmp_path))
    assert sorted(row_counts.values()) == [1, 2]
    paths = [str(tmp_path / name) for name in row_counts]
    schema = ROWS.schema.append(pa.field("new", "int32"))
    [batch] = scan_parquet(spark.sparkContext, paths, schema, ["b"]).collect()
    assert batch.to_pylist() == [{"doc_id": "b", "day": None, "tokens": [], "new": None}]


def test_sums_by_key_equal_a_counter(spark):
    keys = np.random.default_rng(0).integers(50, size=(7, 100))
    parts = spark.sparkContext.parallelize([pa.table({"key": k, "n": [1] * 100}) for k in keys], 3)
    sums = pa.concat_tables(
        sum_by_key(parts, ["key"], lambda rows: rows["key"].to_numpy()).collect()
    )
    assert sorted(tuple(row.values()) for row in sums.to_pylist()) == sorted(
        Counter(keys.flat).items()
    )


def test_workers_map_one_file(spark):
    shared = SharedArrays(spark.sparkContext, [np.arange(1000)])

    def describe_array(_):
        [array] = shared.load_arrays()
        return int(array.sum()), array.base.filename

    [(total, path)] = set(spark.sparkContext.parallelize(range(4), 4).map(describe_array).collect())
    assert total == 499_500
    assert path.exists()
    shared.release_memory()
    assert not path.exists()


def test_a_batch_of_many_fragments_arrives_whole(spark):
    texts = pa.table({"text": ["é" * 50_000 * n for n in range(5)]})
    frame = to_frame(spark, spark.sparkContext.parallelize([texts, texts], 1), texts.schema)
    assert [row.text for row in frame.collect()] == texts["text"].to_pylist() * 2
