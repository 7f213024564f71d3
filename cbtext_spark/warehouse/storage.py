"""The location of a warehouse's tables, and the protocols that read and write them."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import pandas as pd
import pyarrow as pa
from pyspark import RDD
from pyspark.sql import DataFrame, SparkSession

from cbtext_spark.io.filesystem import FileSystem, to_spark_uri
from cbtext_spark.spark.arrow import Columns
from cbtext_spark.spark.batches import Batches
from cbtext_spark.warehouse.manifest import PendingWrite
from cbtext_spark.warehouse.schema import Table

PENDING_DIRECTORY = "_pending"

type Rows = DataFrame | pd.DataFrame | RDD[Columns]
type DocIds = Collection[str] | None  # None selects all documents


@dataclass(frozen=True)
class Storage:
    """The directory `root`, on `filesystem`. `get_session` starts Spark on its first call."""

    root: str
    filesystem: FileSystem
    get_session: Callable[[], SparkSession]

    def get_table_uri(self, table: Table) -> str:
        return to_spark_uri(f"{self.root}/{table.name}")

    def get_sql_name(self, table: Table) -> str:
        escaped_uri = self.get_table_uri(table).replace("`", "``")
        return f"delta.`{escaped_uri}`"

    def get_version(self, table: Table) -> int | None:
        """Return the latest Delta version of `table`, or None if it does not exist."""
        names = self.filesystem.list_directory(f"{self.root}/{table.name}/_delta_log")
        versions = (int(name[:20]) for name in names if re.fullmatch(r"\d{20}\.json", name))
        return max(versions, default=None)


class TableView(NamedTuple):
    """The rows of `table` at a Delta `version`, if there is one, and those of `staged_uris`."""

    table: Table
    version: int | None
    staged_uris: Sequence[str] = ()


class TableReader(Protocol):
    def read_frame(self, view: TableView, doc_ids: DocIds) -> DataFrame:
        """Return the rows of `doc_ids` as a Spark DataFrame."""

    def scan_batches(self, view: TableView, columns: Sequence[str], doc_ids: DocIds) -> Batches:
        """Return `columns` of those rows as Arrow batches on the executors."""

    def map_batches[T](
        self,
        view: TableView,
        columns: Sequence[str],
        doc_ids: DocIds,
        function: Callable[[pa.RecordBatch], T],
    ) -> Iterator[T]:
        """Yield the result of `function` for each batch, on the driver."""

    def list_operations(self, table: Table, limit: int) -> list[str]:
        """Return the operation names of the last `limit` Delta commits."""


class TableWriter(Protocol):
    def stage_rows(self, table: Table, rows: Any, made_by: str | None) -> tuple[list[str], int]:
        """Write `rows` as uncommitted files, and return their relative paths and the row count.

        If `made_by` is None, the rows keep their `made_by` column.
        """

    def prepare_publication(self, table: Table, pending: PendingWrite) -> None:
        """Raise `UserError` if `table` would refuse `pending`."""

    def publish_write(self, table: Table, pending: PendingWrite, transaction_id: str) -> None:
        """Apply `pending` in one Delta commit, which is skipped if `transaction_id` made it."""
