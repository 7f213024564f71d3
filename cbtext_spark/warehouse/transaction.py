"""Atomic, resumable changes to several tables, with the manifest as the commit point.

1. Rows are staged as Parquet files, and a checkpoint records each finished step.
2. The manifest is replaced, with the staged files as `pending_writes`. This is the commit.
3. Each table gets one idempotent Delta commit. After a crash, the next writer repeats this step.

No published data is ever rolled back, so no old Delta version is needed.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from cbtext_spark.errors import UserError
from cbtext_spark.hashing import compute_digest
from cbtext_spark.warehouse.lock import VerifyLock, acquire_writer_lock
from cbtext_spark.warehouse.manifest import (
    MANIFEST_FILE,
    MODIFIED_EXTERNALLY,
    Checkpoint,
    Manifest,
    RunLogEntry,
    list_temporary_manifests,
)
from cbtext_spark.warehouse.schema import Table
from cbtext_spark.warehouse.setting_files import SETTINGS_DIRECTORY
from cbtext_spark.warehouse.storage import PENDING_DIRECTORY
from cbtext_spark.warehouse.warehouse import SNAPSHOT_DIRECTORY, Warehouse

CHECKPOINT_FILE = "checkpoint.json"


def _get_checkpoint_uri(warehouse: Warehouse) -> str:
    return f"{warehouse.root}/{PENDING_DIRECTORY}/{CHECKPOINT_FILE}"


def read_checkpoint(warehouse: Warehouse) -> Checkpoint | None:
    """Return the checkpoint of an uncommitted transaction on the current manifest, if any."""
    uri = _get_checkpoint_uri(warehouse)
    if not warehouse.filesystem.exists(uri):
        return None
    checkpoint = Checkpoint.model_validate_json(warehouse.filesystem.read_bytes(uri))
    is_current = checkpoint.base_digest == compute_digest(warehouse.stored_manifest)
    return checkpoint if is_current else None


class Transaction:
    """The uncommitted work of one command. Create it with `begin_transaction`."""

    def __init__(
        self, warehouse: Warehouse, verify_lock: VerifyLock, resume_key: str | None
    ) -> None:
        self._warehouse = warehouse
        self._verify_lock = verify_lock
        self._resume_key = resume_key
        warehouse.load_manifest()
        if warehouse.stored_manifest is None:
            self._refuse_foreign_tables()
        else:
            self._recover_commit()
        self._committed = warehouse.manifest.model_copy(deep=True)
        self._initial = self._latest = previous = read_checkpoint(warehouse)
        is_new = warehouse.stored_manifest is None
        if previous and (is_new or previous.resume_key in (None, resume_key)):
            warehouse.manifest = previous.manifest.model_copy(deep=True)
        elif previous:
            entries = previous.manifest.unlogged_runs
            warehouse.manifest.unlogged_runs = [e for e in entries if e.status == "failed"]
        self._consistent_manifest = warehouse.manifest.model_copy(
            deep=True
        )  # the last consistent state

    def save_checkpoint(self) -> None:
        """Make the work so far resumable. Call it only when records and tables are consistent."""
        self._save_manifest_as_checkpoint(self._warehouse.manifest.model_copy(deep=True))

    def record_failure(self, entry: RunLogEntry) -> None:
        """Add `entry` to the last checkpoint, without the work done since."""
        manifest = self._consistent_manifest.model_copy(deep=True)
        manifest.unlogged_runs.append(entry)
        self._save_manifest_as_checkpoint(manifest)

    def prepare_commit(self) -> None:
        """Raise `UserError` if a table would refuse its rows; after the commit it is too late."""
        warehouse = self._warehouse
        for name, pending in warehouse.manifest.pending_writes.items():
            warehouse.writer.prepare_publication(warehouse.tables[name], pending)

    def commit(self) -> None:
        warehouse = self._warehouse
        manifest = warehouse.manifest
        if manifest != self._committed:
            for name in manifest.pending_writes:
                if warehouse.is_modified(warehouse.tables[name]):
                    manifest.table_versions[name] = MODIFIED_EXTERNALLY
                else:
                    warehouse.accept_version(warehouse.tables[name])
            if warehouse.stored_manifest is not None:
                versions = self._list_current_versions() | self._committed.table_versions
                manifest.previous = self._committed.model_copy(update={"table_versions": versions})
            manifest.transaction_id = uuid.uuid4().hex
            self._write_manifest()
            self._publish_tables()
        self._latest = None
        self._committed = warehouse.manifest
        self._delete_garbage()

    def roll_back(self) -> None:
        """Discard this transaction's work, and keep the checkpoint that existed before it."""
        if self._initial is not None and self._latest is not self._initial:
            self._write_checkpoint(self._initial)
        self._latest = self._initial
        self._delete_garbage()

    def _list_current_versions(self) -> dict[str, int]:
        """Return the versions of the existing tables for which the last commit recorded none."""
        versions = {
            name: self._warehouse.get_version(table)
            for name, table in self._warehouse.tables.items()
            if name not in self._committed.table_versions
        }
        return {name: version for name, version in versions.items() if version is not None}

    def _recover_commit(self) -> None:
        """Complete the commit of a writer that died during it."""
        warehouse = self._warehouse
        uri = f"{warehouse.root}/{MANIFEST_FILE}"
        if warehouse.stored_manifest and not warehouse.filesystem.exists(uri):
            warehouse.filesystem.write_bytes(uri, warehouse.stored_manifest)
        for temporary_uri in list_temporary_manifests(warehouse.filesystem, warehouse.root):
            warehouse.filesystem.delete(temporary_uri)
        if warehouse.manifest.pending_writes:
            self.prepare_commit()
            self._publish_tables()

    def _delete_garbage(self) -> None:
        """Delete the files that neither the manifest nor the checkpoint references."""
        manifests = [self._committed]
        staged_names = set()
        self._verify_lock()
        if self._latest:
            manifests.append(self._latest.manifest)
            writes = self._latest.manifest.pending_writes.values()
            staged_names = {path.split("/")[1] for write in writes for path in write.files}
            staged_names.add(CHECKPOINT_FILE)
        else:  # first, so that no checkpoint references a deleted file
            self._warehouse.filesystem.delete(_get_checkpoint_uri(self._warehouse))
        self._delete_except(PENDING_DIRECTORY, staged_names)
        snapshots = {f"{name}.parquet" for m in manifests for name in m.list_snapshot_ids()}
        self._delete_except(SNAPSHOT_DIRECTORY, snapshots)
        digests = {digest for m in manifests for digest in m.setting_files.values()}
        self._delete_except(SETTINGS_DIRECTORY, digests)

    def _delete_except(self, directory: str, kept_names: set[str]) -> None:
        filesystem = self._warehouse.filesystem
        uri = f"{self._warehouse.root}/{directory}"
        names = set(filesystem.list_directory(uri))
        if names.isdisjoint(kept_names):
            filesystem.delete(uri)
            return
        for name in names - kept_names:
            filesystem.delete(f"{uri}/{name}")

    def _save_manifest_as_checkpoint(self, manifest: Manifest) -> None:
        base_digest = compute_digest(self._warehouse.stored_manifest)
        self._write_checkpoint(
            Checkpoint(base_digest=base_digest, resume_key=self._resume_key, manifest=manifest)
        )
        self._consistent_manifest = manifest

    def _write_checkpoint(self, checkpoint: Checkpoint) -> None:
        self._verify_lock()
        uri = _get_checkpoint_uri(self._warehouse)
        self._warehouse.filesystem.write_bytes(uri, checkpoint.model_dump_json().encode())
        self._latest = checkpoint

    def _write_manifest(self) -> None:
        warehouse = self._warehouse
        content = warehouse.manifest.model_dump_json().encode()
        self._verify_lock()
        warehouse.filesystem.write_bytes(f"{warehouse.root}/{MANIFEST_FILE}", content)
        warehouse.stored_manifest = content

    def _publish_tables(self) -> None:
        warehouse = self._warehouse
        manifest = warehouse.manifest
        for name, pending in manifest.pending_writes.items():
            self._verify_lock()
            warehouse.writer.publish_write(warehouse.tables[name], pending, manifest.transaction_id)
            self._record_published_version(warehouse.tables[name])
        manifest.pending_writes = {}
        manifest.previous = None
        self._write_manifest()

    def _record_published_version(self, table: Table) -> None:
        """Record the version of `table`, unless another tool has also changed its rows."""
        versions = self._warehouse.manifest.table_versions
        if versions.get(table.name) == MODIFIED_EXTERNALLY:
            return
        base_version = versions.get(table.name, -1)  # a new table's first version is 0
        version = self._warehouse.get_version(table) or 0
        is_only_commit = version - base_version in (0, 1) or (
            version > base_version
            and self._warehouse.count_data_commits(table, base_version, version) == 1
        )
        versions[table.name] = version if is_only_commit else MODIFIED_EXTERNALLY

    def _refuse_foreign_tables(self) -> None:
        root = self._warehouse.root
        for name in self._warehouse.filesystem.list_directory(root):
            if name in self._warehouse.tables:
                raise UserError(
                    f"{root} is not a warehouse, and its '{name}' would be overwritten. "
                    "Name another directory with --warehouse."
                )


@contextmanager
def begin_transaction(warehouse: Warehouse, resume_key: str | None) -> Iterator[Transaction]:
    """Hold the writer lock, and commit after the block. On `UserError`, roll back.

    After any other failure the last checkpoint stays. A later transaction resumes it if it has
    the same `resume_key`, if this one is None, or if nothing was ever committed.
    """
    with acquire_writer_lock(warehouse.filesystem, warehouse.root) as verify_lock:
        transaction = Transaction(warehouse, verify_lock, resume_key)
        try:
            yield transaction
            transaction.prepare_commit()
        except UserError:
            transaction.roll_back()
            raise
        transaction.commit()
