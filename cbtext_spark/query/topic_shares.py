"""Topic shares as a measure, and as columns by document."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.io.columns import normalize_name, to_identifier
from cbtext_spark.query.measures import Measure
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.topics.labels_stage import LABELS_STAGE
from cbtext_spark.topics.stage import describe_topics, load_topic_models
from cbtext_spark.topics.tables import DOCUMENT_TOPICS, TOPIC_LABELS, TOPICS

TOPIC_SHARE = "topic_share"


def read_topics(context: RunContext) -> pd.DataFrame:
    """Return each topic's `model_id`, `topic`, `name`, `stability` and `label`."""
    require_fresh(context, LABELS_STAGE)
    rows = context.warehouse.read_pandas(TOPICS)
    if rows["name"].isna().any():  # until format 2 is migrated
        rows = describe_topics(context, load_topic_models(context))
    labels = context.warehouse.read_pandas(TOPIC_LABELS, ["model_id", "topic", "label"])
    return rows[["model_id", "topic", "name", "stability"]].merge(labels)


def read_share_matrix(
    context: RunContext, doc_ids: Collection[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the shares of `doc_ids`, with a column for each topic, and their model's topics."""
    topics = read_topics(context)
    rows = context.warehouse.read_pandas(DOCUMENT_TOPICS, DOCUMENT_TOPICS.names, doc_ids)
    topics = topics[topics["model_id"].isin(rows["model_id"].unique())]
    return rows.pivot(index="doc_id", columns="topic", values="share"), topics


def require_one_model(model_ids: pd.Series) -> None:
    if model_ids.nunique() > 1:
        raise UserError(
            "Each bank has its own topics. Select one bank with --bank, or use a label."
        )


@dataclass(frozen=True)
class TopicShare(Measure):
    """The share of one topic, or the sum over a label's topics."""

    topic: str = ""  # a number, a name or a label

    description = "Share of the document's words"
    has_sentences = False
    source = "topics"

    @cached_property
    def _matches(self) -> tuple[pd.DataFrame, bool]:
        """The topics that `topic` names, and whether it is their label."""
        topics = read_topics(self.context)
        key = normalize_name(self.topic)
        names = topics["name"].map(normalize_name)
        first_terms = topics["name"].str.partition(" / ")[0].map(normalize_name)
        is_label = topics["label"].map(normalize_name) == key
        # A keyword topic may be named like a label, and then the upper case means the label.
        if (topics["label"] == self.topic).any():
            return topics[is_label], True
        for is_match in (
            topics["topic"].astype(str) == key,
            names == key,
            is_label,
            first_terms == key,
        ):
            if is_match.any():
                return topics[is_match], is_match is is_label
        known = [*topics["name"], *topics["label"].unique()]
        hint = suggest_name(self.topic, known)
        raise UserError(f"No topic has the number, name or label '{self.topic}'. {hint}")

    @property
    def term(self) -> str:
        return f"{self.name}_{to_identifier(self.topic)}"

    def describe_columns(self) -> dict[str, str]:
        topics, is_label = self._matches
        first = topics.iloc[0]
        title = f"{first['topic']}: {first['name']}" if len(topics) == 1 else self.topic
        return super().describe_columns() | {"topic": first["label"] if is_label else title}

    def validate_options(self) -> None:
        super().validate_options()
        if not self.topic:
            raise UserError(
                f"{self.name} needs --topic: a number, name or label. See: cbtext show topics"
            )
        topics, is_label = self._matches
        if not is_label and topics["model_id"].duplicated().any():
            options = "; ".join(topics["topic"].astype(str) + ": " + topics["name"])
            raise UserError(f"--topic '{self.topic}' may be any of {options}.")

    def _read_stored_values(self, doc_ids: Collection[str]) -> pd.Series:
        topics, is_label = self._matches
        keys = pa.array(topics["model_id"] + " " + topics["topic"].astype(str), pa.string())

        def sum_shares(batch: pa.RecordBatch) -> pa.Table:
            row_keys = pc.binary_join_element_wise(
                batch["model_id"], batch["topic"].cast("string"), " "
            )
            shares = pc.if_else(pc.is_in(row_keys, keys), batch["share"], 0.0)
            rows = pa.table(batch.select(["model_id", "doc_id"])).append_column("share", shares)
            return rows.group_by(["model_id", "doc_id"]).aggregate([("share", "sum")])

        names = DOCUMENT_TOPICS.names
        empty = sum_shares(pa.RecordBatch.from_pylist([], DOCUMENT_TOPICS.select_schema(names)))
        parts = self.context.warehouse.map_batches(DOCUMENT_TOPICS, names, doc_ids, sum_shares)
        rows = pa.concat_tables([empty, *parts]).to_pandas()
        if not is_label:
            require_one_model(rows["model_id"])
            rows = rows[rows["model_id"].isin(topics["model_id"])]
        return rows.groupby("doc_id")["share_sum"].sum()
