import numpy as np
from statsmodels.tsa.statespace.mlemodel import MLEModel

from cbtext_spark.index import kalman


class LocalLevel(MLEModel):
    def __init__(self, means, counts):
        super().__init__(means, k_states=1, initialization="diffuse")
        self["design"] = self["transition"] = self["selection"] = np.ones((1, 1))
        self.counts = np.maximum(counts, 1)

    def update(self, params, **options):
        level, document = np.exp(super().update(params, **options))
        self["state_cov"], self["obs_cov"] = [[level]], (document / self.counts)[None, None]


def test_filter_and_its_variances_match_statsmodels():
    rng = np.random.default_rng(0)
    counts = rng.poisson(2, 240).astype(float)
    counts[0] = 1
    means = rng.normal(0, 0.05, 240).cumsum() + rng.normal(0, 0.3, 240) / np.sqrt(
        np.where(counts, counts, np.nan)
    )
    variances = kalman.estimate_variances(means, counts)
    model = LocalLevel(means, counts)
    np.testing.assert_allclose(variances, np.exp(model.fit([-5, -2], disp=False).params), rtol=5e-3)
    expected = model.filter(np.log(variances))
    levels, errors = kalman.filter_level(means, counts, variances)
    np.testing.assert_allclose(levels, expected.filtered_state[0], atol=1e-9)
    np.testing.assert_allclose(errors**2, expected.filtered_state_cov[0, 0], atol=1e-9)
