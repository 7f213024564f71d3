"""python -m benchmarks.job_plain_spark OUTPUT LEXICON KS FILE...: the main job on plain Spark.

Spark NLP, CountVectorizer, MLlib and Delta, as their manuals show them. MLlib has no coherence, so
the model is selected by its held-out perplexity.
"""

import sys
from itertools import product

import pandas as pd
from pyspark.ml import Pipeline
from pyspark.ml.clustering import LDA
from pyspark.ml.feature import CountVectorizer
from pyspark.ml.functions import vector_to_array
from pyspark.sql import functions as F
from sparknlp.annotator import Normalizer, Stemmer, StopWordsCleaner, Tokenizer
from sparknlp.base import DocumentAssembler, Finisher

from benchmarks.peers import MLLIB_TUNED, PRIORS
from cbtext_spark import start_session

output, lexicon_path, ks, *paths = sys.argv[1:]
spark = start_session()  # the same JVM, jars and memory as the product's
spark.conf.set("spark.sql.shuffle.partitions", spark.sparkContext.defaultParallelism)
spark.conf.set("spark.sql.parquet.columnarReaderBatchSize", 200)


def save_table(frame, name):
    frame.write.format("delta").mode("overwrite").save(f"{output}/{name}")
    return spark.read.format("delta").load(f"{output}/{name}")


documents = spark.read.parquet(*paths).select("id", "date", "bank", "text")
documents = documents.repartition(2 * spark.sparkContext.defaultParallelism)
stages = [
    DocumentAssembler().setInputCol("text").setOutputCol("document"),
    Tokenizer().setInputCols("document").setOutputCol("token"),
    Normalizer().setInputCols("token").setOutputCol("word").setLowercase(True).setMinLength(2),
    StopWordsCleaner().setInputCols("word").setOutputCol("kept"),
    Stemmer().setInputCols("kept").setOutputCol("stem"),
    Finisher().setInputCols(["word", "stem"]).setOutputCols(["words", "terms"]),
]
tokens = Pipeline(stages=stages).fit(documents).transform(documents)
tokens = save_table(tokens.drop("text"), "tokens")

vectorizer = CountVectorizer(inputCol="terms", outputCol="features", vocabSize=10_000)
vectorizer = vectorizer.setMinDF(10).setMaxDF(0.5).fit(tokens)
vectors = vectorizer.transform(tokens).select("id", "date", "bank", "features").cache()
training, held_out = (part.cache() for part in vectors.randomSplit([0.9, 0.1], seed=0))
best_score = float("inf")
for k, (alpha, beta) in product(map(int, ks.split(",")), PRIORS):
    priors = {"docConcentration": [alpha], "topicConcentration": beta}
    model = LDA(k=k, seed=0, optimizeDocConcentration=False, **priors, **MLLIB_TUNED).fit(training)
    if (score := model.logPerplexity(held_out)) < best_score:
        best_score = score
        best_model = model
save_table(best_model.describeTopics(20), "topics")
shares = best_model.transform(vectors).withColumn("shares", vector_to_array("topicDistribution"))
topics = shares.withColumn("topic", F.expr("array_position(shares, array_max(shares))"))

entries = pd.read_csv(lexicon_path, keep_default_na=False)
signs = (entries["Positive"] > 0).astype(int) - (entries["Negative"] > 0)
pairs = zip(entries["Word"].str.lower()[signs != 0], signs[signs != 0], strict=True)
lexicon = spark.createDataFrame(list(pairs), "word string, sign int")
hits = tokens.select("id", F.explode("words").alias("word")).join(F.broadcast(lexicon), "word")
scored = topics.join(hits.groupBy("id").agg(F.mean("sign").alias("tone")), "id")
months = scored.groupBy("bank", F.trunc("date", "month").alias("month"), "topic")
save_table(months.agg(F.mean("tone").alias("tone"), F.count("*").alias("documents")), "index")
