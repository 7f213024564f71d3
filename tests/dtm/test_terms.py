import math
import statistics
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from cbtext_spark.config.settings import DtmSettings
from cbtext_spark.dtm import terms
from cbtext_spark.spark.batches import to_batches


def test_median_pruning_and_the_vocabularys_order(spark, fed_tokens):
    texts = fed_tokens[1]
    scoped = spark.createDataFrame(
        [("all", f"{n:04}", text) for n, text in enumerate(texts)],
        "scope string, doc_id string, tokens array<string>",
    )
    scoped = to_batches(scoped, 7)
    frequent = pa.concat_tables(terms.count_terms(scoped).collect()).filter(
        pc.field("doc_freq") > 1
    )
    pruned = scoped.flatMap(terms.MedianPruner(frequent, {"all": len(texts)})).collect()
    doc_freq = Counter(term for text in texts for term in set(text))
    expected = []
    for text in texts:
        weights = {t: n * math.log(len(texts) / doc_freq[t]) for t, n in Counter(text).items()}
        median = statistics.median(weights.values())
        expected.append([term for term in text if weights[term] >= median])
    assert pa.Table.from_batches(pruned).sort_by("doc_id")["tokens"].to_pylist() == expected
    settings = DtmSettings(min_df=3, max_df=0.4, max_terms=500)
    chosen = terms.choose_vocabulary(terms.count_terms(scoped), {"all": len(texts)}, settings)
    totals = Counter(
        term for text in texts for term in text if 3 <= doc_freq[term] <= 0.4 * len(texts)
    )
    assert chosen["term"].tolist() == sorted(totals, key=lambda term: (-totals[term], term))[:500]
