"""Staging of rows as Parquet files, and their publication to Delta through Spark."""

import io
import uuid
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import RDD
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from cbtext_spark.errors import UserError
from cbtext_spark.io.filesystem import is_remote, to_spark_uri
from cbtext_spark.spark.arrow import Columns
from cbtext_spark.spark.batches import to_frame, to_table
from cbtext_spark.spark.parquet import write_parquet
from cbtext_spark.spark.session import apply_temporary_conf
from cbtext_spark.warehouse.manifest import PendingWrite
from cbtext_spark.warehouse.schema import MADE_BY, Table
from cbtext_spark.warehouse.spark_reader import read_parquet_files
from cbtext_spark.warehouse.storage import PENDING_DIRECTORY, Rows, Storage

# Delta's defaults of a week and a month would limit `compact --keep-hours`.
RETENTION_PROPERTIES = {
    "delta.deletedFileRetentionDuration": "interval 36500 days",
    "delta.logRetentionDuration": "interval 36500 days",
}
BASIC_WRITER_VERSION = 2  # of a table to which no tool has added a feature


class SparkWriter:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def stage_rows(self, table: Table, rows: Rows, made_by: str | None) -> tuple[list[str], int]:
        directory = f"{PENDING_DIRECTORY}/{uuid.uuid4().hex}"
        if isinstance(rows, pd.DataFrame):
            rows = rows.assign(made_by=made_by) if made_by else rows
            return self._stage_pandas_rows(table, rows, directory), len(rows)
        if not isinstance(rows, RDD):
            frame = rows.withColumn(MADE_BY.name, F.lit(made_by)) if made_by else rows
            return self._stage_frame(table, frame, directory)
        tables = rows.map(partial(_to_stored_rows, table, made_by))
        if is_remote(self._storage.root):
            frame = to_frame(self._storage.get_session(), tables, table.arrow_schema)
            return self._stage_frame(table, frame, directory)
        row_counts = write_parquet(tables, f"{self._storage.root}/{directory}")
        return [f"{directory}/{name}" for name in row_counts], sum(row_counts.values())

    def prepare_publication(self, table: Table, pending: PendingWrite) -> None:
        if self._storage.get_version(table) is None:
            return
        spark = self._storage.get_session()
        name = self._storage.get_sql_name(table)
        try:
            properties = dict(spark.sql(f"SHOW TBLPROPERTIES {name}").collect())
            has_features = int(properties["delta.minWriterVersion"]) > BASIC_WRITER_VERSION
            if has_features or RETENTION_PROPERTIES.keys() - properties.keys():
                # This commit also proves that Spark supports the table's writer features.
                values = ", ".join(f"'{k}' = '{v}'" for k, v in RETENTION_PROPERTIES.items())
                spark.sql(f"ALTER TABLE {name} SET TBLPROPERTIES ({values})")
        except PySparkException as error:
            if "DELTA_" not in str(error):  # an outage, which a retry may pass
                raise
            cause = str(error).splitlines()[0]
            raise UserError(f"Spark cannot write the table {table.name}: {cause}") from None
        if pending.overwrite and properties.get("delta.appendOnly", "").lower() == "true":
            raise UserError(
                f"The table {table.name} is append-only, and this command replaces its rows. In "
                f"Spark SQL, run: ALTER TABLE {name} UNSET TBLPROPERTIES ('delta.appendOnly')"
            )
        self._check_constraints(table, pending, properties)

    def publish_write(self, table: Table, pending: PendingWrite, transaction_id: str) -> None:
        defaults = {
            key.replace("delta.", "spark.databricks.delta.properties.defaults."): value
            for key, value in RETENTION_PROPERTIES.items()
        }
        writer = self._read_staged_rows(table, pending).write.format("delta")
        writer = writer.options(mergeSchema=True, txnAppId=transaction_id, txnVersion=0)
        mode = "overwrite" if pending.overwrite else "append"
        with apply_temporary_conf(self._storage.get_session(), defaults):
            writer.save(self._storage.get_table_uri(table), mode=mode)

    def _check_constraints(
        self, table: Table, pending: PendingWrite, properties: dict[str, str]
    ) -> None:
        """Raise `UserError` if a staged row fails a CHECK constraint that another tool added."""
        for key, condition in properties.items():
            if not key.startswith("delta.constraints."):
                continue
            rows = self._read_staged_rows(table, pending)
            if not rows.where(f"({condition}) IS NOT TRUE").isEmpty():
                raise UserError(
                    f"New rows of the table {table.name} fail its constraint {condition}. "
                    "Correct the input, or drop the constraint."
                )

    def _read_staged_rows(self, table: Table, pending: PendingWrite) -> DataFrame:
        root = self._storage.root
        uris = []
        for path in pending.files:
            # An interrupted `LocalWriter` may have moved the file into the table's directory.
            is_moved = not is_remote(root) and not Path(root, path).exists()
            uris.append(f"{root}/{table.name}/{Path(path).name}" if is_moved else f"{root}/{path}")
        return _cast_columns(table, read_parquet_files(self._storage.get_session(), table, uris))

    def _stage_pandas_rows(self, table: Table, rows: pd.DataFrame, directory: str) -> list[str]:
        if rows.empty:
            return []
        columns = [_convert_column(rows[field.name], field.type) for field in table.arrow_schema]
        file = io.BytesIO()
        pq.write_table(pa.table(columns, schema=table.arrow_schema), file)
        path = f"{directory}/part-00000-{uuid.uuid4()}.snappy.parquet"
        self._storage.filesystem.write_bytes(f"{self._storage.root}/{path}", file.getvalue())
        return [path]

    def _stage_frame(self, table: Table, frame: DataFrame, directory: str) -> tuple[list[str], int]:
        uri = f"{self._storage.root}/{directory}"
        _cast_columns(table, frame).write.parquet(to_spark_uri(uri), compression="snappy")
        names = sorted(self._storage.filesystem.list_directory(uri))
        names = [name for name in names if name.startswith("part-")]
        uris = [f"{uri}/{name}" for name in names]
        if is_remote(uri):
            row_count = read_parquet_files(frame.sparkSession, table, uris).count()
        else:
            row_count = sum(pq.read_metadata(path).num_rows for path in uris)
        return [f"{directory}/{name}" for name in names], row_count


def _to_stored_rows(table: Table, made_by: str | None, part: Columns) -> pa.Table:
    if made_by is None:
        return to_table(part, table.arrow_schema)
    rows = to_table(part, table.select_schema(table.names))
    return rows.append_column(table.arrow_schema.field(-1), pa.repeat(made_by, len(rows)))


def _cast_columns(table: Table, frame: DataFrame) -> DataFrame:
    return frame.select(
        [
            F.col(name).cast(sql_type).alias(name, metadata={"comment": comment})
            for name, sql_type, comment in table.stored_columns
        ]
    )


def _convert_column(values: pd.Series, data_type: pa.DataType) -> pa.Array:
    """Return `values` as an Arrow array of `data_type`, with null for NaN."""
    if values.isna().all():
        return pa.nulls(len(values), data_type)
    return pa.array(values, data_type, from_pandas=True)
