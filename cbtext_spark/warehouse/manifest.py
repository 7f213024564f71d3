"""The manifest: the warehouse's format version, settings, stage records and pending writes."""

import datetime as dt
import json
import re
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel

from cbtext_spark.config.filters import DocumentFilter
from cbtext_spark.io.filesystem import FileSystem

FORMAT_VERSION = 3
MANIFEST_FILE = "_cbtext.json"
MODIFIED_EXTERNALLY = -1  # a table version that keeps the table's stage stale


class StageRecord(BaseModel):
    """The inputs that a stage's tables were computed from. Only the runner changes it."""

    # Hash of the settings and upstream state at the last fit. Empty requests a refit; None marks a
    # migrated record that is valid under the stored settings.
    fit_key: str | None = ""
    state_id: str = ""  # identifies the fitted state to later stages
    training_snapshot_id: str | None = None  # the corpus that the state was learned from
    version: str = ""  # hash of the stage's version and built-in word lists
    row_key: str = ""  # hash of all that determines a document's rows
    snapshot_id: str | None = None  # the documents that have rows
    corpus_id: str | None = None  # the corpus for which the stage last finished
    selections: list[DocumentFilter] = []
    update_count: int = 0  # corpus changes since the last fit
    result_id: str = ""  # the `made_by` of the last rows written
    summary: dict[str, Any] = {}  # a dump of the stage's `summary_type`


class PendingWrite(BaseModel):
    """Staged Parquet files that replace a table's rows, or are appended to them."""

    overwrite: bool
    files: list[str] = []  # relative to the warehouse


class UserLabel(BaseModel):
    scope: str
    model_id: str
    topic: int
    label: str
    signature: dict[str, float]  # the topic's top terms, to carry the label over a refit


class SavedClassifier(BaseModel):
    weights: str  # the name of its file, or of its directory in the cache of converted models
    labels: list[str]
    polar_classes: list[str] = []  # the positive and the negative class
    source: str | None = None  # of a pretrained model
    revision: str | None = None  # its commit on the hub
    is_fine_tuned: bool = False  # then its ONNX files are in the warehouse
    training_rows: str = ""  # their hashes, by which an audit excludes them

    @property
    def is_neural(self) -> bool:
        return bool(self.source or self.is_fine_tuned)


class SavedEmbedding(BaseModel):
    method: str
    source: str | None = None  # of a pretrained model
    revision: str | None = None
    weights: str | None = None  # its directory in the cache of converted models, or a file's hash
    options: dict[str, int] = {}  # of a model trained on the corpus
    token_settings: str | None = None  # hash of the settings that produced its terms


class SavedTagger(BaseModel):
    source: str
    revision: str | None = None
    weights: str | None = None


class RunLogEntry(BaseModel):
    """A row of `runs`."""

    run_id: str
    stage: str
    status: Literal["done", "failed"]
    made_by: str | None
    made_from: str
    settings: str
    rows_in: int | None
    rows_out: int | None
    started: dt.datetime
    seconds: float
    product_version: str
    format_version: int
    implementation: str | None = None


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    settings: dict[str, Any] = {}  # a dump of `Settings`
    setting_files: dict[str, str] = {}  # the hash of the stored copy of each file, by its path
    corpus_id: str = ""  # the snapshot of the current documents
    input_key: str = ""  # hash of the inputs and options that last changed `documents`
    user_labels: list[UserLabel] = []
    classifiers: dict[str, SavedClassifier] = {}
    embeddings: dict[str, SavedEmbedding] = {}
    tagger: SavedTagger | None = None
    stages: dict[str, StageRecord] = {}
    table_versions: dict[str, int] = {}  # the last Delta version that a stage accounted for
    pending_writes: dict[str, PendingWrite] = {}
    transaction_id: str = ""  # makes the publication of `pending_writes` idempotent
    previous: Manifest | None = None  # what readers use until `pending_writes` are published
    unlogged_runs: list[RunLogEntry] = []
    needs_upgrade: bool = False
    migrated_at: dt.datetime | None = None  # from format 1, whose tombstones expired after a week

    @property
    def polar_classifiers(self) -> dict[str, SavedClassifier]:
        """The classifiers that give a score, since they have a positive and a negative class."""
        return {
            name: model_record
            for name, model_record in self.classifiers.items()
            if model_record.polar_classes
        }

    def list_snapshot_ids(self) -> set[str | None]:
        ids: set[str | None] = {self.corpus_id}
        for record in self.stages.values():
            ids |= {record.snapshot_id, record.training_snapshot_id}
        return ids


class Checkpoint(BaseModel):
    """The manifest of an uncommitted transaction, from which a later one can resume."""

    base_digest: str  # of the committed manifest
    resume_key: str | None  # only a transaction with this key resumes it; None allows any
    manifest: Manifest


def read_manifest_file(filesystem: FileSystem, root: str) -> bytes | None:
    """Return the content of the manifest in `root`, or None if there is none.

    ABFS replaces a file by deleting it and then renaming the new one. Between the two steps, or
    after a crash there, the manifest is the newest complete temporary file.
    """
    uri = f"{root}/{MANIFEST_FILE}"
    if not filesystem.exists(uri):
        uris = list_temporary_manifests(filesystem, root)
        files = [file for uri in uris for file in filesystem.walk(uri)]
        for file in sorted(files, key=lambda file: file.modified, reverse=True):
            with suppress(ValueError):
                content = filesystem.read_bytes(file.uri)
                json.loads(content)
                return content
    return filesystem.read_bytes(uri) if filesystem.exists(uri) else None


def list_temporary_manifests(filesystem: FileSystem, root: str) -> list[str]:
    pattern = re.compile(rf"{re.escape(MANIFEST_FILE)}\.\w+\.tmp")
    return [f"{root}/{name}" for name in filesystem.list_directory(root) if pattern.fullmatch(name)]
