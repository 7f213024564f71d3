"""Coherence formulas (Röder, Both and Hinneburg 2015) over window probabilities.

`joint[t, a, b]` is the share of windows holding words a and b of topic t; its diagonal is each
word's own share.
"""

import numpy as np
from numpy.typing import NDArray

TOP_WORDS = 20
CV_WINDOW = 110
NPMI_WINDOW = 10
EPSILON = 1e-12

Floats = NDArray[np.float64]


def compute_npmi_matrix(joint: Floats) -> Floats:
    """Return NPMI(a, b) = ln((p_ab + eps) / (p_a p_b)) / -ln(p_ab + eps)."""
    log_marginal = np.log(np.einsum("taa->ta", joint))
    log_joint = np.log(joint + EPSILON)
    return (log_marginal[:, :, None] + log_marginal[:, None, :] - log_joint) / log_joint


def compute_c_v(joint: Floats) -> float:
    """Return the mean cosine between each word's NPMI vector and the sum of its topic's vectors."""
    vectors = compute_npmi_matrix(joint)
    summed = vectors.sum(axis=1, keepdims=True)
    norms = np.linalg.norm(vectors, axis=2) * np.linalg.norm(summed, axis=2)
    return float(((vectors * summed).sum(axis=2) / np.maximum(norms, EPSILON)).mean())


def compute_mean_npmi(joint: Floats) -> float:
    """Return the mean NPMI over the pairs of different words in each topic."""
    first, second = np.triu_indices(joint.shape[1], 1)
    return float(compute_npmi_matrix(joint)[:, first, second].mean())


def compute_diversity(top_words: NDArray[np.int32]) -> float:
    """Return distinct top words / all top words (Dieng, Ruiz and Blei 2020)."""
    return len(np.unique(top_words)) / top_words.size
