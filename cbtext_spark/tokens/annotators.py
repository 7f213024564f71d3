"""The annotators of distinct words: Spark NLP's pipeline, and its built-in equivalent."""

import warnings
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark.sql import DataFrame, SparkSession

from cbtext_spark.spark.arrow import to_spark_frame
from cbtext_spark.spark.batches import collect_arrow
from cbtext_spark.spark.jvm import create_lemmatizer, has_class
from cbtext_spark.text.chunks import NOT_A_LETTER
from cbtext_spark.text.lemmas import lemmatize_word
from cbtext_spark.text.stems import create_stemmer
from cbtext_spark.tokens.stop_words import load_stop_words

MIN_WORD_LENGTH = 2
MAX_WORD_LENGTH = 40
_WORDS_PER_ROW = 500  # Spark NLP's overhead per row exceeds its cost per word


def has_spark_nlp(spark: SparkSession) -> bool:
    return has_class(spark, "com.johnsnowlabs.nlp.DocumentAssembler")


def build_form_dictionary(words: list[str], form: str) -> dict[str, str]:
    """Return the lemma or stem of each of `words` that differs from it."""
    forms = map(lemmatize_word, words) if form == "lemma" else create_stemmer(form)(words)
    return {
        word: target for word, target in zip(words, forms, strict=True) if target and target != word
    }


def annotate_texts(texts: DataFrame, forms: Mapping[str, str], names: Iterable[str]) -> DataFrame:
    """Return `texts` with `term`, the Spark NLP annotations of the column `text`."""
    from pyspark.ml import Pipeline

    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):  # in its docstrings
        from sparknlp.annotator import Normalizer, StopWordsCleaner, Tokenizer
        from sparknlp.base import DocumentAssembler

    stages = {
        "token": Tokenizer().setSplitPattern(NOT_A_LETTER),
        "word": Normalizer()
        .setCleanupPatterns([NOT_A_LETTER])
        .setLowercase(True)
        .setMinLength(MIN_WORD_LENGTH)
        .setMaxLength(MAX_WORD_LENGTH),
        "kept": StopWordsCleaner()
        .setCaseSensitive(True)
        .setStopWords(sorted({*load_stop_words(), *names})),
        "term": create_lemmatizer(texts.sparkSession, forms),
    }
    for input_column, (column, stage) in zip(["document", *stages], stages.items(), strict=False):
        stage.setInputCols([input_column]).setOutputCol(column)
    assembler = DocumentAssembler().setInputCol("text").setOutputCol("document")
    return Pipeline(stages=[assembler, *stages.values()]).fit(texts.limit(0)).transform(texts)


def annotate_words(
    spark: SparkSession, words: pa.StringArray, form: str, names: Iterable[str]
) -> pa.StringArray:
    """Return the term of each of the lower-case `words` by Spark NLP, or null if it has none."""
    row_starts = np.append(np.arange(0, len(words), _WORDS_PER_ROW), len(words))
    packed = pc.binary_join(pa.ListArray.from_arrays(row_starts, words), " ")
    texts = to_spark_frame(spark, pa.table({"row": np.arange(len(packed)), "text": packed}))
    annotated = annotate_texts(texts, build_form_dictionary(words.to_pylist(), form), names)
    rows = collect_arrow(annotated.select("row", "term.begin", "term.result")).sort_by("row")
    word_starts = np.concatenate([[0], np.cumsum(_count_code_units(words) + 1, dtype=np.int64)])
    begins = pc.list_flatten(rows["begin"]).to_numpy()
    begins = begins + word_starts[row_starts][pc.list_parent_indices(rows["begin"]).to_numpy()]
    indices = np.full(len(words), -1)
    indices[np.searchsorted(word_starts, begins, side="right") - 1] = np.arange(len(begins))
    terms = pc.list_flatten(rows["result"]).combine_chunks()
    return terms.take(pa.array(indices, mask=indices < 0))


def annotate_locally(words: pa.StringArray, form: str, names: Iterable[str]) -> pa.StringArray:
    """Return what `annotate_words` does, with no JVM."""
    strings = words.to_pylist()
    lengths = _count_code_units(words)
    forms = build_form_dictionary(strings, form)
    stop_words = {*load_stop_words(), *names}
    terms = [None if word in stop_words else forms.get(word, word) for word in strings]
    has_valid_length = (lengths >= MIN_WORD_LENGTH) & (lengths <= MAX_WORD_LENGTH)
    return pa.array(terms, pa.string(), mask=~has_valid_length)


def _count_code_units(words: pa.StringArray) -> NDArray[np.int32]:
    """Return each word's length in Java, where a character beyond the basic plane counts twice."""
    surrogate_pairs = pc.count_substring_regex(words, r"[\x{10000}-\x{10FFFF}]").to_numpy()
    return pc.utf8_length(words).to_numpy() + surrogate_pairs
