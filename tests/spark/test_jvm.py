"""Each use of Spark's private API. The deployment tier runs this file on Spark 4 too."""

from types import SimpleNamespace

import numpy as np
import pytest
from pyspark.ml.feature import CountVectorizerModel
from pyspark.ml.linalg import Vectors
from pyspark.sql.types import IntegerType

from cbtext_spark.spark import jvm
from cbtext_spark.spark.hadoop import HadoopFileSystem
from cbtext_spark.tokens.annotators import annotate_texts, has_spark_nlp
from tests.servers import PASSWORD

TOPICS = np.array([[9.0, 1.0], [1.0, 9.0], [5.0, 5.0]])


def test_the_active_context_is_the_sessions(spark):
    jvm.connect_gateway()
    assert jvm.get_active_context() is spark.sparkContext


def test_the_accumulator_servers_handler_is_replaced(spark):
    jvm.silence_accumulator_server(spark.sparkContext)
    assert "handle_error" in vars(spark.sparkContext._accumulatorServer)


def test_a_released_broadcast_is_loaded_again(spark):
    broadcast = spark.sparkContext.broadcast([1])

    def is_same_object(_):
        value = broadcast.value
        jvm.release_broadcast_value(broadcast)
        return broadcast.value is value

    assert spark.sparkContext.parallelize([0], 1).map(is_same_object).collect() == [False]


@pytest.mark.parametrize(
    ("name", "expected"), [("io.delta.tables.DeltaTable", True), ("a.B", False)]
)
def test_a_class_is_looked_up(spark, name, expected):
    assert jvm.has_class(spark, name) == expected


def test_hadoop_replaces_and_reads_a_file(spark, tmp_path):
    uri = (tmp_path / "file").as_uri()
    filesystem = HadoopFileSystem(spark, uri)
    for content in (b"old", b"new"):
        filesystem.write_bytes(uri, content)
    assert filesystem.read_bytes(uri) == b"new"


def test_jdbc_finds_types_and_tables(spark, database):
    options = {"url": database[0], "password": PASSWORD, "driver": "org.postgresql.Driver"}
    client = jvm.JdbcClient(spark, options)
    assert (client.quote_name("a"), client.get_column_type(IntegerType())) == ('"a"', "INTEGER")
    connection = client.open_connection("pg_class")
    assert [client.has_table(connection, name) for name in ("pg_class", "absent")] == [True, False]
    connection.close()


def test_the_lemmatizer_has_the_forms(spark):
    if not has_spark_nlp(spark):
        pytest.skip("Spark NLP has no jar for this Spark")
    texts = spark.createDataFrame([("rates rose",)], "text string")
    [row] = annotate_texts(texts, {"rates": "rate"}, []).select("term.result").collect()
    assert row.result == ["rate", "rose"]


def test_the_vectorizer_equals_the_public_one(spark):
    tokens = spark.createDataFrame([(["b", "x", "b", "é"],)], "tokens array<string>")
    models = (
        jvm.create_count_vectorizer(spark, "abé"),
        CountVectorizerModel.from_vocabulary(list("abé"), "tokens"),
    )
    actual, expected = (
        m.setInputCol("tokens").setOutputCol("v").transform(tokens).head().v for m in models
    )
    assert actual == expected == Vectors.sparse(3, {1: 2, 2: 1})


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_lda_starts_from_the_initial_topics(spark, order):
    rows = [(Vectors.dense(counts),) for counts in [[9, 0, 5], [0, 9, 5]] * 10]
    lda = jvm.OnlineLda(spark.createDataFrame(rows, ["features"]).coalesce(1))
    schedule = SimpleNamespace(batch_share=1.0, iterations=2, offset=4.0, decay=0.7)
    topics = lda.fit_topics(TOPICS[:, order], 0.1, 0.1, 0, schedule)
    lda.close()
    assert topics[:2].argmax(axis=0).tolist() == order


def test_a_model_is_built_from_a_matrix(spark):
    model = jvm.create_lda_model(spark, "LDA_test", TOPICS, 0.1, 0.1)
    np.testing.assert_allclose(model.topicsMatrix().toArray(), TOPICS)


def test_a_param_keeps_its_description():
    assert jvm.declare_param("k", "Topics.").doc == "Topics."
