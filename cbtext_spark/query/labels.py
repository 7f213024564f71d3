"""The stored label of each document."""

import pandas as pd

from cbtext_spark.index.stage import INDEX_STAGE
from cbtext_spark.index.tables import INDEX_DOCUMENTS
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import get_state, require_fresh


def read_labels(context: RunContext, is_required: bool = True) -> pd.Series:
    """Return the labels by `doc_id`. Unless `is_required`, a warehouse without an index has none."""
    if is_required or get_state(context, INDEX_STAGE) != "missing":
        require_fresh(context, INDEX_STAGE)
    rows = context.warehouse.read_pandas(INDEX_DOCUMENTS, ["doc_id", "label"])
    return rows.set_index("doc_id")["label"]
