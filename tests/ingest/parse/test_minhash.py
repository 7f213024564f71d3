import random
from itertools import combinations

import numpy as np
import pytest

from cbtext_spark.ingest.parse.minhash import compute_sketch, find_near_duplicates


@pytest.mark.parametrize("span", [1, 12, 300])
def test_copies_equal_a_comparison_of_all_pairs(span):
    rng = random.Random(span)
    texts = []
    days = []
    for _ in range(300):
        words = [f"w{rng.randrange(999)}" for _ in range(40)]
        day = rng.randrange(span)
        for _ in range(3):
            kept = rng.randint(25, 40)
            texts.append(words[:kept] + [f"x{rng.randrange(999)}" for _ in range(40 - kept)])
            days.append(day + rng.choice([0, 0, 0, 0, 0, 3, 4]))

    shingles = [{tuple(words[n : n + 5]) for n in range(36)} for words in texts]
    expected = [
        (a, b)
        for a, b in combinations(range(len(texts)), 2)
        if abs(days[a] - days[b]) <= 3
        and len(shingles[a] & shingles[b]) >= (0.7 * 36 if days[a] == days[b] else 35)
    ]
    sketches = [compute_sketch(" ".join(words)) for words in texts]
    actual = find_near_duplicates(
        sketches, np.array(days), np.ones(len(texts)), ["speech"] * len(texts)
    )
    assert len(expected) > 200
    assert sorted(tuple(sorted(pair)) for pair in actual) == expected
