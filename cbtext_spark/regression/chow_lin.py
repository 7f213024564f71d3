"""Quarterly to monthly by dynamic Chow-Lin (Santos Silva and Cardoso 2001).

y_t = rho y_(t-1) + a + b x_t + e_t, where only each quarter's average of y is seen.
"""

import numpy as np
import scipy
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def disaggregate_quarters(averages: Floats, indicator: Floats) -> Floats:
    """Return the monthly series, which is as long as `indicator` and starts with the first quarter."""
    quarters = len(averages)
    months = np.arange(len(indicator))
    averaging = (months // 3 == np.arange(quarters)[:, None]) / 3

    def fit_model(rho: float) -> tuple[float, Floats]:
        accumulated = scipy.signal.lfilter(
            [1], [1, -rho], np.c_[np.ones(len(months)), indicator], axis=0
        )
        design = np.c_[accumulated, rho**months]  # the last column is the initial value of y
        to_quarters = scipy.linalg.toeplitz(rho**months) @ averaging.T
        factor = scipy.linalg.cho_factor(averaging @ to_quarters)
        quarterly_design = averaging @ design
        weighted = scipy.linalg.cho_solve(factor, quarterly_design)
        slopes = np.linalg.solve(quarterly_design.T @ weighted, weighted.T @ averages)
        residuals = averages - quarterly_design @ slopes
        weighted_residuals = scipy.linalg.cho_solve(factor, residuals)
        deviance = (
            quarters * np.log(max(residuals @ weighted_residuals, 1e-300))
            + 2 * np.log(np.diag(factor[0])).sum()
        )
        return deviance, design @ slopes + to_quarters @ weighted_residuals

    best = scipy.optimize.minimize_scalar(
        lambda rho: fit_model(rho)[0], bounds=(0, 0.999), options={"xatol": 1e-8}
    )
    return fit_model(best.x)[1]
