"""Both table stores, each against the reader that the other one uses."""

import numpy as np
import pandas as pd
import pytest
from deltalake import DeltaTable

from cbtext_spark.io.filesystem import LocalFileSystem
from cbtext_spark.pipeline import TABLES
from cbtext_spark.spark import session
from cbtext_spark.spark.session import apply_working_conf
from cbtext_spark.warehouse.arrow_reader import ArrowReader
from cbtext_spark.warehouse.local_writer import LocalWriter
from cbtext_spark.warehouse.manifest import PendingWrite
from cbtext_spark.warehouse.opening import open_warehouse
from cbtext_spark.warehouse.schema import define_table
from cbtext_spark.warehouse.spark_reader import SparkReader, read_delta_table
from cbtext_spark.warehouse.spark_writer import SparkWriter
from cbtext_spark.warehouse.storage import Storage
from cbtext_spark.warehouse.warehouse import Warehouse

COLUMNS = [("name", "string", "A name."), ("score", "double", "A score.")]
OLD_TABLE = define_table("t", "", "name", COLUMNS[0])
TABLE = define_table("t", "", "name", *COLUMNS)


@pytest.mark.parametrize(("is_local", "directory"), [(True, "a [b] 100%"), (False, "a b")])
def test_publication_is_idempotent_and_adds_columns(spark, tmp_path, is_local, directory):
    storage = Storage(str(tmp_path / directory), LocalFileSystem(), lambda: spark)
    reader = SparkReader(storage)
    writer = SparkWriter(storage)
    if is_local:
        reader = ArrowReader(storage, reader)
        writer = LocalWriter(storage, writer)
    warehouse = Warehouse(storage, reader, writer, [TABLE])

    with apply_working_conf(spark):
        warehouse.append_rows(OLD_TABLE, spark.createDataFrame([("a",)], "name string"), "id")
        writer.publish_write(OLD_TABLE, warehouse.manifest.pending_writes.pop("t"), "first")
        warehouse.append_rows(
            TABLE, pd.DataFrame({"name": ["b", "c"], "score": [0.5, np.nan]}), "id"
        )
        expected = [("a", None, "id"), ("b", 0.5, "id"), ("c", None, "id")]
        assert sorted(map(tuple, warehouse.read_frame(TABLE).collect())) == expected
        for _ in range(2):
            writer.publish_write(TABLE, warehouse.manifest.pending_writes["t"], "second")
        delta = DeltaTable((tmp_path / directory / "t").as_uri())
        delta.create_checkpoint()
        assert sorted(map(tuple, read_delta_table(storage, TABLE, None).collect())) == expected
        retention = delta.metadata().configuration["delta.deletedFileRetentionDuration"]
        assert retention == "interval 36500 days"
        warehouse.accept_version(TABLE)
        delta.optimize.compact()
        assert warehouse.get_version(TABLE) > warehouse.manifest.table_versions["t"]
        assert not warehouse.is_modified(TABLE)
        writer.publish_write(TABLE, PendingWrite(overwrite=True, files=[]), "third")
        assert warehouse.is_modified(TABLE)


def test_a_platforms_session_reads_a_table_through_delta(demo_warehouse, monkeypatch):
    monkeypatch.setattr(session, "_DAEMON_MODULE", "another")
    with open_warehouse(demo_warehouse, TABLES.values()) as warehouse:
        rows = warehouse.read_frame(TABLES["documents"])
        assert "TahoeLogFileIndex" in rows._jdf.queryExecution().executedPlan().toString()
        assert rows.count() == 432
