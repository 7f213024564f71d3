import numpy as np
import pytest
from scipy.sparse import csr_array

from cbtext_spark.topics import lda
from cbtext_spark.topics.matrices import CountMatrix
from cbtext_spark.topics.perplexity import HeldOutSet
from cbtext_spark.topics.selection import pair_topics


def to_count_matrix(dense):
    sparse = csr_array(dense)
    return CountMatrix.from_arrays(sparse.indptr, sparse.indices, sparse.data)


def generate_corpus(documents=300, k=5, terms=200, seed=0):
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(terms, 0.05), k)
    shares = rng.dirichlet(np.full(k, 0.2), documents)
    return np.array([rng.multinomial(150, mix @ topics) for mix in shares]), topics, shares


@pytest.mark.parametrize("k", [2, 16, 19])
def test_kernel_equals_plain_numpy(k):
    dense = generate_corpus(41)[0]
    training = lda.TrainingSet(to_count_matrix(dense), dense.shape[1])
    alpha = 0.2
    beta = 0.05
    rng = np.random.default_rng(7)
    topics = training.initialize_topics(k, beta, rng).astype(float)
    document_topics = np.repeat(dense.sum(axis=1, keepdims=True) / k, k, axis=1)
    batch_count = 0
    for rounds in (lda.FIRST_ROUNDS, lda.LATER_ROUNDS):
        for batch in np.array_split(rng.permutation(len(dense)), training.batches):
            expected = np.zeros_like(topics)
            for document in batch:
                for _ in range(rounds):
                    responsibilities = (
                        (document_topics[document] + alpha) * topics / topics.sum(axis=0)
                    )
                    assigned = (
                        dense[document, :, None]
                        * responsibilities
                        / responsibilities.sum(axis=1, keepdims=True)
                    )
                    document_topics[document] = assigned.sum(axis=0)
                expected += assigned
            batch_count += 1
            step = training.compute_step_size(batch_count)
            topics = (1 - step) * topics + step * (
                beta + expected * dense.sum() / dense[batch].sum()
            )
    np.testing.assert_allclose(training.fit(k, alpha, beta, 7, passes=2), topics, rtol=2e-3)


def test_recovers_planted_topics_and_shares():
    dense, topics, shares = generate_corpus()
    fitted = lda.TrainingSet(to_count_matrix(dense), dense.shape[1]).fit(5, 0.2, 0.05, 1)
    overlap = np.minimum(topics[:, None], (fitted / fitted.sum(axis=0)).T).sum(axis=2)
    _, order = pair_topics(overlap)
    assert overlap[range(5), order].min() > 0.9
    assert (
        abs(lda.infer_topic_shares(to_count_matrix(dense), fitted, 0.2)[:, order] - shares).mean()
        < 0.03
    )


@pytest.mark.parametrize("k", [2, 70])
@pytest.mark.parametrize("dense", [np.eye(6), np.ones((1, 3)), generate_corpus(8)[0]])
def test_fit_is_finite_for_degenerate_inputs(dense, k):
    fitted = lda.TrainingSet(to_count_matrix(dense), dense.shape[1]).fit(k, 0.01, 0.01, 0)
    assert np.isfinite(fitted).all()
    assert (fitted > 0).all()
    np.testing.assert_allclose(
        lda.infer_topic_shares(to_count_matrix(dense), fitted, 0.01).sum(axis=1), 1
    )


def test_perplexity_of_known_models():
    dense = generate_corpus()[0]
    held_out = HeldOutSet(to_count_matrix(dense))
    assert held_out.seen.counts.sum() == held_out.unseen.counts.sum() == dense.sum() / 2
    assert held_out.compute_perplexity(np.ones((200, 3), "f4"), 0.1) == pytest.approx(200)
    frequencies = (dense.sum(axis=0) + 1.0) / (dense.sum() + 200)
    unigram = np.exp(
        -np.average(np.log(frequencies[held_out.unseen.terms]), weights=held_out.unseen.counts)
    )
    assert held_out.compute_perplexity(
        np.tile(frequencies[:, None], 2).astype("f4"), 0.1
    ) == pytest.approx(unigram)
