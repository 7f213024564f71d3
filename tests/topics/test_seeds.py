import pyarrow as pa
import pytest

from cbtext_spark.config.settings import LabelSettings
from cbtext_spark.text.words import WordSequence
from cbtext_spark.topics.seeds import SeedMatcher


def test_a_users_seeds_match_by_stem_with_their_weights(tmp_path):
    (path := tmp_path / "seeds.toml").write_text('A = "fish, small boat"\n[B]\n3 = "harvest"')
    matcher = SeedMatcher.from_settings(LabelSettings(seeds_file=path))
    words = WordSequence(pa.array(["Fishing in small boats, harvested", "Nothing", "One fish"]))
    assert matcher.compute_rates(words).ravel().tolist() == pytest.approx([40, 60, 0, 0, 50, 0])
    assert matcher.select_labels(words) == ["B", "MISCELL", "A"]
