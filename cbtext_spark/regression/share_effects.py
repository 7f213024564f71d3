"""Least squares of several outcomes on one set of numeric and categorical columns."""

import numpy as np
import pandas as pd

from cbtext_spark.errors import UserError

_MAX_TERMS = 500
_MIN_CLUSTERS = 2


def build_design_matrix(covariates: pd.DataFrame) -> pd.DataFrame:
    """Return an intercept, each numeric column, and an indicator for each other column's values.

    A column's commonest value is its reference.
    """
    parts = [pd.Series(1.0, covariates.index, name="intercept")]
    for name, values in covariates.items():
        if values.nunique() < 2:
            raise UserError(f"--on: {name} has one value in the selected documents.")
        if pd.api.types.is_any_real_numeric_dtype(values):
            parts.append(values.astype(float))
            continue
        if sum(part.size for part in parts) / len(values) + values.nunique() > _MAX_TERMS:
            raise UserError(f"--on gives over {_MAX_TERMS} terms, since {name} has many values.")
        values = values.astype(str)
        indicators = pd.get_dummies(values, dtype=float).drop(columns=values.mode()[0])
        parts.append(indicators.add_prefix(f"{name}="))
    design = pd.concat(parts, axis=1)
    standardized = (design - design.mean()).iloc[:, 1:] / design.std().iloc[1:]
    if (
        len(design) <= design.shape[1]
        or np.linalg.matrix_rank(standardized) < standardized.shape[1]
    ):
        raise UserError("The columns of --on determine each other, or the documents are too few.")
    return design


def estimate_effects(
    outcomes: pd.DataFrame, covariates: pd.DataFrame, clusters: pd.Series | None
) -> pd.DataFrame:
    """Return `outcome`, `term`, `estimate`, `std_error` and `p_value`, with HC1 or clustered errors."""
    from statsmodels.regression.linear_model import OLS

    design = build_design_matrix(covariates)
    options = {"cov_type": "HC1"}
    if clusters is not None:
        if clusters.nunique() < _MIN_CLUSTERS:
            raise UserError(f"--cluster: {clusters.name} has one value in the selected documents.")
        options = {"cov_type": "cluster", "cov_kwds": {"groups": pd.factorize(clusters)[0]}}  # type: ignore[dict-item]
    model = OLS(np.zeros(len(design)), design.to_numpy())
    parts = []
    for name, values in outcomes.items():
        model.endog = model.wendog = values.to_numpy(float)  # the model keeps its pseudo-inverse
        fit = model.fit(use_t=True, **options)
        columns = {"estimate": fit.params, "std_error": fit.bse, "p_value": fit.pvalues}
        parts.append(pd.DataFrame({"outcome": name, "term": design.columns, **columns}))
    rows = pd.concat(parts, ignore_index=True)
    # An indicator of one document, or of one cluster, has no residual to estimate its error from.
    units = design.index if clusters is None else clusters
    unit_counts = (design != 0).groupby(units).any().sum()
    rows.loc[rows["term"].map(unit_counts) < 2, ["std_error", "p_value"]] = np.nan
    return rows
