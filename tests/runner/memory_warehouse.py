"""The real runner, warehouse and transaction on in-memory storage, with toy stages."""

from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import pandas as pd

from cbtext_spark.config.loading import load_settings
from cbtext_spark.errors import UserError
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.execution import refresh_stage, request_refit, run_stage
from cbtext_spark.runner.freshness import get_state
from cbtext_spark.runner.stage import Stage
from cbtext_spark.runner.upgrades import apply_upgrade
from cbtext_spark.warehouse import transaction
from cbtext_spark.warehouse.manifest import UserLabel
from cbtext_spark.warehouse.schema import define_table
from cbtext_spark.warehouse.storage import TableView
from cbtext_spark.warehouse.warehouse import Warehouse

DOCUMENTS, SCORES, MODEL, SHARES, LABELS, INDEX, HISTORY = TABLES = [
    define_table(name, "", "")
    for name in "documents scores model shares labels index history".split()
]


class MemoryFileSystem:
    def __init__(self):
        self.files = {}

    def exists(self, uri):
        return uri in self.files

    def read_bytes(self, uri):
        return self.files[uri]

    def write_bytes(self, uri, content):
        self.files[uri] = content

    def delete(self, uri):
        self.files = {k: v for k, v in self.files.items() if not f"{k}/".startswith(f"{uri}/")}

    def list_directory(self, uri):
        prefix = f"{uri}/"
        return list(
            {k.removeprefix(prefix).split("/")[0] for k in self.files if k.startswith(prefix)}
        )


class MemoryTableStore:
    """The storage, reader and writer. Rows are lists of dictionaries, and staged rows are files."""

    root = "memory"

    def __init__(self):
        self.filesystem = MemoryFileSystem()
        self.history = {}  # the rows of each version, by table
        self.transactions = set()
        self.staged_count = 0

    @property
    def rows(self):
        return {name: versions[-1] for name, versions in self.history.items()}

    def get_version(self, table):
        return len(self.history[table.name]) - 1 if table.name in self.history else None

    def list_operations(self, table, limit):
        return ["WRITE"] * limit

    def read_frame(self, view, doc_ids):
        published = [] if view.version is None else self.history[view.table.name][view.version]
        rows = published + [row for uri in view.staged_uris for row in self.filesystem.files[uri]]
        return [row for row in rows if doc_ids is None or row["doc_id"] in set(doc_ids)]

    def stage_rows(self, table, rows, made_by):
        self.staged_count += 1
        path = f"_pending/{self.staged_count}/part"
        self.filesystem.write_bytes(f"memory/{path}", list(rows))
        return [path], len(rows)

    def prepare_publication(self, table, pending):
        pass

    def publish_write(self, table, pending, transaction_id):
        if (table.name, transaction_id) not in self.transactions:
            self.transactions.add((table.name, transaction_id))
            version = None if pending.overwrite else self.get_version(table)
            view = TableView(table, version, [f"memory/{path}" for path in pending.files])
            self.commit_rows(table, self.read_frame(view, None))

    def commit_rows(self, table, rows):
        self.history.setdefault(table.name, []).append(rows)


MEMORY_WRITES = [
    (MemoryFileSystem, "write_bytes"),
    (MemoryFileSystem, "delete"),
    (MemoryTableStore, "publish_write"),
]


class SilentProgress:
    def track_stage(self, name):
        return nullcontext()

    def start_step(self, *arguments):
        pass

    print_message = start_step


class SourceStage(Stage):
    name = "source"
    is_source = True
    aggregate_tables = (DOCUMENTS,)

    def __init__(self, change=None, refit=False):
        self.change = change
        self.refit = refit

    def aggregate(self, context):
        if self.change:
            self.change(context)
        rows = [(row["doc_id"], repr(row)) for row in context.warehouse.read_frame(DOCUMENTS)]
        if context.set_corpus(pd.DataFrame(rows, columns=["doc_id", "fingerprint"])) and self.refit:
            request_refit(context)


SOURCE_STAGE = SourceStage()


class ScoresStage(Stage):
    name = "scores"
    dependencies = (SOURCE_STAGE,)
    document_tables = (SCORES,)

    def fingerprint_settings(self, context):
        return context.settings.sentiment.extra_negative

    def get_batch_size(self, context):
        return 3

    def transform(self, context, batch):
        extra = int("weather" in context.settings.sentiment.extra_negative)

        def score_document(row):
            positive = row["positive"]
            negative = row["negative"] + extra
            return row | {"score": (positive - negative) / (positive + negative)}

        yield SCORES, list(map(score_document, batch.read_frame(DOCUMENTS)))


class SharesStage(Stage):
    name = "shares"
    dependencies = (SOURCE_STAGE,)
    learns_from_corpus = True
    state_tables = (MODEL,)
    document_tables = (SHARES,)

    def fit(self, context):
        if context.settings.dtm.min_df == 999:
            raise UserError("Pruning left no vocabulary")
        context.overwrite_table(MODEL, [{"size": len(context.warehouse.read_frame(DOCUMENTS))}])

    def fingerprint_settings(self, context):
        return context.settings.dtm.min_df

    def transform(self, context, batch):
        [model] = context.warehouse.read_frame(MODEL)
        yield SHARES, [row | model for row in batch.read_frame(DOCUMENTS)]


SCORES_STAGE = ScoresStage()
SHARES_STAGE = SharesStage()


class LabelsStage(Stage):
    name = "labels"
    dependencies = (SHARES_STAGE,)
    aggregate_tables = (LABELS,)
    follows_corpus = False

    def fingerprint_settings(self, context):
        return [entry.label for entry in context.manifest.user_labels]

    def aggregate(self, context):
        context.overwrite_table(LABELS, [{"labels": self.fingerprint_settings(context)}])


LABELS_STAGE = LabelsStage()


class IndexStage(Stage):
    name = "index"
    dependencies = (SCORES_STAGE, LABELS_STAGE)
    aggregate_tables = (INDEX,)

    def aggregate(self, context):
        months = {}
        for row in context.warehouse.read_frame(SCORES):
            months.setdefault(row["month"], []).append(row["score"])
        context.overwrite_table(
            INDEX, [{"month": m, "value": sum(s) / len(s)} for m, s in months.items()]
        )
        context.append_rows(HISTORY, [{"reason": context.reason}])


INDEX_STAGE = IndexStage()
STAGES = (SOURCE_STAGE, SCORES_STAGE, SHARES_STAGE, LABELS_STAGE, INDEX_STAGE)


class MemoryBackend:
    """The commands of the state machine, on the toy stages."""

    writes = MEMORY_WRITES

    def __init__(self):
        self.store = MemoryTableStore()

    def open_reader(self, writer=None):
        warehouse = Warehouse(self.store, self.store, writer, TABLES)
        return RunContext(
            warehouse, load_settings(stored=warehouse.manifest.settings), SilentProgress()
        )

    @contextmanager
    def open_writer(self, resume_key, overrides=None, stage=INDEX_STAGE, allows_fit=True):
        context = self.open_reader(self.store)
        context.allows_fit = allows_fit
        with (
            patch.object(transaction, "acquire_writer_lock", lambda *_: nullcontext(lambda: None)),
            transaction.begin_transaction(context.warehouse, resume_key) as context.transaction,
        ):
            context.settings = load_settings(stored=context.manifest.settings)
            apply_upgrade(context, STAGES)
            context.settings = load_settings(None, overrides, context.manifest.settings)
            context.manifest.settings = context.settings.model_dump(mode="json")
            refresh_stage(context, SOURCE_STAGE)
            yield context
            refresh_stage(context, stage)
            context.manifest.unlogged_runs = []

    def run(self, documents, replace, overrides=None):
        rows = [document.to_row() for document in documents]

        def replace_rows(context):
            stored_ids = {row["doc_id"] for row in context.warehouse.read_frame(DOCUMENTS)}
            if stored_ids - {row["doc_id"] for row in rows} and not replace:
                raise UserError("add --replace")
            context.overwrite_table(DOCUMENTS, self._drop_removed(context, rows))

        with self.open_writer(repr((rows, replace)), overrides) as context:
            run_stage(context, SourceStage(replace_rows, refit=True))

    def update(self, documents, supersede=False):
        rows = [document.to_row() for document in documents]

        def add_rows(context):
            stored_ids = {row["doc_id"] for row in context.warehouse.read_frame(DOCUMENTS)}
            if supersede:  # a toy document keeps its doc_id, and changes its fingerprint
                stored_ids -= {row["doc_id"] for row in rows}
                context.warehouse.retain_rows(DOCUMENTS, stored_ids)
            new_rows = [row for row in rows if row["doc_id"] not in stored_ids]
            context.append_rows(DOCUMENTS, self._drop_removed(context, new_rows))

        with self.open_writer(repr(rows) if supersede else None, allows_fit=False) as context:
            run_stage(context, SourceStage(add_rows))

    def remove(self, document):
        doc_id = document.to_row()["doc_id"]

        def delete_row(context):
            stored_ids = {row["doc_id"] for row in context.warehouse.read_frame(DOCUMENTS)}
            context.warehouse.retain_rows(DOCUMENTS, stored_ids - {doc_id})
            context.append_rows(HISTORY, [{"removed": doc_id}])

        with self.open_writer(doc_id, allows_fit=False) as context:
            run_stage(context, SourceStage(delete_row))

    def change_setting(self, overrides, include_index):
        stage = INDEX_STAGE if include_index else SCORES_STAGE
        with self.open_writer(repr((overrides, include_index)), overrides, stage):
            pass

    def label(self, name):
        with self.open_writer(name) as context:
            context.manifest.user_labels = [
                UserLabel(scope="", model_id="", topic=0, label=name, signature={})
            ]

    def refit(self, include_index=True):
        stage = INDEX_STAGE if include_index else SCORES_STAGE
        with self.open_writer(f"refit {stage.name}", stage=stage) as context:
            request_refit(context, [stage])

    def delete_externally(self, document):
        rows = [row for row in self.store.rows["documents"] if row["number"] != document.number]
        self.store.commit_rows(DOCUMENTS, rows)

    def read_model(self):
        return self.store.rows["model"]

    def update_with_bad_input(self):
        with self.open_writer(None):
            raise UserError("There are no files to read")

    def read_manifest(self):
        return self.open_reader(self.store).manifest

    def read_documents(self):
        return sorted((row["number"], row["version"]) for row in self.store.rows["documents"])

    def read_fresh_tables(self):
        """Return the documents in each table that a reader finds fresh."""
        context = self.open_reader()
        tables = {SOURCE_STAGE: DOCUMENTS, SCORES_STAGE: SCORES, SHARES_STAGE: SHARES}
        return {
            table.name: sorted(
                (r["number"], r["version"]) for r in context.warehouse.read_frame(table)
            )
            for stage, table in tables.items()
            if get_state(context, stage) == "fresh"
        }

    def read_fresh_index(self):
        if get_state(self.open_reader(), INDEX_STAGE) != "fresh":
            return None
        assert (
            len({row["size"] for row in self.store.rows["shares"] + self.store.rows["model"]}) == 1
        )
        return {row["month"]: row["value"] for row in self.store.rows["index"]}

    def _drop_removed(self, context, rows):
        removed_ids = {row.get("removed") for row in context.warehouse.read_frame(HISTORY)}
        return [row for row in rows if row["doc_id"] not in removed_ids]
