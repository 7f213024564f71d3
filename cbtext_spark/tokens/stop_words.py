"""The built-in stop words: MLlib's English list, and the project's own."""

import os
from functools import cache
from pathlib import Path
from zipfile import ZipFile

from cbtext_spark.spark.jars import get_spark_home
from cbtext_spark.spark.jvm import get_active_context
from cbtext_spark.text.word_lists import read_data_words


@cache
def load_mllib_stop_words() -> list[str]:
    """Return the list from the running JVM, or else from its jar, so that none has to start."""
    if get_active_context():
        from pyspark.ml.feature import StopWordsRemover

        return StopWordsRemover.loadDefaultStopWords("english")
    is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ  # then pyspark is imported from a zip
    home = Path(os.environ["SPARK_HOME"]) if is_submitted else get_spark_home()
    with ZipFile(next(home.glob("jars/spark-mllib_*.jar"))) as jar:
        return jar.read("org/apache/spark/ml/feature/stopwords/english.txt").decode().split()


def load_stop_words() -> set[str]:
    return {*load_mllib_stop_words(), *read_data_words("stop_words.txt")}
