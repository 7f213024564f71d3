"""Chart data for the corpus and its optional measures."""

import pandas as pd
import pyarrow as pa

from cbtext_spark.dtm.stage import DTM_STAGE
from cbtext_spark.dtm.tables import POOLED
from cbtext_spark.io.sql import run_query
from cbtext_spark.measures.lexical.stage import compute_zipf_rows
from cbtext_spark.runner.context import RunContext
from cbtext_spark.tokens.tables import TOKENS

_CLOUD_WORDS = 50
_BAR_COUNT = 15
_ENTITY_COUNT = 15
# A term that leads in any of a bank's years is listed in all of them, so its sums over years are exact.
# The rows of `spectrum` have no term, and count terms by their frequency, for the Zipf fit.
_TERM_QUERY = f"""
    WITH counts AS MATERIALIZED (
        SELECT bank, year, term, count(*) AS count FROM (
            SELECT documents.bank, year, unnest(tokens) AS term FROM tokens JOIN documents USING (doc_id)
        ) GROUP BY ALL
    ), totals AS MATERIALIZED (
        SELECT bank, term, sum(count)::BIGINT AS count FROM counts GROUP BY ALL
    ), leading_terms AS (
        SELECT bank,
            unnest(min_by(term, (-count, term), {_CLOUD_WORDS})[:if(phrase, {_BAR_COUNT}, {_CLOUD_WORDS})]) AS term
        FROM (SELECT *, contains(term, '_') AS phrase FROM (FROM counts UNION ALL BY NAME FROM totals))
        GROUP BY bank, year, phrase
    ), spectrum AS (
        SELECT bank, count, count(*) AS terms
        FROM (FROM totals UNION ALL BY NAME SELECT term, sum(count)::BIGINT AS count FROM totals GROUP BY term)
        GROUP BY ALL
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
    """Return the most frequent words and phrases by bank and year, and the Zipf curves."""
    bank_ids, banks = documents["bank"].factorize(sort=True)  # numbers are quicker to group by
    rows = run_query(
        _TERM_QUERY,
        tokens=context.warehouse.stream_batches(TOKENS, ["doc_id", "tokens"]),
        documents=pa.table(documents[["doc_id", "year"]].assign(bank=bank_ids)),
    )
    rows["bank"] = rows["bank"].map(pd.Series(banks))
    spectrum = rows.dropna(subset="terms").fillna({"bank": POOLED}).astype({"terms": int})
    spectrum = spectrum.rename(columns={"bank": "scope", "count": "total_count", "terms": "count"})
    spectrum = spectrum[spectrum["scope"].isin(context.get_summary(DTM_STAGE).scopes)]
    top = rows.dropna(subset="term").drop(columns="terms").sort_values(["bank", "term", "year"])
    top = top.assign(phrase=top["term"].str.contains("_"), term=top["term"].str.replace("_", " "))
    return {
        "frequencies": top.astype({"year": int}),
        "zipf": compute_zipf_rows(context, spectrum),
    }


def list_top_entities(counts: pa.RecordBatchReader) -> pd.DataFrame:
    sql = f"""
        SELECT bank, type, name, sum(mentions)::BIGINT AS mentions FROM counts GROUP BY bank, type, name
        QUALIFY rank() OVER (PARTITION BY bank ORDER BY sum(mentions) DESC, name) <= {_ENTITY_COUNT}
    """
    return _select_top_rows(
        run_query(sql, counts=counts), ["bank"], "mentions", "name", _ENTITY_COUNT
    )


def list_revised_months(revisions: pa.RecordBatchReader) -> pd.DataFrame:
    """Return each bank's most recently revised months; the limit bounds the page size."""
    sql = """
        SELECT bank, vintage, strftime(month, '%Y-%m') AS month, count(*) AS documents,
            max(value_before) AS before, max(value_after) AS after
        FROM revisions GROUP BY ALL HAVING before IS DISTINCT FROM after
    """
    rows = run_query(sql, revisions=revisions)
    return _select_top_rows(rows, ["bank"], "vintage", "month", _BAR_COUNT).drop(columns="rank")
