"""Chart data for the corpus and its optional measures."""

import pandas as pd
import pyarrow as pa

from cbtext_spark.dtm.stage import DTM_STAGE
from cbtext_spark.dtm.tables import POOLED
from cbtext_spark.io.sql import run_query
from cbtext_spark.measures.lexical.stage import compute_zipf_rows
from cbtext_spark.runner.context import RunContext
from cbtext_spark.tokens.tables import TOKENS

_PERIOD_YEARS = 5
_CLOUD_WORDS = 50
_BAR_COUNT = 15
_ENTITY_COUNT = 15
# A term that leads in any of a bank's periods is listed in all of them, so sums of periods are exact.
# The rows of `spectrum` have no term, and count terms by their frequency, for the Zipf fit.
_TERM_QUERY = f"""
    WITH counts AS MATERIALIZED (
        SELECT bank, period, term, count(*) AS count FROM (
            SELECT documents.bank, period, unnest(tokens) AS term FROM tokens JOIN documents USING (doc_id)
        ) GROUP BY ALL
    ), totals AS MATERIALIZED (
        SELECT bank, period, term, sum(count)::BIGINT AS count FROM counts GROUP BY ROLLUP (bank, period), term
    ), leading_terms AS (
        SELECT bank,
            unnest(min_by(term, (-count, term), {_CLOUD_WORDS})[:if(phrase, {_BAR_COUNT}, {_CLOUD_WORDS})]) AS term
        FROM (SELECT *, contains(term, '_') AS phrase FROM totals) GROUP BY bank, period, phrase
    ), spectrum AS (
        SELECT bank, count, count(*) AS terms FROM totals WHERE period IS NULL GROUP BY ALL
    )
    FROM counts SEMI JOIN leading_terms USING (bank, term) UNION ALL BY NAME FROM spectrum
"""


def _select_top_rows(
    rows: pd.DataFrame, groups: list[str], amount: str, name: str, limit: int
) -> pd.DataFrame:
    ascending = [*(True for _ in groups), False, True]
    ranked = rows.sort_values([*groups, amount, name], ascending=ascending)
    ranked["rank"] = ranked.groupby(groups).cumcount() + 1
    return ranked[ranked["rank"] <= limit]


def list_frequent_terms(context: RunContext, documents: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the most frequent words and phrases by bank and period, and the Zipf curves."""
    periods = documents["year"] - documents["year"] % _PERIOD_YEARS
    rows = run_query(
        _TERM_QUERY,
        tokens=context.warehouse.stream_batches(TOKENS, ["doc_id", "tokens"]),
        documents=pa.table(documents[["doc_id", "bank"]].assign(period=periods)),
    )
    spectrum = rows.dropna(subset="terms").fillna({"bank": POOLED}).astype({"terms": int})
    spectrum = spectrum.rename(columns={"bank": "scope", "count": "total_count", "terms": "count"})
    spectrum = spectrum[spectrum["scope"].isin(context.get_summary(DTM_STAGE).scopes)]
    top = rows.dropna(subset="term").drop(columns="terms").sort_values(["bank", "term", "period"])
    top = top.assign(phrase=top["term"].str.contains("_"), term=top["term"].str.replace("_", " "))
    return {
        "frequencies": top.astype({"period": int}),
        "zipf": compute_zipf_rows(context, spectrum),
    }


def average_readability_by_year(measures: pd.DataFrame, documents: pd.DataFrame) -> pd.DataFrame:
    groups = measures.merge(documents, on="doc_id").groupby(["bank", "year"], as_index=False)
    return groups.agg(grade=("flesch_kincaid", "mean"), documents=("doc_id", "size"))


def list_top_entities(counts: pa.RecordBatchReader) -> pd.DataFrame:
    sql = f"""
        SELECT bank, type, name, sum(mentions)::BIGINT AS mentions FROM counts GROUP BY bank, type, name
        QUALIFY rank() OVER (PARTITION BY bank ORDER BY sum(mentions) DESC, name) <= {_ENTITY_COUNT}
    """
    return _select_top_rows(
        run_query(sql, counts=counts), ["bank"], "mentions", "name", _ENTITY_COUNT
    )


def average_class_scores_by_year(classes: pd.DataFrame, documents: pd.DataFrame) -> pd.DataFrame:
    dated = classes.dropna(subset="net_score").merge(documents, on="doc_id")
    return dated.groupby(["bank", "model", "year"])["net_score"].mean().reset_index(name="value")


def list_revised_months(revisions: pa.RecordBatchReader) -> pd.DataFrame:
    """Return each bank's most recently revised months; the limit bounds the page size."""
    sql = """
        SELECT bank, vintage, strftime(month, '%Y-%m') AS month, count(*) AS documents,
            max(value_before) AS before, max(value_after) AS after
        FROM revisions GROUP BY ALL HAVING before IS DISTINCT FROM after
    """
    rows = run_query(sql, revisions=revisions)
    return _select_top_rows(rows, ["bank"], "vintage", "month", _BAR_COUNT).drop(columns="rank")
