"""Both table stores, each against the reader that the other one uses."""

import numpy as np
import pandas as pd
import pytest
from deltalake import DeltaTable

from cbtext_spark.io.filesystem import LocalFileSystem
from cbtext_spark.pipeline import TABLES
from cbtext_spark.spark import session
from cbtext_spark.spark.session import apply_working_conf
from cbtext_spark.warehouse.local_store import LocalTableStore
from cbtext_spark.warehouse.manifest import PendingWrite
from cbtext_spark.warehouse.schema import define_table
from cbtext_spark.warehouse.spark_store import SparkTableStore
from cbtext_spark.warehouse.warehouse import open_warehouse

COLUMNS = [("name", "string", "A name."), ("score", "double", "A score.")]
OLD_TABLE, TABLE = (
    define_table("t", "", "name", COLUMNS[0]),
    define_table("t", "", "name", *COLUMNS),
)


@pytest.mark.parametrize(
    "store_type, directory", [(LocalTableStore, "a [b] 100%"), (SparkTableStore, "a b")]
)
def test_publication_is_idempotent_and_adds_columns(spark, tmp_path, store_type, directory):
    store = store_type(str(tmp_path / directory), LocalFileSystem(), lambda: spark)

    def stage_rows(table, rows):
        return PendingWrite(overwrite=False, files=store.stage_rows(table, rows, "id")[0])

    with apply_working_conf(spark):
        store.publish(
            OLD_TABLE,
            stage_rows(OLD_TABLE, spark.createDataFrame([("a",)], "name string")),
            "first",
        )
        parts = [
            pd.DataFrame({"name": [name], "score": [score]})
            for name, score in (("b", 0.5), ("c", np.nan))
        ]
        pending = stage_rows(TABLE, pd.concat(parts))
        expected = [("a", None, "id"), ("b", 0.5, "id"), ("c", None, "id")]
        assert sorted(map(tuple, store.read(TABLE, pending).collect())) == expected
        for _ in range(2):
            store.publish(TABLE, pending, "second")
        delta = DeltaTable((tmp_path / directory / "t").as_uri())
        delta.create_checkpoint()
        assert sorted(map(tuple, store.read_delta(TABLE).collect())) == expected
        assert (
            delta.metadata().configuration["delta.deletedFileRetentionDuration"]
            == "interval 36500 days"
        )
        version = store.get_version(TABLE)
        delta.optimize.compact()
        assert store.get_version(TABLE) > version and not store.has_data_changes(TABLE, version)
        store.publish(TABLE, PendingWrite(overwrite=True, files=[]), "third")
        assert store.has_data_changes(TABLE, version)


def test_a_platforms_session_reads_a_table_through_delta(demo_warehouse, monkeypatch):
    monkeypatch.setattr(session, "_DAEMON_MODULE", "another")
    with open_warehouse(demo_warehouse, TABLES.values()) as warehouse:
        rows = warehouse.read(TABLES["documents"])
        assert "TahoeLogFileIndex" in rows._jdf.queryExecution().executedPlan().toString()
        assert rows.count() == 432
