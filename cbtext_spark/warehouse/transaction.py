"""Atomic, resumable changes to several tables, with the manifest as the commit point.

1. Rows are staged as Parquet files, and a checkpoint records each finished step.
2. The manifest is replaced, with the staged files as `pending_writes`. This is the commit.
3. Each table gets one idempotent Delta commit. After a crash, the next writer repeats this step.

No published data is ever rolled back, so no old Delta version is needed.
"""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cbtext_spark.errors import UserError
from cbtext_spark.hashing import compute_digest
from cbtext_spark.warehouse.lock import VerifyLock, acquire_writer_lock
from cbtext_spark.warehouse.manifest import MANIFEST_FILE, Checkpoint, Manifest, RunLogEntry
from cbtext_spark.warehouse.spark_store import PENDING_DIRECTORY
from cbtext_spark.warehouse.warehouse import SNAPSHOT_DIRECTORY, Warehouse

CHECKPOINT_FILE = "checkpoint.json"
_MODIFIED_EXTERNALLY = -1  # a table version that keeps the table's stage stale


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
        self._warehouse, self._verify_lock, self._resume_key = warehouse, verify_lock, resume_key
        warehouse.load_manifest()
        if warehouse.stored_manifest is None:
            self._refuse_foreign_tables()
        elif warehouse.manifest.pending_writes:
            self._publish_tables()
        self._committed = warehouse.manifest.model_copy(deep=True)
        self._initial = self._latest = previous = read_checkpoint(warehouse)
        is_new = warehouse.stored_manifest is None
        if previous and (is_new or previous.resume_key in (None, resume_key)):
            warehouse.manifest = previous.manifest.model_copy(deep=True)
        elif previous:
            entries = previous.manifest.unlogged_runs
            warehouse.manifest.unlogged_runs = [e for e in entries if e.status == "failed"]
        self._saved = warehouse.manifest.model_copy(deep=True)  # the last consistent state

    def save_checkpoint(self) -> None:
        """Make the work so far resumable. Call it only when records and tables are consistent."""
        self._save_manifest_as_checkpoint(self._warehouse.manifest.model_copy(deep=True))

    def record_failure(self, entry: RunLogEntry) -> None:
        """Add `entry` to the last checkpoint, without the work done since."""
        manifest = self._saved.model_copy(deep=True)
        manifest.unlogged_runs.append(entry)
        self._save_manifest_as_checkpoint(manifest)

    def commit(self) -> None:
        warehouse = self._warehouse
        if warehouse.manifest != self._committed:
            for name in warehouse.manifest.pending_writes:
                if warehouse.is_modified(warehouse.tables[name]):
                    warehouse.manifest.table_versions[name] = _MODIFIED_EXTERNALLY
            warehouse.manifest.transaction_id = uuid.uuid4().hex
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

    def _delete_garbage(self) -> None:
        """Delete the staged files and snapshots that neither manifest nor checkpoint references."""
        staged, snapshot_ids = set(), self._committed.list_snapshot_ids()
        if self._latest:
            writes = self._latest.manifest.pending_writes.values()
            staged = {CHECKPOINT_FILE, *(path.split("/")[1] for w in writes for path in w.files)}
            snapshot_ids |= self._latest.manifest.list_snapshot_ids()
        self._verify_lock()
        filesystem = self._warehouse.filesystem
        if not self._latest:  # first, so that no checkpoint references a deleted file
            filesystem.delete(_get_checkpoint_uri(self._warehouse))
        self._delete_except(PENDING_DIRECTORY, staged.__contains__)
        self._delete_except(SNAPSHOT_DIRECTORY, lambda name: name.split(".")[0] in snapshot_ids)

    def _delete_except(self, directory: str, is_referenced: Callable[[str], bool]) -> None:
        filesystem, uri = self._warehouse.filesystem, f"{self._warehouse.root}/{directory}"
        names = filesystem.list_directory(uri)
        if not any(map(is_referenced, names)):
            filesystem.delete(uri)
            return
        for name in names:
            if not is_referenced(name):
                filesystem.delete(f"{uri}/{name}")

    def _save_manifest_as_checkpoint(self, manifest: Manifest) -> None:
        base_digest = compute_digest(self._warehouse.stored_manifest)
        self._write_checkpoint(
            Checkpoint(base_digest=base_digest, resume_key=self._resume_key, manifest=manifest)
        )
        self._saved = manifest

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
        warehouse, manifest = self._warehouse, self._warehouse.manifest
        for name, pending in manifest.pending_writes.items():
            self._verify_lock()
            warehouse.store.publish(warehouse.tables[name], pending, manifest.transaction_id)
            if manifest.table_versions.get(name) != _MODIFIED_EXTERNALLY:
                warehouse.accept_version(warehouse.tables[name])
        manifest.pending_writes = {}
        self._write_manifest()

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
        except UserError:
            transaction.roll_back()
            raise
        transaction.commit()
