"""Every use of pyspark's private API, each with the reason that there is no public form.

The linter refuses a private attribute in any other module. tests/spark/test_jvm.py runs each
function on Spark 3.5 and on Spark 4.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyspark import Broadcast, SparkContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import DataType

_GAMMA_SHAPE = 100.0  # MLlib's default, for the random start of a document's topic shares


def get_active_context() -> SparkContext | None:
    """Return the running context. The public `getOrCreate` would start one."""
    return SparkContext._active_spark_context


def connect_gateway() -> None:
    """Connect to spark-submit's JVM, without which `SparkConf` lacks the submitted settings."""
    SparkContext._ensure_initialized()


def silence_accumulator_server(context: SparkContext) -> None:
    """Stop pyspark from printing a traceback when a terminated JVM closes its connection."""
    server: Any = context._accumulatorServer
    server.handle_error = lambda *_: None


def release_broadcast_value(broadcast: Broadcast[Any]) -> None:
    """Free this worker's copy of `broadcast`. The public `unpersist` runs only on the driver."""
    del broadcast._value


def has_class(spark: SparkSession, name: str) -> bool:
    """Return whether the class `name` is on the class path, which no setting lists in full."""
    loader = _get_packages(spark).Thread.currentThread().getContextClassLoader()
    return loader.getResource(f"{name.replace('.', '/')}.class") is not None


def _get_packages(spark: SparkSession) -> Any:
    return spark._jvm


class HadoopClient:
    """Hadoop's file system of `uri`, with the session's credentials. pyspark has no file API."""

    def __init__(self, spark: SparkSession, uri: str) -> None:
        self._packages = _get_packages(spark)
        self._gateway: Any = spark.sparkContext._gateway
        self._conf = spark._jsparkSession.sessionState().newHadoopConf()
        self.create_path = self._packages.org.apache.hadoop.fs.Path
        self.system = self.create_path(uri).getFileSystem(self._conf)

    def read_stream(self, stream: Any) -> bytes:
        return bytes(self._packages.org.apache.commons.io.IOUtils.toByteArray(stream))

    def replace_file(self, source: Any, target: Any) -> None:
        hadoop = self._packages.org.apache.hadoop.fs
        options = self._gateway.new_array(hadoop.Options.Rename, 1)
        options[0] = hadoop.Options.Rename.OVERWRITE
        context = hadoop.FileContext.getFileContext(self.system.getUri(), self._conf)
        context.rename(source, target, options)


class JdbcClient:
    """Spark's JDBC dialect and driver for `options`. The public writer has no transactions."""

    def __init__(self, spark: SparkSession, options: Mapping[str, str]) -> None:
        self._spark = spark
        self._options = options
        sql = _get_packages(spark).org.apache.spark.sql
        self._jdbc = sql.execution.datasources.jdbc
        self._dialect = sql.jdbc.JdbcDialects.get(options["url"])

    def quote_name(self, name: str) -> str:
        return str(self._dialect.quoteIdentifier(name))

    def get_column_type(self, data_type: DataType) -> str:
        java_type = self._spark._jsparkSession.parseDataType(data_type.json())
        jdbc_type = self._jdbc.JdbcUtils.getJdbcType(java_type, self._dialect)
        return str(jdbc_type.databaseTypeDefinition())

    def open_connection(self, table: str) -> Any:
        return self._dialect.createConnectionFactory(self._build_options(table)).apply(-1)

    def has_table(self, connection: Any, table: str) -> bool:
        return bool(self._jdbc.JdbcUtils.tableExists(connection, self._build_options(table)))

    def _build_options(self, table: str) -> Any:
        options = _get_packages(self._spark).PythonUtils.toScalaMap(dict(self._options))
        return self._jdbc.JdbcOptionsInWrite(self._options["url"], table, options)


def create_lemmatizer(spark: SparkSession, forms: Mapping[str, str]) -> Any:
    """Return Spark NLP's `LemmatizerModel` for `forms`. Its public form is trained from a file."""
    from sparknlp.annotator import LemmatizerModel

    packages = _get_packages(spark)
    properties = packages.java.util.Properties()
    lines = "\n".join(f"{word}={form}" for word, form in forms.items())
    properties.load(packages.java.io.StringReader(lines))
    lemmatizer = LemmatizerModel()
    lemmatizer._java_obj.setLemmaDict(packages.PythonUtils.toScalaMap(properties))
    return lemmatizer


def create_count_vectorizer(spark: SparkSession, terms: Iterable[str]) -> Any:
    """Return a `CountVectorizerModel`. `from_vocabulary` makes a Py4J call for each of `terms`."""
    from pyspark.ml.feature import CountVectorizerModel

    packages = _get_packages(spark)
    java_terms = packages.java.util.regex.Pattern.compile(" ").split(" ".join(terms))
    return CountVectorizerModel(
        packages.org.apache.spark.ml.feature.CountVectorizerModel(java_terms)
    )


class OnlineLda:
    """MLlib's online LDA on the column `features`. The public `LDA` takes no initial topics."""

    def __init__(self, vectors: DataFrame) -> None:
        self._context: Any = vectors.sparkSession.sparkContext
        clustering = _get_packages(vectors.sparkSession).org.apache.spark.ml.clustering
        companion = getattr(getattr(clustering, "LDA$"), "MODULE$")
        self._documents = companion.getOldDataset(vectors._jdf, "features").cache()
        self._documents.count()

    def fit_topics(
        self, initial_topics: NDArray, alpha: float, beta: float, seed: int, schedule: Any
    ) -> NDArray[np.float32]:
        """Return the terms x topics matrix after the updates of `schedule`."""
        from pyspark.mllib import common
        from pyspark.mllib.linalg import DenseMatrix

        context = self._context
        term_count, k = initial_topics.shape
        clustering = context._jvm.org.apache.spark.mllib.clustering
        settings = clustering.LDA().setK(k).setSeed(seed).setTopicConcentration(float(beta))
        optimizer = clustering.OnlineLDAOptimizer().setMiniBatchFraction(schedule.batch_share)
        optimizer.setTau0(schedule.offset).setKappa(schedule.decay)
        optimizer.initialize(self._documents, settings.setDocConcentration(float(alpha)))
        by_term = DenseMatrix(k, term_count, initial_topics.ravel().astype(np.float64))
        optimizer.setLambda(common._py2java(context, by_term).asBreeze())
        for _ in range(schedule.iterations):
            optimizer.next()
        model = optimizer.getLDAModel(context._gateway.new_array(context._jvm.double, 0))
        return common._java2py(context, model.topicsMatrix()).toArray().astype(np.float32)

    def close(self) -> None:
        self._documents.unpersist(False)


def create_lda_model(
    spark: SparkSession, uid: str, topics: NDArray, alpha: float, beta: float
) -> Any:
    """Return a `LocalLDAModel` of the terms x topics matrix. pyspark gets one only by fitting."""
    from pyspark.ml.clustering import LocalLDAModel
    from pyspark.mllib import common
    from pyspark.mllib.linalg import DenseVector, Matrices

    term_count, k = topics.shape
    packages = _get_packages(spark).org.apache.spark
    matrix = Matrices.dense(term_count, k, topics.ravel("F").astype(np.float64))
    java_topics = common._py2java(spark.sparkContext, matrix)
    java_alphas = common._py2java(spark.sparkContext, DenseVector([alpha] * k))
    local_model = packages.mllib.clustering.LocalLDAModel(
        java_topics, java_alphas, float(beta), _GAMMA_SHAPE
    )
    model = LocalLDAModel(
        packages.ml.clustering.LocalLDAModel(uid, term_count, local_model, spark._jsparkSession)
    )
    model._create_params_from_java()
    return model._set(k=k).setSeed(0)


def declare_param(name: str, description: str) -> Any:
    """Return a `Param` for a class body, which needs pyspark's placeholder for its parent."""
    from pyspark.ml.param import Param, Params

    return Param(Params._dummy(), name, description)
