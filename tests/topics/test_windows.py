import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cbtext_spark.text.ragged import Ragged
from cbtext_spark.topics.windows import count_windows


@given(
    st.lists(st.lists(st.integers(0, 5), max_size=25), min_size=1, max_size=4), st.integers(1, 8)
)
def test_window_counts_equal_brute_force(documents, size):
    rows = Ragged.from_lengths(np.array(sum(documents, []), np.int32), [len(d) for d in documents])
    joint = np.zeros((4, 4), np.int32)
    total = count_windows(*rows, np.array([0, 1, 2, 3, -1, -1], np.int32), size, joint)
    windows = [set(d[n : n + size]) for d in documents for n in range(max(len(d) - size + 1, 1))]
    assert total == len(windows)
    expected = [[sum({a, b} <= window for window in windows) for a in range(4)] for b in range(4)]
    assert (joint + joint.T - np.diag(joint.diagonal())).tolist() == expected
