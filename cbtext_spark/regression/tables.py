"""Tables of the regression of rate decisions on tone."""

from cbtext_spark.ingest.tables import BANK
from cbtext_spark.warehouse.schema import define_table

_SPECIFICATION = (
    "specification",
    "string",
    "Such as baseline, mon_pol, cbsiw_macro, or series for `--measure`.",
)
_TERM = ("term", "string", "A series' name, or a cut point.")
_INFERENCE = (("std_error", "double", "Standard error."), ("p_value", "double", "Two-sided."))

REGRESSION = define_table(
    "regression",
    "Ordered probit estimates for the next rate decision.",
    "bank specification term",
    BANK,
    _SPECIFICATION,
    _TERM,
    ("estimate", "double", "P(decision <= j) = Phi(cut_j - x b)."),
    *_INFERENCE,
)
REGRESSION_FITS = define_table(
    "regression_fits",
    "Each specification's sample and fit, or why it has none.",
    "bank specification",
    BANK,
    _SPECIFICATION,
    ("months", "int", "Months, or meetings, in the sample."),
    ("without_index", "int", "Those left out for lacking a text term."),
    ("without_macro", "int", "Further ones left out for lacking a macro value or a control."),
    ("log_likelihood", "double", "At the estimates."),
    ("mcfadden_r2", "double", "1 - that over the log-likelihood of cut points alone."),
    ("problem", "string", "Why the specification was not fitted; else null."),
    ("first_date", "date", "The sample's first month or meeting."),
    ("last_date", "date", "Its last."),
)
MARGINAL_EFFECTS = define_table(
    "marginal_effects",
    "Average marginal effects on the probability of each decision.",
    "bank specification term outcome",
    BANK,
    _SPECIFICATION,
    _TERM,
    ("outcome", "string", "cut, hold or hike."),
    ("step", "double", "The term's standard deviation; for the last decision, 1."),
    ("estimate", "double", "The effect of that step."),
    *_INFERENCE,
)
FORECAST_TESTS = define_table(
    "forecast_tests",
    "Expanding-window forecasts against the baseline's, on the same months.",
    "bank specification",
    BANK,
    _SPECIFICATION,
    ("months", "int", "Months, or meetings, forecast."),
    ("log_score", "double", "Mean log probability given to what happened."),
    ("baseline_log_score", "double", "The same from the baseline."),
    ("accuracy", "double", "Share of months where the likeliest decision was taken."),
    ("baseline_accuracy", "double", "The same from the baseline."),
    ("p_value", "double", "Diebold-Mariano test of equal log scores, Newey-West errors."),
    (
        "verdict",
        "string",
        "better or worse than the baseline if p is below 0.05; else no difference.",
    ),
)
POLICY_RATES = define_table(
    "policy_rates",
    "The rates that the regression used.",
    "bank month",
    BANK,
    ("month", "date", "The month's first day."),
    ("rate", "double", "At the month's end, in percent."),
)
RATE_CORRELATIONS = define_table(
    "rate_correlations",
    "Correlations of the index with the policy rate.",
    "bank series",
    BANK,
    ("series", "string", "CBSIw, filtered (its Kalman signal) or MON_POL."),
    ("months", "int", "Months with both."),
    ("correlation", "double", "Pearson's."),
)
REGRESSION_ROBUSTNESS = define_table(
    "regression_robustness",
    "Each text term's estimate under each variant of the method.",
    "bank variant specification term",
    BANK,
    ("variant", "string", "The choices in the next five columns, as one text."),
    ("k", "int", "The topic model's K; null for a term that needs no model."),
    ("seed", "int", "That model's seed."),
    ("kinds", "string", "The documents: all, speeches or others."),
    ("sample", "string", "monthly or meetings."),
    ("negation", "boolean", "Whether a negator reverses a word; null if it does not apply."),
    _SPECIFICATION,
    ("term", "string", "A series' name."),
    ("estimate", "double", "As in `regression`; null if the variant was not fitted."),
    *_INFERENCE,
    ("observations", "int", "Months, or meetings, with every term."),
    ("problem", "string", "Why the variant was not fitted; else null."),
    ("is_headline", "boolean", "Whether it is the estimate in `regression`."),
)
INDEX_BANDS = define_table(
    "index_bands",
    "The spread of each sub-index over the topic models of `regress --robustness`.",
    "bank series month",
    BANK,
    ("series", "string", "A label."),
    ("month", "date", "The month's first day."),
    ("low", "double", "The 5th percentile."),
    ("median", "double", "The median."),
    ("high", "double", "The 95th percentile."),
    ("models", "int", "Models that give the label a scored document in this month."),
)
