import datetime as dt
from itertools import combinations

import pyarrow as pa

from cbtext_spark.ingest.parse.minhash import MAX_DAYS_APART, compute_sketch
from cbtext_spark.ingest.reconcile.duplicates import find_duplicate_pairs


def test_blocks_of_days_lose_no_pair(spark):
    text = " ".join(f"w{n}" for n in range(400))
    days = range(200)
    rows = pa.Table.from_pylist(
        [
            {"doc_id": f"{day:03}", "bank": "A", "date": dt.date(2020, 1, 1) + dt.timedelta(day)}
            | {"kind": "speech", "sketch": compute_sketch(text).tobytes(), "length": len(text)}
            for day in days
        ]
    )
    pairs = find_duplicate_pairs(spark.sparkContext.parallelize([rows[:70], rows[70:]], 2))
    expected = [(a, b) for a, b in combinations(days, 2) if b - a <= MAX_DAYS_APART]
    assert list(map(tuple, pairs.astype(int).to_numpy())) == expected
