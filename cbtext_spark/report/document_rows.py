"""One row for each document, from which the page computes every selection."""

from contextlib import suppress

import pandas as pd
import pyarrow as pa

from cbtext_spark.errors import UserError
from cbtext_spark.index.tables import INDEX_DOCUMENTS
from cbtext_spark.io.sql import run_query
from cbtext_spark.query.diff import list_changes, read_candidates, select_statement_pair
from cbtext_spark.query.documents import METADATA_COLUMNS, read_documents
from cbtext_spark.query.measure_names import SENTENCE_MEASURES
from cbtext_spark.runner.context import RunContext
from cbtext_spark.sentences.tables import DOCUMENT_THEMES
from cbtext_spark.sentences.themes import WHOLE_DOCUMENT
from cbtext_spark.sentiment.tables import MAIN_LEXICON
from cbtext_spark.text.decisions import describe_decisions
from cbtext_spark.topics.tables import DOCUMENT_TOPICS, NO_TOPIC

_MAX_NAME_CHARACTERS = 160
# More decimal digits would only enlarge the page.
_DOCUMENT_DIGITS = 5
_THEME_DIGITS = 3


def get_index_measure(context: RunContext) -> str:
    """Return the page's name for the score that drives the index."""
    return "tone" if context.settings.index.lexicon == MAIN_LEXICON else "score"


def read_document_rows(context: RunContext, has_themes: bool) -> dict[str, pd.DataFrame]:
    """Return `documents` by date, and `theme_values`, whose `document` is a row number of it."""
    read_pandas = context.warehouse.read_pandas
    rows = read_documents(context, ["url"]).reindex(columns=[*METADATA_COLUMNS, "url"])
    scores = read_pandas(INDEX_DOCUMENTS, ["doc_id", "label", "net_score"])
    rows = rows.merge(scores, "left").fillna({"label": NO_TOPIC})
    rows = rows.assign(document=rows.index, year=pd.to_datetime(rows["date"]).dt.year)
    for name in ("title", "speaker"):
        rows[name] = rows[name].str[:_MAX_NAME_CHARACTERS]
    tables = {}
    if has_themes:
        values = read_pandas(DOCUMENT_THEMES, ["doc_id", "theme", *SENTENCE_MEASURES, "decision"])
        is_whole = values["theme"] == WHOLE_DOCUMENT
        rows = rows.merge(values[is_whole].drop(columns=["theme", "attention"]), "left")
        values = rows[["doc_id", "document"]].merge(values[~is_whole & (values["attention"] > 0)])
        tables["theme_values"] = values.drop(columns=["doc_id", "decision"]).round(_THEME_DIGITS)
    rows[get_index_measure(context)] = rows.pop("net_score")
    return tables | {"documents": rows.round(_DOCUMENT_DIGITS)}


def list_redlines(context: RunContext, documents: pd.DataFrame) -> pd.DataFrame:
    """Return the changes in each bank's last statement that has a like predecessor."""
    rows = []
    candidates = read_candidates(context, documents[documents["kind"] == "statement"])
    for bank, statements in candidates.groupby("bank"):
        with suppress(UserError):
            current, previous = select_statement_pair(statements, is_date_fixed=False)
            dates = str(current["date"]), str(previous["date"])
            summary = _summarize_statement(documents, current["doc_id"], previous["doc_id"])
            changes = list_changes(previous["clean_text"], current["clean_text"])
            rows += [(bank, *dates, summary, *change) for change in changes]
    columns = ["bank", "date", "previous_date", "summary", "change", "text"]
    return pd.DataFrame(rows, columns=columns)


def _summarize_statement(documents: pd.DataFrame, doc_id: str, previous_id: str) -> str:
    """Return the decision and the stance of `doc_id`, each beside that of `previous_id`."""
    if "stance" not in documents:
        return ""
    pair = documents.set_index("doc_id").loc[[doc_id, previous_id]]
    stances = "Stance: {:+.2f}; before, {:+.2f}.".format(*pair["stance"])
    return f"{describe_decisions(*pair['decision'])} {stances}"


def sum_topic_shares(context: RunContext, documents: pd.DataFrame) -> pd.DataFrame:
    sql = """
        SELECT bank, kind, year, topic, round(sum(share), 3) AS total
        FROM shares JOIN documents USING (doc_id) GROUP BY ALL ORDER BY ALL
    """
    return run_query(
        sql,
        shares=context.warehouse.stream_batches(DOCUMENT_TOPICS, ["doc_id", "topic", "share"]),
        documents=pa.table(documents[["doc_id", "bank", "kind", "year"]]),
    )
