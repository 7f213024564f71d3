"""The contract between the runner and a stage."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel

from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.warehouse.schema import Table
from cbtext_spark.warehouse.storage import Rows

TableRows = Iterator[tuple[Table, Rows]]


class EmptySummary(BaseModel):
    """The summary of a stage that reports nothing."""


class Stage[SummaryT: BaseModel]:
    """One step of the pipeline. A subclass overrides any of `fit`, `transform` and `aggregate`.

    Attributes:
        name: The name in `status` and `runs`.
        command: The `cbtext` command that makes it fresh, if that is not `name`.
        model: Distinguishes stages that share a name and tables, by the tables' `model` column.
        version: Increase it when the same state would give different rows.
        word_lists: The built-in data files that the rows depend on.
        dependencies: The stages whose tables it reads.
        summary_type: The type that `fit` or `aggregate` returns.
        state_tables: Written by `fit`.
        document_tables: Written from `transform`; each has a `doc_id` column.
        aggregate_tables: Written by `aggregate`.
        is_source: Whether it writes the corpus itself.
        learns_from_corpus: Whether `run` with changed inputs, and `--refit`, repeat `fit`.
        follows_corpus: Whether a change of the corpus makes it stale.
        fit_writes_documents: Whether `fit` also overwrites `document_tables` for the whole corpus,
            to reuse its intermediate results.
    """

    name: str
    command: str | None = None
    model: str | None = None
    version = 1
    word_lists: tuple[str, ...] = ()
    dependencies: tuple[Stage[Any], ...] = ()
    summary_type: type[SummaryT] = EmptySummary  # type: ignore[assignment]
    state_tables: tuple[Table, ...] = ()
    document_tables: tuple[Table, ...] = ()
    aggregate_tables: tuple[Table, ...] = ()
    is_source = False
    learns_from_corpus = False
    follows_corpus = True
    fit_writes_documents = False

    @property
    def record_name(self) -> str:
        return self.name if self.model is None else f"{self.name}:{self.model}"

    @property
    def tables(self) -> tuple[Table, ...]:
        """All of its tables, with the main one first."""
        return (*self.document_tables, *self.state_tables, *self.aggregate_tables)

    def list_instances(self, context: RunContext) -> Sequence[Stage[SummaryT]]:
        """Return this stage, or one stage for each of the warehouse's models."""
        return [self]

    def get_dependencies(self, context: RunContext) -> Sequence[Stage[Any]]:
        return self.dependencies

    def fingerprint_settings(self, context: RunContext) -> object:
        """Return, as JSON-serializable values, the settings that the results depend on."""
        return None

    def get_batch_size(self, context: RunContext) -> int | None:
        """Return the number of documents to transform between checkpoints; None for all."""
        return None

    def fit(self, context: RunContext) -> SummaryT | None:
        """Learn state, and write `state_tables`."""
        return None

    def compute_state_id(self, summary: SummaryT) -> str | None:
        """Return an id of the fitted state, if different settings can give the same state."""
        return None

    def transform(self, context: RunContext, batch: DocumentBatch) -> TableRows:
        """Yield each of `document_tables` with its rows for `batch`, under the fitted state."""
        return iter(())

    def aggregate(self, context: RunContext) -> SummaryT | None:
        """Write `aggregate_tables`, which depend on all selected documents together."""
        return None
