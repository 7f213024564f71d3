import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from tests.support import read_table


def test_the_dtm_equals_scikit_learns(demo_warehouse):
    vocabulary = read_table(demo_warehouse, "vocabulary")
    dtm = read_table(demo_warehouse, "dtm")
    vectorizer = TfidfVectorizer(
        analyzer=list, vocabulary=vocabulary["term"].tolist(), norm=None, use_idf=False
    )
    counts = vectorizer.fit_transform(read_table(demo_warehouse, "tokens")["tokens"]).toarray()
    idf = np.log((len(counts) + 1) / ((counts > 0).sum(axis=0) + 1))
    np.testing.assert_allclose(vocabulary["idf"], idf)
    for row, expected in zip(dtm.itertuples(), counts, strict=True):
        assert row.term_ids.tolist() == np.flatnonzero(expected).tolist()
        np.testing.assert_allclose(
            [row.counts, row.tfidf], [expected[row.term_ids], (expected * idf)[row.term_ids]]
        )
    assert 0.06 < dtm["held_out"].mean() < 0.14
