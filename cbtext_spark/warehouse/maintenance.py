"""Compaction and vacuuming of the tables."""

import datetime as dt
from collections.abc import Callable

from cbtext_spark.errors import UserError
from cbtext_spark.spark.session import apply_temporary_conf
from cbtext_spark.warehouse.warehouse import Warehouse

_CONF = {
    "spark.databricks.delta.retentionDurationCheck.enabled": "false",  # the lock excludes writers
    "spark.databricks.delta.vacuum.retentionWindowIgnore.enabled": "false",  # on from Delta 4.1
    "spark.databricks.delta.optimize.maxFileSize": str(64 << 20),
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",
}
_V1_TOMBSTONE_HOURS = 168


def compact_tables(
    warehouse: Warehouse, keep_hours: float, report_progress: Callable[[str, float], None]
) -> dict[str, int]:
    """Merge small files, and delete those that no version of the last `keep_hours` needs.

    Return the number and the size of the data files, before and after.
    """
    if not keep_hours >= 0:
        raise UserError("--keep-hours must be 0 or more.")
    _require_tombstones(warehouse, keep_hours)
    files_before, bytes_before = _measure_data_files(warehouse)
    # A table with one commit has nothing to merge or delete.
    tables = [table for table in warehouse.tables.values() if warehouse.get_version(table)]
    with apply_temporary_conf(warehouse.spark, _CONF):
        for index, table in enumerate(tables):
            report_progress(table.name, index / len(tables))
            name = warehouse.storage.get_sql_name(table)
            warehouse.spark.sql(f"OPTIMIZE {name}")
            warehouse.spark.sql(f"VACUUM {name} RETAIN {keep_hours:f} HOURS")
            if not warehouse.is_modified(table):
                warehouse.accept_version(table)
    file_count, byte_count = _measure_data_files(warehouse)
    return {
        "files_before": files_before,
        "bytes_before": bytes_before,
        "files": file_count,
        "bytes": byte_count,
    }


def _require_tombstones(warehouse: Warehouse, keep_hours: float) -> None:
    """Raise if `keep_hours` reaches back to tombstones that expired before a migration."""
    if migrated_at := warehouse.manifest.migrated_at:
        age = dt.datetime.now(dt.UTC) - migrated_at
        max_hours = _V1_TOMBSTONE_HOURS + age // dt.timedelta(hours=1)
        if keep_hours > max_hours:
            raise UserError(
                f"--keep-hours can be at most {max_hours} today: until its migration on "
                f"{migrated_at:%Y-%m-%d}, this warehouse tracked old files for one week only."
            )


def _measure_data_files(warehouse: Warehouse) -> tuple[int, int]:
    files = warehouse.filesystem.walk(warehouse.root)
    sizes = [file.size for file in files if file.uri.endswith("snappy.parquet")]
    return len(sizes), sum(sizes)
