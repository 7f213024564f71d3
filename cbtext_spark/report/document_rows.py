"""One row for each document, from which the page computes every selection."""

import pandas as pd
import pyarrow as pa

from cbtext_spark.errors import UserError
from cbtext_spark.index.tables import INDEX_DOCUMENTS
from cbtext_spark.io.sql import run_query
from cbtext_spark.measures.classify.stage import CLASSIFY_STAGE
from cbtext_spark.query.diff import (
    describe_missing_decisions,
    list_changes,
    read_candidates,
    select_decision_documents,
    select_statement_pair,
)
from cbtext_spark.query.documents import METADATA_COLUMNS, read_documents
from cbtext_spark.query.measure_names import SENTENCE_MEASURES, list_class_shares, resolve_measure
from cbtext_spark.query.parts import split_documents
from cbtext_spark.query.speakers import read_speakers
from cbtext_spark.report.optional_rows import list_fresh_instances
from cbtext_spark.runner.context import RunContext
from cbtext_spark.sentences.tables import DOCUMENT_THEMES
from cbtext_spark.sentences.themes import WHOLE_DOCUMENT
from cbtext_spark.sentiment.tables import MAIN_LEXICON
from cbtext_spark.text.decisions import describe_decisions
from cbtext_spark.text.turns import OWN_SECTIONS
from cbtext_spark.topics.tables import DOCUMENT_TOPICS, NO_TOPIC

_MAX_NAME_CHARACTERS = 160
# More decimal digits would only enlarge the page.
_DOCUMENT_DIGITS = 5
_THEME_DIGITS = 3


def get_index_measure(context: RunContext) -> str:
    """Return the page's name for the score that drives the index."""
    return "tone" if context.settings.index.lexicon == MAIN_LEXICON else "score"


def list_shown_shares(context: RunContext) -> list[str]:
    """Return the measures of the classes of each fresh classifier."""
    models = {stage.model for stage in list_fresh_instances(context, CLASSIFY_STAGE)}
    return [name for name in list_class_shares(context) if name.partition(":")[0] in models]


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
        values = read_pandas(
            DOCUMENT_THEMES, ["doc_id", "theme", "sentences", *SENTENCE_MEASURES, "decision"]
        )
        is_whole = values["theme"] == WHOLE_DOCUMENT
        rows = rows.merge(
            values[is_whole].drop(columns=["theme", "attention", "sentences"]), "left"
        )
        values = rows[["doc_id", "document"]].merge(values[~is_whole & (values["attention"] > 0)])
        tables["theme_values"] = values.drop(columns=["doc_id", "decision"]).round(_THEME_DIGITS)
    for name in list_shown_shares(context):
        shares = resolve_measure(context, name).read_values(rows["doc_id"])
        rows[name] = rows["doc_id"].map(shares).round(_THEME_DIGITS)
    rows[get_index_measure(context)] = rows.pop("net_score")
    return tables | {"documents": rows.round(_DOCUMENT_DIGITS)}


def list_redlines(context: RunContext, documents: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return each bank's `last_decisions`, or the reason for none, and the runs of their `redlines`."""
    candidates = dict(
        list(read_candidates(context, select_decision_documents(documents)).groupby("bank"))
    )
    decisions = []
    runs = []
    for bank, rows in documents.groupby("bank"):
        try:
            if bank not in candidates:
                raise UserError(describe_missing_decisions(rows))
            current, previous = select_statement_pair(candidates[bank], is_date_fixed=False)
            changes = list_changes(
                previous["clean_text"], current["clean_text"], keeps_paragraphs=True
            )
            runs += [(bank, *change) for change in changes]
        except UserError as cause:
            decisions.append({"bank": bank, "summary": str(cause)})
            continue
        dates = {"date": str(current["date"]), "previous_date": str(previous["date"])}
        summary = _summarize_statement(documents, current["doc_id"], previous["doc_id"])
        decisions.append({"bank": bank, "kind": current["kind"], "summary": summary, **dates})
    return {
        "last_decisions": pd.DataFrame(decisions),
        "redlines": pd.DataFrame(runs, columns=["bank", "change", "text"]),
    }


def _summarize_statement(documents: pd.DataFrame, doc_id: str, previous_id: str) -> str:
    """Return the decision and the stance of `doc_id`, each beside that of `previous_id`."""
    if "stance" not in documents:
        return ""
    pair = documents.set_index("doc_id").loc[[doc_id, previous_id]]
    stances = "Stance: {:+.2f}; before, {:+.2f}.".format(*pair["stance"])
    return f"{describe_decisions(*pair['decision'])} {stances}"


def read_section_stances(context: RunContext, documents: pd.DataFrame) -> pd.DataFrame:
    """Return the `stance` of each `section` of the transcripts that have questions."""
    transcripts = documents.loc[
        documents["doc_id"].isin(read_speakers(context).turns["doc_id"].unique())
    ]
    parts = split_documents(context, transcripts[["doc_id", "document"]], ["section"], OWN_SECTIONS)
    stances = parts.read_values(resolve_measure(context, "stance"), parts.rows)
    return (
        parts.rows[["document", "section"]].assign(stance=stances.round(_DOCUMENT_DIGITS)).dropna()
    )


def read_topic_shares(context: RunContext, documents: pd.DataFrame) -> pd.DataFrame:
    """Return each `document`'s `shares` by topic, in thousandths."""
    sql = """
        SELECT document, list(round(1000 * share)::INT ORDER BY topic) AS shares
        FROM shares JOIN documents USING (doc_id) GROUP BY document ORDER BY document
    """
    return run_query(
        sql,
        shares=context.warehouse.stream_batches(DOCUMENT_TOPICS, ["doc_id", "topic", "share"]),
        documents=pa.table(documents[["doc_id", "document"]]),
    )
