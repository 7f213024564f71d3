"""The `regress` stage: documents' values, rates, macro series -> regression and its companions."""

from collections import defaultdict
from dataclasses import dataclass

import pandas as pd
from pydantic import BaseModel

from cbtext_spark.index.stage import INDEX_STAGE
from cbtext_spark.index.tables import SENTIMENT_INDEX
from cbtext_spark.regression import formatting, tables
from cbtext_spark.regression.macro import compute_monthly_rate
from cbtext_spark.regression.samples import MONTHLY, Design, add_text_term
from cbtext_spark.regression.series_files import RATE
from cbtext_spark.regression.specifications import POLICY_LABEL, Rows, regress_bank
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.stage import Stage
from cbtext_spark.topics.tables import HEADLINE

_ESTIMATION_TABLES = {
    "estimates": tables.REGRESSION,
    "fits": tables.REGRESSION_FITS,
    "effects": tables.MARGINAL_EFFECTS,
    "forecasts": tables.FORECAST_TESTS,
}
_TABLES = _ESTIMATION_TABLES | {
    "rates": tables.POLICY_RATES,
    "correlations": tables.RATE_CORRELATIONS,
}


@dataclass(frozen=True)
class RegressionInputs:
    design: Design
    documents: pd.DataFrame  # `bank`, `date`, and a column for each of `text_terms`
    text_terms: list[str]
    selection_note: str = ""  # names the documents


class RegressSummary(BaseModel):
    banks_without_documents: list[str]
    banks_without_rates: list[str]
    months_without_index: dict[str, int]
    text_terms: list[str] = [POLICY_LABEL, HEADLINE]
    note: str = formatting.describe_model()


class RegressStage(Stage[RegressSummary]):
    name = "regress"
    command = "regress --rates FILE"
    dependencies = (INDEX_STAGE,)
    summary_type = RegressSummary
    aggregate_tables = tuple(_TABLES.values())

    def __init__(self, inputs: RegressionInputs | None = None) -> None:
        self._inputs = inputs

    def aggregate(self, context: RunContext) -> RegressSummary:
        inputs = self._inputs
        assert inputs
        design = inputs.design
        index = context.warehouse.read_pandas(SENTIMENT_INDEX)
        rates = design.series[design.series["series"] == RATE]
        rate_banks = set(rates["bank"])
        document_banks = set(inputs.documents["bank"])
        rows = defaultdict(list)
        for bank in (banks := sorted(rate_banks & document_banks)):
            context.progress.start_step(bank, 1 / len(banks))
            parts = regress_bank(design, bank, build_bank_sample(inputs, bank), inputs.text_terms)
            parts |= _compare_with_rate(
                design, bank, *(t[t["bank"] == bank] for t in (index, rates))
            )
            for part, part_rows in parts.items():
                rows[part] += [row | {"bank": bank} for row in part_rows]
        for part, table in _TABLES.items():
            context.overwrite_table(table, pd.DataFrame(rows[part], columns=table.names))
        context.execution.rows_in = len(design.series)
        baselines = (row for row in rows["fits"] if row["specification"] == "baseline")
        return RegressSummary(
            banks_without_documents=sorted(rate_banks - set(index["bank"])),
            banks_without_rates=sorted(document_banks - rate_banks),
            months_without_index={row["bank"]: row["without_index"] for row in baselines},
            text_terms=inputs.text_terms,
            note=_build_note(inputs, banks),
        )


REGRESS_STAGE = RegressStage()


def _build_note(inputs: RegressionInputs, banks: list[str]) -> str:
    design = inputs.design
    exclusions = [
        f"{bank}, {first or 'the start'} to {last or 'the end'}"
        for bank, first, last in design.excluded
        if bank in banks
    ]
    controls = {name for bank in banks for name in design.list_controls(bank)}
    sentences = [
        formatting.describe_model(design.sample == MONTHLY, design.horizon, design.newey_west),
        inputs.selection_note,
        f"Excluded: {'; '.join(exclusions) or 'no period'}.",
        formatting.describe_controls(controls),
        "A column marked alone has neither the last decision nor a control.",
    ]
    return " ".join(filter(None, sentences))


def build_bank_sample(inputs: RegressionInputs, bank: str) -> pd.DataFrame:
    design = inputs.design
    documents = inputs.documents[inputs.documents["bank"] == bank]
    rows = design.build_sample(bank, documents["date"], design.sample)
    for term in inputs.text_terms:
        rows = add_text_term(rows, term, documents["date"], documents[term], design.lags)
    return design.select_periods(bank, rows)


def read_panels(context: RunContext) -> list[formatting.Panel]:
    rows = {
        name: context.warehouse.read_pandas(table) for name, table in _ESTIMATION_TABLES.items()
    }
    return formatting.build_panels(rows, context.get_summary(REGRESS_STAGE).text_terms)


def _compare_with_rate(design: Design, bank: str, index: pd.DataFrame, rates: pd.DataFrame) -> Rows:
    """Return the rows of `rates` and `correlations`, for the published index."""
    index = index.assign(month=pd.to_datetime(index["month"]))
    months = index.pivot(index="month", columns="series", values="value")
    months = months.reindex(columns=[HEADLINE, POLICY_LABEL]).assign(
        filtered=index[index["series"] == HEADLINE].set_index("month")["filtered"],
        rate=compute_monthly_rate(rates).to_timestamp(),
    )
    months = months.dropna(subset="rate").astype(float)
    selected = design.select_periods(bank, months)
    correlations = selected.corr(min_periods=3)["rate"].drop("rate")
    return {
        "rates": [{"month": month.date(), "rate": rate} for month, rate in months["rate"].items()],
        "correlations": [
            {"series": name, "months": selected[name].count(), "correlation": correlation}
            for name, correlation in correlations.items()
        ],
    }
