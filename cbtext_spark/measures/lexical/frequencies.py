"""Term frequencies by bank and year, distinctive terms, and the Zipf fit."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark import RDD
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from cbtext_spark.measures.lexical.ngrams import count_ngrams
from cbtext_spark.spark.arrow import Columns, split_by_value
from cbtext_spark.spark.batches import to_batches
from cbtext_spark.text.turns import TEXT_COLUMNS, select_sections
from cbtext_spark.tokens.stop_words import load_mllib_stop_words

_DISTINCTIVE_TERM_COUNT = 30
_ZIPF_POINTS = 60


def count_ngram_frequencies(documents: DataFrame) -> RDD[Columns]:
    """Count n-grams by bank and year.

    Each group is counted in one task, since texts are cheaper to shuffle than their n-grams.
    """
    stop_words = load_mllib_stop_words()

    def count_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[Columns]:
        for _, parts in groupby(split_by_value(batches, "group"), lambda part: part[0]):
            rows = pa.concat_batches([batch for _, batch in parts])
            ngrams = count_ngrams(select_sections(rows), stop_words)
            yield {name: ngrams[name] for name in ngrams.column_names} | {
                name: pa.repeat(rows[name][0], len(ngrams)) for name in ("bank", "year")
            }

    texts = documents.select("bank", F.year("date").alias("year"), *TEXT_COLUMNS)
    grouped = texts.withColumn("group", F.concat_ws(" ", "year", "bank"))
    task_count = 4 * documents.sparkSession.sparkContext.defaultParallelism
    sorted_texts = grouped.repartition(task_count, "group").sortWithinPartitions("group")
    return to_batches(sorted_texts).mapPartitions(count_partition)


def rank_distinctive_terms(frequencies: DataFrame, facet: str) -> DataFrame:
    """Rank terms by G2 = 2 (a ln(a / E a) + b ln(b / E b)), for counts in and outside each group."""
    words = frequencies.where("n = 1").groupBy(F.col(facet).cast("string").alias("group"), "term")
    counts = words.agg(F.sum("count").alias("count"))
    sizes = dict(frequencies.where("n = 1").groupBy(facet).sum("count").collect())
    shares = (
        F.lit(item) for group, n in sizes.items() for item in (str(group), n / sum(sizes.values()))
    )
    share = F.create_map(*shares)[F.col("group")] if sizes else F.lit(1.0)
    group_count = F.col("count")
    total = F.col("total")

    def compute_g2_term(observed: Column, expected: Column) -> Column:
        return F.when(observed > 0, 2 * observed * F.log(observed / expected)).otherwise(0)

    keyness = compute_g2_term(group_count, total * share) + compute_g2_term(
        total - group_count, total * (1 - share)
    )
    ranked = Window.partitionBy("group").orderBy(F.desc("keyness"), "term")
    return (
        counts.withColumn("total", F.sum("count").over(Window.partitionBy("term")))
        .where(group_count > total * share)
        .withColumn("keyness", keyness)
        .withColumns({"rank": F.row_number().over(ranked), "facet": F.lit(facet)})
        .where(F.col("rank") <= _DISTINCTIVE_TERM_COUNT)
    )


def fit_zipf(spectrum: pd.DataFrame, pruning: str) -> pd.DataFrame:
    """Fit Zipf's law to the `count` of terms for each `scope` and `total_count`.

    Ranks are evenly spaced in logs, so that the many rare terms do not dominate the fit.
    """
    curves = []
    for scope, rows in spectrum.sort_values("total_count", ascending=False).groupby("scope"):
        last_ranks = rows["count"].cumsum().to_numpy()
        ranks = np.unique(np.geomspace(1, last_ranks[-1], _ZIPF_POINTS).round().astype(int))
        counts = rows["total_count"].to_numpy()[np.searchsorted(last_ranks, ranks)]
        if counts[0] > counts[-1]:
            x = np.log(ranks)
            y = np.log(counts)
            line = np.polyfit(x, y, 1)
            curve = pd.DataFrame(
                {"rank": ranks, "count": counts, "fitted": np.exp(np.polyval(line, x))}
            )
            fit = {"exponent": -line[0], "r_squared": np.corrcoef(x, y)[0, 1] ** 2}
            curves.append(curve.assign(scope=scope, pruning=pruning, **fit))
    return pd.concat(curves) if curves else pd.DataFrame()
