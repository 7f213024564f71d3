"""The specifications, fitted to one bank's sample."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from cbtext_spark.regression.probit import (
    NotEstimableError,
    ProbitResult,
    compute_p_values,
    fit_probit,
)
from cbtext_spark.regression.samples import (
    LAST_DECISION,
    MACRO_TERMS,
    NEXT_DECISION,
    Design,
    name_lags,
)
from cbtext_spark.topics.tables import HEADLINE

POLICY_LABEL = "MON_POL"
# Every specification in the table's order, with its column head.
TITLES = {
    "baseline": "Baseline",
    "mon_pol": POLICY_LABEL,
    "mon_pol_macro": f"{POLICY_LABEL}, macro",
    "cbsiw": HEADLINE,
    "cbsiw_macro": f"{HEADLINE}, macro",
    "series": "Text",
    "series_macro": "Text, macro",
    "mon_pol_no_lag": f"{POLICY_LABEL}, alone",
    "cbsiw_no_lag": f"{HEADLINE}, alone",
    "series_no_lag": "Text, alone",
}
OUTCOMES = {-1: "cut", 0: "hold", 1: "hike"}
CUT_POINTS = ("cut|hold", "hold|hike")
MIN_OBSERVATIONS = 24
SIGNIFICANCE_LEVEL = 0.05
# Both in observations, for the forecast test.
FIRST_WINDOW = 60
REFIT_INTERVAL = 12

Rows = dict[str, list[dict[str, Any]]]


def list_specifications(
    design: Design, bank: str, text_terms: list[str]
) -> dict[str, tuple[str, ...]]:
    """Return the terms of each specification: the paper's, or those for the user's own series."""
    is_papers = POLICY_LABEL in text_terms
    groups = {term.lower(): [term] for term in text_terms} if is_papers else {"series": text_terms}
    controls = design.list_controls(bank)
    specifications = {"baseline": (LAST_DECISION, *controls)}
    for name, terms in groups.items():
        text_columns = tuple(lag for term in terms for lag in name_lags(term, design.lags))
        regressors = (*text_columns, *controls)
        specifications |= {name: (LAST_DECISION, *regressors), f"{name}_no_lag": text_columns}
        if design.has_macro:
            specifications[f"{name}_macro"] = (LAST_DECISION, *regressors, *MACRO_TERMS)
    return specifications


def fit_specification(
    sample: pd.DataFrame, terms: tuple[str, ...], newey_west: int | None = None
) -> ProbitResult:
    if len(sample) < MIN_OBSERVATIONS:
        raise NotEstimableError(
            f"only {len(sample)} observations have every term; {MIN_OBSERVATIONS} are needed"
        )
    for outcome, name in OUTCOMES.items():
        if not (sample[NEXT_DECISION] == outcome).any():
            raise NotEstimableError(f"no {name}s in the sample")
    return fit_probit(sample[NEXT_DECISION].to_numpy(), sample[list(terms)].to_numpy(), newey_west)


def select_common_sample(
    design: Design, bank: str, observations: pd.DataFrame, text_terms: list[str]
) -> tuple[pd.DataFrame, list[int]]:
    """Return the sample that all specifications share, and its size before and after each step.

    The steps drop rows without a text term, and then rows without another term. A term that would
    leave too few rows does not restrict the sample, and the specifications with it are not fitted.
    """
    common = observations.dropna(subset=[NEXT_DECISION, LAST_DECISION])
    text_columns = [lag for term in reversed(text_terms) for lag in name_lags(term, design.lags)]
    other_columns = [*design.list_controls(bank), *MACRO_TERMS * design.has_macro]
    sizes = [len(common)]
    for columns in (text_columns, other_columns):
        for term in columns:
            if common[term].count() >= MIN_OBSERVATIONS:
                common = common.dropna(subset=term)
        sizes.append(len(common))
    return common, sizes


def regress_bank(
    design: Design, bank: str, observations: pd.DataFrame, text_terms: list[str]
) -> Rows:
    """Return the rows of `fits`, `estimates`, `effects` and `forecasts`, without `bank`."""
    rows: Rows = defaultdict(list)
    specifications = list_specifications(design, bank, text_terms)
    common, sizes = select_common_sample(design, bank, observations, text_terms)
    for name, terms in specifications.items():
        sample = common.dropna(subset=list(terms))
        key = {"specification": name}
        description = key | {
            "months": len(sample),
            "without_index": sizes[0] - sizes[1],
            "without_macro": sizes[1] - sizes[2],
        }
        try:
            fit = fit_specification(sample, terms, design.newey_west)
        except NotEstimableError as cause:
            rows["fits"].append(description | {"problem": str(cause)})
            continue
        period = {"first_date": sample.index[0].date(), "last_date": sample.index[-1].date()}
        rows["fits"].append(
            description
            | period
            | {"log_likelihood": fit.likelihood, "mcfadden_r2": fit.mcfadden_r2}
        )
        rows["estimates"] += _build_estimate_rows(
            key, "term", [*terms, *CUT_POINTS], fit.estimates, fit.errors
        )
        for column, term in enumerate(terms):
            rows["effects"] += _compute_marginal_effects(
                fit, sample[list(terms)].to_numpy(), column, key | {"term": term}
            )
        models = terms, specifications["baseline"]
        if name != "baseline" and (forecast := _test_forecasts(sample, models, design.horizon)):
            rows["forecasts"].append(key | forecast)
    return rows


def _build_estimate_rows(
    constants: dict[str, Any], key: str, names: list[str], estimates: np.ndarray, errors: np.ndarray
) -> list[dict[str, Any]]:
    columns = {
        key: names,
        "estimate": estimates,
        "std_error": errors,
        "p_value": compute_p_values(estimates, errors),
    }
    return pd.DataFrame(columns).assign(**constants).to_dict("records")


def _compute_marginal_effects(
    fit: ProbitResult, x: np.ndarray, column: int, constants: dict[str, Any]
) -> list[dict[str, Any]]:
    if constants["term"] == LAST_DECISION:
        step = 1.0
        (effects, errors) = fit.compute_average_change(x, x + np.eye(x.shape[1])[column])
    else:
        step = float(x[:, column].std(ddof=1))
        effects, errors = (step * part for part in fit.compute_average_slope(x, column))
    return _build_estimate_rows(
        constants | {"step": step}, "outcome", list(OUTCOMES.values()), effects, errors
    )


def judge_forecasts(score_gain: float, p_value: float) -> str:
    """Return whether a gain in log score over the baseline is a significant one, or a loss."""
    if p_value < SIGNIFICANCE_LEVEL:
        return "better" if score_gain > 0 else "worse"
    return "no difference"


def _test_forecasts(
    sample: pd.DataFrame, models: tuple[tuple[str, ...], ...], horizon: int
) -> dict[str, Any] | None:
    """Compare the expanding-window forecasts of two `models`; return None for too few rows."""
    from statsmodels.regression.linear_model import OLS

    forecasts = []
    outcomes = []
    for start in range(FIRST_WINDOW, len(sample), REFIT_INTERVAL):
        # The last outcomes of a longer horizon are not known yet.
        past = sample[: start - horizon + 1]
        future = sample[start : start + REFIT_INTERVAL]
        try:
            model_forecasts = [
                fit_specification(past, t).predict_probabilities(future[list(t)].to_numpy())
                for t in models
            ]
        except NotEstimableError:
            continue
        forecasts.append(np.stack(model_forecasts))
        outcomes.append(future[NEXT_DECISION].to_numpy(int) + 1)
    if sum(map(len, outcomes)) < REFIT_INTERVAL:
        return None
    probabilities = np.concatenate(forecasts, axis=1)
    observed = np.concatenate(outcomes)
    scores = np.log(np.maximum(probabilities[:, np.arange(len(observed)), observed], 1e-12))
    accuracies = (probabilities.argmax(axis=2) == observed).mean(axis=1)
    score_difference = OLS(scores[0] - scores[1], np.ones(len(observed))).fit(
        cov_type="HAC", cov_kwds={"maxlags": max(horizon, 4), "use_correction": True}, use_t=True
    )
    return {
        "months": len(observed),
        "log_score": scores[0].mean(),
        "baseline_log_score": scores[1].mean(),
        "accuracy": accuracies[0],
        "baseline_accuracy": accuracies[1],
        "verdict": judge_forecasts(score_difference.params[0], score_difference.pvalues[0]),
        "p_value": score_difference.pvalues[0],
    }
