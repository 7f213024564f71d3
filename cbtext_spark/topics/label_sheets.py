"""The spreadsheet in which the user labels topics."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from cbtext_spark.errors import UserError
from cbtext_spark.io.auxiliary_tables import read_auxiliary_table
from cbtext_spark.io.table_writers import get_writer, write_frame
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.execution import refresh_stage
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.topics.labels import compute_signature
from cbtext_spark.topics.labels_stage import LABELS_STAGE
from cbtext_spark.topics.seeds import FALLBACK_LABEL, load_seeds
from cbtext_spark.topics.stage import TOPICS_STAGE, load_topic_models
from cbtext_spark.topics.tables import HEADLINE, NO_TOPIC, TOPIC_LABELS, TOPICS
from cbtext_spark.topics.typical_documents import list_typical_documents
from cbtext_spark.warehouse.manifest import UserLabel

ID_PREFIX = "id-"  # keeps a spreadsheet from parsing a hash as a number
_COLUMNS = (
    "scope topic name label suggested doubtful stability terms typical_documents model".split()
)


def require_new_sheet(path: Path) -> None:
    get_writer(path.name)
    if path.exists():
        raise UserError(
            f"{path} exists, and may hold your edits. Delete it, or name another --out."
        )


def write_topic_sheet(context: RunContext, path: Path) -> int:
    """Write each topic's label, terms and typical documents to `path`; return the topic count."""
    require_new_sheet(path)
    require_fresh(context, LABELS_STAGE)
    key = ["model_id", "topic"]
    typical = list_typical_documents(context, 3)
    typical["typical_documents"] = typical["title"] + " (" + typical["date"].astype(str) + ")"
    read_pandas = context.warehouse.read_pandas
    rows = read_pandas(TOPICS).merge(read_pandas(TOPIC_LABELS), on=key)
    rows = rows.join(typical.groupby(key)["typical_documents"].agg(" | ".join), on=key)
    rows = rows.assign(terms=rows["top_terms"].map(" ".join), model=ID_PREFIX + rows["model_id"])
    write_frame(path, rows.sort_values(["scope", "topic"])[_COLUMNS])
    return len(rows)


def normalize_labels(
    context: RunContext, labels: pd.Series, existing: Iterable[str] = ()
) -> pd.Series:
    """Unify `labels` that differ only in case or spacing, with the built-in and `existing` ones."""
    spellings: dict[str, str] = {}

    def normalize_label(label: str) -> str:
        label = re.sub(r"^'(?=[=+\-@])", "", " ".join(label.split()))
        return spellings.setdefault(re.sub(r"[ _-]", "", label.casefold()), label)

    seeds = load_seeds(context.settings.labels)
    for label in (*seeds, FALLBACK_LABEL, HEADLINE, NO_TOPIC, *existing):
        normalize_label(label)
    return labels.map(normalize_label, na_action="ignore")


def read_topic_sheet(context: RunContext, path: Path) -> list[UserLabel]:
    """Return the user's labels, updated with the sheet at `path`.

    A sheet replaces the labels of its scope's earlier models.
    """
    columns = {"model": "model modelid", "topic": "topic", "label": "label"}
    rows = read_auxiliary_table(path, columns, list(columns)).dropna(subset="label")
    rows["label"] = normalize_labels(context, rows["label"])
    refresh_stage(context, TOPICS_STAGE)
    models = {model.model_id: model for model in load_topic_models(context)}
    labels: dict[tuple[str, int], UserLabel] = {}
    for model_cell, topic_cell, label in rows[list(columns)].to_numpy():
        model = models.get((model_cell or "").lower().removeprefix(ID_PREFIX))
        if model is None:
            raise UserError(
                f"{path} is for another model. Write a new sheet: cbtext label --out FILE"
            )
        number = re.fullmatch(r"([0-9]+)([.,]0+)?", topic_cell or "")
        if not number or (topic := int(number[1])) >= model.k:
            raise UserError(f"{path}: '{topic_cell}' is not a topic from 0 to {model.k - 1}.")
        if label in (HEADLINE, NO_TOPIC):
            raise UserError(
                f"{path}: {label} is a reserved name. Give topic {topic} another label."
            )
        entry = UserLabel(
            scope=model.scope,
            model_id=model.model_id,
            topic=topic,
            label=label,
            signature=compute_signature(model, topic),
        )
        if labels.setdefault((model.model_id, topic), entry).label != label:
            raise UserError(f"{path} gives topic {topic} two labels.")
    model_ids = {entry.scope: entry.model_id for entry in labels.values()}
    earlier = {
        (entry.model_id, entry.topic): entry
        for entry in context.manifest.user_labels
        if model_ids.get(entry.scope, entry.model_id) == entry.model_id
    }
    return list((earlier | labels).values())
