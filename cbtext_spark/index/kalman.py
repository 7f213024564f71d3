"""A local level filter for means of unequal numbers of documents.

level_t = level_(t-1) + N(0, level_variance);  mean_t = level_t + N(0, document_variance / n_t).
The start is diffuse, and the filter is one-sided.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbtext_spark.jit import compile_lazily

Floats = NDArray[np.float64]
MIN_PERIODS = 6


class Variances(NamedTuple):
    level: float
    document: float


@compile_lazily()
def _run_filter(means: Floats, counts: Floats, ratio: float) -> tuple[Floats, Floats, float, float]:
    """Return levels, variances and the likelihood's two sums, for a document variance of 1."""
    levels = np.full(len(means), np.nan)
    variances = np.full(len(means), np.nan)
    level = np.nan
    variance = np.nan
    squares = 0.0
    logs = 0.0
    for t in range(len(means)):
        variance += ratio
        if counts[t] > 0 and np.isnan(level):
            level = means[t]
            variance = 1 / counts[t]
        elif counts[t] > 0:
            innovation = means[t] - level
            innovation_variance = variance + 1 / counts[t]
            squares += innovation**2 / innovation_variance
            logs += np.log(innovation_variance)
            level += variance / innovation_variance * innovation
            variance *= 1 - variance / innovation_variance
        levels[t] = level
        variances[t] = variance
    return levels, variances, squares, logs


def estimate_variances(means: Floats, counts: Floats) -> Variances | None:
    """Return the maximum-likelihood variances, or None for a short or constant series."""
    observed = means[counts > 0]
    if len(observed) < MIN_PERIODS or np.ptp(observed) == 0:
        return None
    innovation_count = len(observed) - 1

    def compute_deviance(log_ratio: float) -> float:
        _, _, squares, logs = _run_filter(means, counts, np.exp(log_ratio))
        return innovation_count * np.log(squares) + logs

    centre = 0.0
    for radius in (14, 1.4, 0.14, 0.014, 0.0014):  # the likelihood may have several local maxima
        centre = min(np.linspace(centre - radius, centre + radius, 21), key=compute_deviance)
    document = _run_filter(means, counts, np.exp(centre))[2] / innovation_count
    return Variances(float(np.exp(centre) * document), document)


def filter_level(means: Floats, counts: Floats, variances: Variances) -> tuple[Floats, Floats]:
    """Return the filtered level and its standard error; both are NaN before the first mean."""
    levels, relative_variances, _, _ = _run_filter(
        means, counts, variances.level / variances.document
    )
    return levels, np.sqrt(relative_variances * variances.document)
