import pytest

from cbtext_spark import UserError
from cbtext_spark.config.loading import load_settings


def test_a_grid_too_large_to_list_is_refused():
    with pytest.raises(UserError, match="limit is 100,000"):
        load_settings(overrides={"topics.k": range(2, 1000), "topics.seeds": range(1000)})
