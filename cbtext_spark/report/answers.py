"""One plain sentence for each bank on whether its texts predict its rate decisions."""

from cbtext_spark.regression.specifications import POLICY_LABEL, SIGNIFICANCE_LEVEL, judge_forecasts
from cbtext_spark.regression.stage import REGRESS_STAGE
from cbtext_spark.regression.tables import FORECAST_TESTS, REGRESSION, REGRESSION_FITS
from cbtext_spark.runner.context import RunContext
from cbtext_spark.topics.tables import HEADLINE

_TERM_TITLES = {POLICY_LABEL: "tone on monetary policy", HEADLINE: "tone"}
# The column that answers is the first of these that was fitted.
_SPECIFICATIONS = ("mon_pol_macro", "mon_pol", "cbsiw_macro", "cbsiw", "series_macro", "series")
_FORECAST_CLAUSES = {
    "better": ", and it improves forecasts",
    "worse": ", but it makes forecasts worse",
    "no difference": ", but it makes no clear difference to forecasts",
}


def describe_answers(context: RunContext) -> dict[str, str]:
    read_pandas = context.warehouse.read_pandas
    key = ["bank", "specification"]
    terms = context.get_summary(REGRESS_STAGE).text_terms
    estimates = read_pandas(REGRESSION).set_index([*key, "term"])
    verdicts = {
        (row.bank, row.specification): judge_forecasts(
            row.log_score - row.baseline_log_score, row.p_value
        )
        for row in read_pandas(FORECAST_TESTS).itertuples()
    }
    answers = {}
    for bank in read_pandas(REGRESSION_FITS)["bank"].unique():
        candidates = ((bank, name, term) for name in _SPECIFICATIONS for term in terms)
        selected = next(
            (candidate for candidate in candidates if candidate in estimates.index), None
        )
        if selected is None:
            answers[bank] = "The data cannot tell: no regression could be fitted."
        else:
            estimate, p_value = estimates.loc[selected, ["estimate", "p_value"]]
            answers[bank] = describe_answer(
                selected[2], estimate, p_value, verdicts.get(selected[:2])
            )
    return answers


def describe_answer(term: str, estimate: float, p_value: float, verdict: str | None) -> str:
    title = _TERM_TITLES.get(term, term.replace("_", " "))
    if not p_value < SIGNIFICANCE_LEVEL:
        return f"Not clearly: given the last decision, the effect of {title} is within chance."
    opening = "Yes" if verdict == "better" else "In the sample, yes"
    direction = "more" if estimate > 0 else "less"
    clause = _FORECAST_CLAUSES.get(verdict or "", "")
    return f"{opening}: after a higher {title}, a rise in rates is {direction} likely{clause}."
