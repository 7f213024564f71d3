"""The `topic-effects` command: each topic's share, regressed on the documents' columns."""

from collections.abc import Sequence

import pandas as pd

from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.ingest.stage import get_user_column_types
from cbtext_spark.io.columns import to_identifier
from cbtext_spark.query.documents import (
    DocumentQuery,
    list_queried_columns,
    read_documents,
    resolve_bank_groups,
    select_documents,
)
from cbtext_spark.query.topic_shares import read_share_matrix, require_one_model
from cbtext_spark.regression.share_effects import estimate_effects
from cbtext_spark.runner.context import RunContext


def compute_topic_effects(
    context: RunContext,
    query: DocumentQuery,
    on: Sequence[str],
    categories: Sequence[str],
    cluster: str | None,
) -> pd.DataFrame:
    """Return a row for each topic and term. A document that lacks a column's value is left out."""
    categories = list(map(to_identifier, categories))
    regressors = list(dict.fromkeys([*map(to_identifier, on), *categories]))
    cluster = to_identifier(cluster) if cluster else None
    names = list(dict.fromkeys([*regressors, *filter(None, [cluster])]))
    documents = read_documents(context, [*names, *list_queried_columns(context, query)])
    documents = select_documents(context, query, documents)
    documents["bank"] = documents["bank"].replace(resolve_bank_groups(context, query.banks))
    if "year" not in documents:
        documents["year"] = pd.to_datetime(documents["date"]).dt.year
    if unknown := [name for name in names if name not in documents]:
        hint = suggest_name(unknown[0], [*documents, *get_user_column_types(context)])
        raise UserError(f"There is no column '{unknown[0]}'. {hint}")
    shares, topics = read_share_matrix(context, documents["doc_id"])
    require_one_model(topics["model_id"])
    rows = documents.set_index("doc_id", drop=False).loc[shares.index, names].dropna()
    covariates = rows[regressors].astype(dict.fromkeys(categories, str))
    effects = estimate_effects(
        shares.loc[rows.index], covariates, rows[cluster] if cluster else None
    )
    effects = effects.rename(columns={"outcome": "topic"}).assign(documents=len(rows))
    return topics[["topic", "name"]].merge(effects)
