"""Publication on a local path: staged files are renamed into the table, with no Spark job."""

import json
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq
from deltalake import CommitProperties, Schema, Transaction
from deltalake.transaction import AddAction, create_table_with_add_actions

from cbtext_spark.warehouse.arrow_reader import has_plain_layout, open_delta_table
from cbtext_spark.warehouse.manifest import PendingWrite
from cbtext_spark.warehouse.schema import Table
from cbtext_spark.warehouse.spark_writer import BASIC_WRITER_VERSION, RETENTION_PROPERTIES
from cbtext_spark.warehouse.storage import PENDING_DIRECTORY, Rows, Storage, TableWriter


class LocalWriter:
    """Commits with the deltalake package where that works, and otherwise with `fallback`."""

    def __init__(self, storage: Storage, fallback: TableWriter) -> None:
        self._storage = storage
        self._fallback = fallback

    def stage_rows(self, table: Table, rows: Rows, made_by: str | None) -> tuple[list[str], int]:
        return self._fallback.stage_rows(table, rows, made_by)

    def prepare_publication(self, table: Table, pending: PendingWrite) -> None:
        if not self._can_commit(table):
            self._fallback.prepare_publication(table, pending)

    def publish_write(self, table: Table, pending: PendingWrite, transaction_id: str) -> None:
        if not self._can_commit(table):
            self._fallback.publish_write(table, pending, transaction_id)
            return
        directory = Path(self._storage.root, table.name)
        schema = Schema.from_arrow(table.arrow_schema)
        properties = CommitProperties(app_transactions=[Transaction(transaction_id, 0)])
        if self._storage.get_version(table) is None:
            create_table_with_add_actions(
                directory.as_uri(),
                schema,
                self._move_files(pending, directory),
                configuration=RETENTION_PROPERTIES,
                commit_properties=properties,
            )
            return
        delta = open_delta_table(self._storage, table)
        if delta.transaction_version(transaction_id) is not None:
            return
        stored_names = {field.name for field in delta.schema().fields}
        if new_fields := [field for field in schema.fields if field.name not in stored_names]:
            delta.alter.add_columns(new_fields)
        if RETENTION_PROPERTIES.keys() - delta.metadata().configuration.keys():
            delta.alter.set_table_properties(RETENTION_PROPERTIES)
        mode = "overwrite" if pending.overwrite else "append"
        actions = self._move_files(pending, directory)
        delta.create_write_transaction([*actions], mode, schema, commit_properties=properties)

    def _can_commit(self, table: Table) -> bool:
        """Return whether deltalake can write `table`: it refuses most writer features."""
        if not self._has_hard_links:
            return False
        if self._storage.get_version(table) is None:
            return True
        delta = open_delta_table(self._storage, table)
        return (
            has_plain_layout(delta)
            and delta.protocol().min_writer_version <= BASIC_WRITER_VERSION
            and "delta.appendOnly" not in delta.metadata().configuration
        )

    @cached_property
    def _has_hard_links(self) -> bool:
        """deltalake commits by hard link, which SMB shares and blobfuse mounts lack."""
        parent = Path(self._storage.root, PENDING_DIRECTORY)
        parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=parent) as directory:
            target = Path(directory, "target")
            target.touch()
            try:
                Path(directory, "link").hardlink_to(target)
            except OSError:
                return False
        return True

    def _move_files(self, pending: PendingWrite, directory: Path) -> list[AddAction]:
        directory.mkdir(exist_ok=True)
        return [_move_file(Path(self._storage.root, path), directory) for path in pending.files]


def _move_file(staged_path: Path, directory: Path) -> AddAction:
    """Rename `staged_path` into `directory`, unless an interrupted publication already did."""
    path = directory / staged_path.name
    if not path.exists():
        staged_path.replace(path)
    status = path.stat()
    statistics = json.dumps({"numRecords": pq.read_metadata(path).num_rows})
    return AddAction(path.name, status.st_size, {}, status.st_mtime_ns // 10**6, True, statistics)
