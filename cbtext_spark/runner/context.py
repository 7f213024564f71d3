"""The state of one command, through which stages read records and write tables."""

import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Protocol

import pandas as pd
from pydantic import BaseModel
from pyspark.sql import DataFrame

from cbtext_spark.config.filters import ALL_DOCUMENTS, DocumentFilter
from cbtext_spark.config.settings import Settings
from cbtext_spark.runner.progress import ProgressReporter
from cbtext_spark.spark.batches import Batches
from cbtext_spark.warehouse.manifest import Manifest, StageRecord
from cbtext_spark.warehouse.schema import Table
from cbtext_spark.warehouse.storage import Rows
from cbtext_spark.warehouse.transaction import Transaction
from cbtext_spark.warehouse.warehouse import Warehouse


class RecordedStage[SummaryT](Protocol):
    """The part of a `Stage` that locates and parses its record."""

    summary_type: type[SummaryT]

    @property
    def record_name(self) -> str: ...


@dataclass(frozen=True)
class DocumentBatch:
    """The documents to transform. `doc_ids` is None if they are the whole corpus."""

    warehouse: Warehouse
    doc_ids: Sequence[str] | None

    def read_frame(self, table: Table) -> DataFrame:
        """Return the rows of `table` that belong to these documents."""
        return self.warehouse.read_frame(table, self.doc_ids)

    def scan_table(self, table: Table, *columns: str) -> Batches:
        """Return `columns` of these documents' rows of `table`, as Arrow batches."""
        return self.warehouse.scan_table(table, columns, self.doc_ids)


@dataclass
class StageExecution:
    """The running stage's `made_by`, selection and row counts."""

    result_id: str = ""
    selection: DocumentFilter = ALL_DOCUMENTS
    implementation: str | None = None  # if the stage chose among several
    rows_in: int = 0
    rows_written: Counter[str] = field(default_factory=Counter)


@dataclass
class RunContext:
    """One command on one warehouse. `transaction` is None if the command only reads."""

    warehouse: Warehouse
    settings: Settings
    progress: ProgressReporter
    transaction: Transaction | None = None
    reason: str = ""  # why the results change: the command's name, `refit` or `upgrade`
    allows_fit: bool = True  # false for `update` and `remove`, which keep the fitted state
    validate_environment: Callable[[], None] = lambda: None  # called before a stage runs
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex[:16])
    execution: StageExecution = field(default_factory=StageExecution)
    executions: dict[str, StageExecution] = field(default_factory=dict)  # finished, by record name
    cache: dict[str, Any] = field(default_factory=dict)  # shared by stages until `resources` closes
    resources: ExitStack = field(default_factory=ExitStack)

    @property
    def manifest(self) -> Manifest:
        return self.warehouse.manifest

    def get_record(self, stage: RecordedStage[Any]) -> StageRecord:
        return self.manifest.stages[stage.record_name]

    def get_summary[SummaryT: BaseModel](self, stage: RecordedStage[SummaryT]) -> SummaryT:
        return stage.summary_type.model_validate(self.get_record(stage).summary)

    def find_summary[SummaryT: BaseModel](self, stage: RecordedStage[SummaryT]) -> SummaryT | None:
        """Return the summary of the last run of `stage`, or None if there is none."""
        record = self.manifest.stages.get(stage.record_name)
        return self.get_summary(stage) if record and record.summary else None

    def read_corpus(self) -> pd.DataFrame:
        """Return the snapshot of the current documents."""
        return self.warehouse.read_snapshot(self.manifest.corpus_id)

    def read_training_ids(self, stage: RecordedStage[Any]) -> set[str]:
        """Return the documents that `stage` was fitted on, including those removed since."""
        snapshot = self.warehouse.read_snapshot(self.get_record(stage).training_snapshot_id)
        return set(snapshot["doc_id"])

    def create_batch(self, documents: pd.DataFrame) -> DocumentBatch:
        """Return `documents`, a subset of the corpus snapshot, as a batch."""
        is_whole_corpus = len(documents) == len(self.read_corpus())
        doc_ids = None if is_whole_corpus else documents["doc_id"].tolist()
        return DocumentBatch(self.warehouse, doc_ids)

    def select_documents(self) -> DocumentBatch:
        """Return the documents that the running stage's selection matches."""
        return self.create_batch(self.execution.selection.select_rows(self.read_corpus()))

    def set_corpus(self, documents: pd.DataFrame) -> bool:
        """Make `documents` the corpus snapshot, and return whether it changed."""
        previous_id = self.manifest.corpus_id
        self.manifest.corpus_id = self.warehouse.write_snapshot(documents)
        return self.manifest.corpus_id != previous_id

    def overwrite_table(self, table: Table, rows: Rows) -> None:
        """Replace the rows of `table` with the running stage's `rows`."""
        row_count = self.warehouse.overwrite_table(table, rows, self.execution.result_id)
        self.execution.rows_written[table.name] = row_count

    def append_rows(self, table: Table, rows: Rows) -> None:
        row_count = self.warehouse.append_rows(table, rows, self.execution.result_id)
        self.execution.rows_written[table.name] += row_count

    def overwrite_model_rows(self, table: Table, model: str, rows: Rows) -> None:
        """Replace the rows of `model` in `table`, and keep those of other models."""
        self.warehouse.retain_rows(table, (), model)
        self.append_rows(table, rows)

    def count_processed_documents(self, stage: RecordedStage[Any]) -> int:
        """Return the number of documents that `stage` processed in this command."""
        return self.executions.get(stage.record_name, StageExecution()).rows_in

    def save_checkpoint(self) -> None:
        """Keep the rows written so far, should the command be interrupted."""
        assert self.transaction
        self.transaction.save_checkpoint()
