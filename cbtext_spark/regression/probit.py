"""The ordered probit, P(y <= j) = Phi(cut_j - x b), by statsmodels, with marginal effects."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class NotEstimableError(ValueError):
    """The model cannot be estimated; the message gives the cause."""


@dataclass(frozen=True)
class ProbitResult:
    estimates: Floats  # the slopes, then the cut points
    covariance: Floats
    likelihood: float
    null_likelihood: float

    @property
    def errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    @property
    def mcfadden_r2(self) -> float:
        return 1 - self.likelihood / self.null_likelihood

    def predict_probabilities(self, x: Floats) -> Floats:
        return _difference_at_cuts(scipy.stats.norm.cdf, self.estimates, x)

    def compute_average_slope(self, x: Floats, column: int) -> tuple[Floats, Floats]:
        """Return each outcome's mean derivative by `column`, and its standard error."""
        return self._apply_delta_method(
            lambda parameters: (
                -parameters[column]
                * _difference_at_cuts(scipy.stats.norm.pdf, parameters, x).mean(axis=0)
            )
        )

    def compute_average_change(self, before: Floats, after: Floats) -> tuple[Floats, Floats]:
        """Return each outcome's mean change from `before` to `after`, and its standard error."""
        return self._apply_delta_method(
            lambda parameters: (
                _difference_at_cuts(scipy.stats.norm.cdf, parameters, after)
                - _difference_at_cuts(scipy.stats.norm.cdf, parameters, before)
            ).mean(axis=0)
        )

    def _apply_delta_method(self, effect: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        from statsmodels.tools.numdiff import approx_fprime

        gradient = approx_fprime(self.estimates, effect, centered=True)
        return effect(self.estimates), np.sqrt(np.diag(gradient @ self.covariance @ gradient.T))


def _difference_at_cuts(
    function: Callable[[Floats], Floats], estimates: Floats, x: Floats
) -> Floats:
    slopes, cuts = np.split(estimates, [x.shape[1]])
    return np.diff(function(np.r_[-np.inf, cuts, np.inf] - (x @ slopes)[:, None]), axis=1)


def compute_p_values(estimates: Floats, errors: Floats) -> Floats:
    return 2 * scipy.stats.norm.sf(np.abs(estimates / errors))


def fit_probit(outcomes: NDArray, x: Floats, newey_west: int | None = None) -> ProbitResult:
    """Fit the model. With `newey_west` lags, the errors allow for serial correlation."""
    from statsmodels.miscmodels.ordinal_model import OrderedModel
    from statsmodels.tools.numdiff import approx_fprime

    y = np.unique(outcomes, return_inverse=True)[1]
    centre = x.mean(axis=0)
    scale = x.std(axis=0)
    slope_count = x.shape[1]
    if (scale < 1e-12).any() or np.linalg.matrix_rank(z := (x - centre) / scale) < slope_count:
        raise NotEstimableError("a term is constant, or a combination of the others")
    if _is_separated(y, z):
        raise NotEstimableError("no convergence: the terms separate the outcomes perfectly")
    model = OrderedModel(y, z, distr="probit")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # convergence is checked below
        options = (
            {} if newey_west is None else {"cov_type": "HAC", "cov_kwds": {"maxlags": newey_west}}
        )
        result = model.fit(method="bfgs", gtol=1e-8, maxiter=500, disp=False, **options)

    def unstandardize_parameters(fitted: Floats) -> Floats:
        slopes = fitted[:slope_count] / scale
        return np.r_[slopes, model.transform_threshold_params(fitted)[1:-1] + centre @ slopes]

    if (
        np.abs(model.score(result.params)).max() > 1e-5 * len(y)
        or not np.isfinite(result.bse).all()
    ):
        raise NotEstimableError("no convergence")
    jacobian = approx_fprime(result.params, unstandardize_parameters, centered=True)
    counts = np.bincount(y)
    null = float(counts @ np.log(counts / len(y)))
    return ProbitResult(
        unstandardize_parameters(result.params),
        jacobian @ result.cov_params() @ jacobian.T,
        float(result.llf),
        null,
    )


def _is_separated(y: NDArray[np.intp], x: Floats) -> bool:
    """Return whether `x` separates the outcomes `y`, in which case no maximum likelihood exists."""
    cuts = np.eye(y.max())
    below = y < y.max()
    above = y > 0
    margins = np.vstack([np.c_[-x[below], cuts[y[below]]], np.c_[x[above], -cuts[y[above] - 1]]])
    best = scipy.optimize.linprog(
        -margins.sum(axis=0), -margins, np.zeros(len(margins)), bounds=(-1, 1)
    )
    return bool(-best.fun > 1e-6)
