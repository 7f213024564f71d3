"""A sample of held-out documents on which the user checks the labels."""

from pathlib import Path
from typing import Any

from cbtext_spark.dtm.tables import DTM
from cbtext_spark.errors import UserError
from cbtext_spark.index.stage import INDEX_STAGE
from cbtext_spark.index.tables import INDEX_DOCUMENTS
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.io.auxiliary_tables import read_auxiliary_table
from cbtext_spark.io.table_writers import write_frame
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.topics.label_sheets import ID_PREFIX, normalize_labels, require_new_sheet

_OPENING_CHARACTERS = 1500


def write_check_sheet(context: RunContext, path: Path, size: int) -> int:
    """Write `size` held-out documents to `path`, without the label that would bias the reader."""
    require_new_sheet(path)
    require_fresh(context, INDEX_STAGE)
    read_pandas = context.warehouse.read_pandas
    held_out = read_pandas(DTM, ["doc_id", "held_out"]).query("held_out")["doc_id"]
    modelled_ids = read_pandas(INDEX_DOCUMENTS, ["doc_id", "model_id"], held_out).dropna()["doc_id"]
    sample = sorted(modelled_ids, key=lambda doc_id: doc_id[::-1])[
        :size
    ]  # the start chose the split
    rows = read_pandas(DOCUMENTS, ["doc_id", "bank", "date", "title", "clean_text"], sample)
    rows.insert(0, "document", ID_PREFIX + rows.pop("doc_id"))
    rows.insert(1, "your_label", None)
    rows["opening"] = rows.pop("clean_text").str[:_OPENING_CHARACTERS]
    if rows.empty:
        raise UserError("No document is held out. Raise dtm.held_out.")
    write_frame(path, rows.sort_values("document").astype({"your_label": "string"}))
    return len(rows)


def score_check_sheet(context: RunContext, path: Path) -> dict[str, Any]:
    """Return the accuracy of the documents' labels against those in the sheet at `path`."""
    columns = {"doc_id": "document docid", "your_label": "yourlabel truelabel label"}
    rows = read_auxiliary_table(path, columns, list(columns)).dropna()
    if rows.empty:
        raise UserError(f"{path} has no label in its your_label column yet.")
    rows["doc_id"] = rows["doc_id"].str.lower().str.removeprefix(ID_PREFIX)
    require_fresh(context, INDEX_STAGE)
    labels = context.warehouse.read_pandas(INDEX_DOCUMENTS, ["doc_id", "label"])
    rows = rows.merge(labels, on="doc_id", how="left")
    if unknown := rows["doc_id"][rows["label"].isna()].tolist():
        raise UserError(f"{path}: {unknown[0]} is not in the warehouse.")
    rows["your_label"] = normalize_labels(context, rows["your_label"], rows["label"])
    errors = rows[rows["label"] != rows["your_label"]].groupby(["your_label", "label"]).size()
    disagreements = errors.sort_values(ascending=False).reset_index(name="documents")
    return {
        "checked": len(rows),
        "accuracy": 1 - int(errors.sum()) / len(rows),
        "disagreements": disagreements.to_dict("records"),
    }
