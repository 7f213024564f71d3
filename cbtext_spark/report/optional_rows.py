"""Chart data from the commands that a run does not include."""

from typing import Any

import pandas as pd

from cbtext_spark.measures.classify.stage import CLASSIFY_STAGE
from cbtext_spark.measures.classify.tables import CLASSIFIER_SCORES, DOCUMENT_CLASSES
from cbtext_spark.measures.entities.stage import ENTITIES_STAGE
from cbtext_spark.measures.entities.tables import ENTITY_COUNTS
from cbtext_spark.measures.lexical.stage import MEASURE_STAGE
from cbtext_spark.measures.lexical.tables import DOCUMENT_MEASURES
from cbtext_spark.regression.curve import build_curve_spec
from cbtext_spark.regression.robustness import ROBUSTNESS_STAGE
from cbtext_spark.regression.specifications import TITLES
from cbtext_spark.regression.stage import REGRESS_STAGE, read_panels
from cbtext_spark.regression.tables import MARGINAL_EFFECTS, POLICY_RATES, REGRESSION_ROBUSTNESS
from cbtext_spark.report import corpus_rows
from cbtext_spark.report.index_rows import format_months
from cbtext_spark.report.page import Tables
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import get_state
from cbtext_spark.runner.stage import Stage
from cbtext_spark.sentences.stage import SENTENCES_STAGE

_DIGITS = 4
_OPTIONAL_PARTS: dict[str, Stage[Any]] = {
    "stance and themes": SENTENCES_STAGE,
    "regressions on the policy rate": REGRESS_STAGE,
    "the specification curve": ROBUSTNESS_STAGE,
    "readability": MEASURE_STAGE,
    "names mentioned": ENTITIES_STAGE,
    "classifiers' scores": CLASSIFY_STAGE,
}


def list_fresh_instances(context: RunContext, stage: Stage[Any]) -> list[Stage[Any]]:
    return [s for s in stage.list_instances(context) if get_state(context, s) == "fresh"]


def list_missing_parts(context: RunContext) -> dict[str, str]:
    """Return each part that is absent or stale, with the command that computes it."""
    return {
        part: f"cbtext {stage.command or stage.name}"
        for part, stage in _OPTIONAL_PARTS.items()
        if not list_fresh_instances(context, stage)
    }


def collect_optional_rows(context: RunContext, documents: pd.DataFrame) -> Tables:
    read_pandas = context.warehouse.read_pandas
    tables = {}
    numbers = documents[["doc_id", "document"]]
    if list_fresh_instances(context, REGRESS_STAGE):
        tables |= _collect_regression_rows(context, documents)
    if list_fresh_instances(context, ROBUSTNESS_STAGE):
        variants = read_pandas(REGRESSION_ROBUSTNESS, REGRESSION_ROBUSTNESS.names)
        groups = variants.dropna(subset="estimate").groupby(["bank", "term"], sort=False)
        specs = [(bank, build_curve_spec(term, rows)) for (bank, term), rows in groups]
        tables |= {"curve": variants, "curve_specs": pd.DataFrame(specs, columns=["bank", "spec"])}
    if list_fresh_instances(context, MEASURE_STAGE):
        grades = numbers.merge(read_pandas(DOCUMENT_MEASURES, ["doc_id", "flesch_kincaid"]))
        tables["readability"] = grades.drop(columns="doc_id").dropna().round(_DIGITS)
    if list_fresh_instances(context, ENTITIES_STAGE):
        tables["entities"] = corpus_rows.list_top_entities(
            context.warehouse.stream_batches(ENTITY_COUNTS, ENTITY_COUNTS.names)
        )
    if models := [stage.model for stage in list_fresh_instances(context, CLASSIFY_STAGE)]:
        tables["classifiers"] = read_pandas(CLASSIFIER_SCORES, CLASSIFIER_SCORES.names)
        classes = read_pandas(DOCUMENT_CLASSES, ["doc_id", "model", "net_score"])
        scores = numbers.merge(classes[classes["model"].isin(models)])
        tables["classes"] = scores.drop(columns="doc_id").dropna().round(_DIGITS)
    return tables


def _collect_regression_rows(context: RunContext, documents: pd.DataFrame) -> Tables:
    read_pandas = context.warehouse.read_pandas
    panels = [
        pd.DataFrame([*lines, *([note] for note in notes)], columns=["term", *header[1:]]).assign(
            bank=bank
        )
        for bank, (header, *lines), notes in read_panels(context)
    ]
    effects = read_pandas(MARGINAL_EFFECTS, MARGINAL_EFFECTS.names)
    effects = effects[effects["term"].isin(context.get_summary(REGRESS_STAGE).text_terms)]
    rates = format_months(read_pandas(POLICY_RATES, POLICY_RATES.names))
    months = format_months(documents.rename(columns={"date": "month"})).groupby("bank")["month"]
    first, last = (rates["bank"].map(months.agg(bound)) for bound in ("first", "last"))
    return {
        "regression": pd.concat(panels),
        "effects": effects.replace({"specification": TITLES}),
        "rate": rates.loc[rates["month"].between(first, last), ["bank", "month", "rate"]],
    }
