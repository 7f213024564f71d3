import numpy as np
import pyarrow as pa
import pytest

from cbtext_spark.config.settings import LabelSettings, Settings
from cbtext_spark.text.words import WordSequence
from cbtext_spark.topics.labels import suggest_labels
from cbtext_spark.topics.model import TopicModel
from cbtext_spark.topics.seeds import SeedMatcher, load_seeds


def test_a_users_seeds_match_by_stem_with_their_weights(tmp_path):
    (path := tmp_path / "seeds.toml").write_text('A = "fish, small boat"\n[B]\n3 = "harvest"')
    matcher = SeedMatcher.from_settings(LabelSettings(seeds_file=path))
    words = WordSequence(pa.array(["Fishing in small boats, harvested", "Nothing", "One fish"]))
    assert matcher.compute_rates(words).ravel().tolist() == pytest.approx([40, 60, 0, 0, 50, 0])
    assert matcher.select_labels(words) == ["B", "MISCELL", "A"]


@pytest.mark.parametrize(
    ("weight", "document_share", "expected"),
    [(100, 0.3, "FIS_POL"), (100, 0.2, "MISCELL"), (2, 0.3, "MISCELL"), (2, 0.6, "FIS_POL")],
)
def test_only_strong_terms_make_up_for_mixed_documents(weight, document_share, expected):
    model = TopicModel("all", "", 0.1, 0.1, ["fiscal", "table"], np.array([[weight], [100]], "f4"))
    settings = Settings()
    shares = np.array([[document_share * (n == "FIS_POL") for n in load_seeds(settings.labels)]])
    assert suggest_labels(model, settings, shares)["suggested"].item() == expected
