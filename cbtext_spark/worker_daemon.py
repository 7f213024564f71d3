"""Spark's Python daemon in local mode. It preloads what every forked worker needs."""

import sys

if __name__ == "__main__":
    # Spark puts its zips and a jar on the path, and every task would read their indexes anew.
    # The same pyspark is installed beside this package.
    sys.path[:] = [entry for entry in sys.path if not entry.endswith((".zip", ".jar"))]
    for entry in set(sys.path_importer_cache) - set(sys.path):
        del sys.path_importer_cache[entry]

    import gc

    from pyspark import daemon

    import cbtext_spark.ingest.parsed_rows
    import cbtext_spark.tokens.tokenizer  # noqa: F401
    from cbtext_spark.ingest.parse.minhash import compute_sketch
    from cbtext_spark.text.lemmas import load_common_words

    load_common_words()
    compute_sketch("")  # initializes numba
    gc.freeze()  # a worker collects garbage after each task
    daemon.manager()
