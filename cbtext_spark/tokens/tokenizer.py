"""Tokenization of documents, which annotates each distinct word once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import RDD
from pyspark.sql import SparkSession

from cbtext_spark.config.settings import TokenSettings
from cbtext_spark.ingest.chunked_texts import ChunkedTexts
from cbtext_spark.spark.batches import Batches, cache_rdd, sum_by_key
from cbtext_spark.text.chunks import hash_strings, split_words
from cbtext_spark.text.lemmas import list_parts_of_speech
from cbtext_spark.tokens.annotators import annotate_locally, annotate_words, has_spark_nlp
from cbtext_spark.tokens.collocations import JOINER, PhraseModel
from cbtext_spark.tokens.encoding import ALL_BANKS, DocumentWords, TermDictionary
from cbtext_spark.tokens.names import find_names, list_titled_words
from cbtext_spark.tokens.phrases import learn_phrases
from cbtext_spark.tokens.tables import PHRASES

_WORDS_PER_JOB = 500_000  # which bounds the driver's memory


class TokenizerState(NamedTuple):
    """The state that tokenization learns from the whole corpus."""

    names: list[str]
    phrases: pd.DataFrame

    def list_phrase_terms(self) -> list[str]:
        parts = {*self.phrases["first"], *self.phrases["second"]}
        return [part for part in parts if JOINER not in part]


@contextmanager
def tokenize_documents(
    spark: SparkSession,
    documents: RDD[ChunkedTexts],
    settings: TokenSettings,
    state: TokenizerState | None = None,
    speakers: Iterable[str] = (),
    report_step: Callable[[str, float], None] = lambda *_: None,
) -> Iterator[tuple[Batches, TokenizerState]]:
    """Yield the rows of `tokens` and the state, which is learned unless `state` is given.

    The rows are valid inside the block.
    """
    learns_phrases = state is None and settings.phrases == "npmi"
    with cache_rdd(documents.map(DocumentWords.from_texts)) as words:
        report_step("finding distinct words", 0.25)
        counts = sum_by_key(
            words.map(DocumentWords.count_words), ["word"], lambda rows: hash_strings(rows["word"])
        )
        if state is None:
            names = find_names(speakers, counts.flatMap(list_titled_words).collect())
            state = TokenizerState(names, pd.DataFrame(columns=PHRASES.names))

        report_step("annotating words", 0.25)
        replacements = {}
        listed_terms = state.list_phrase_terms()
        annotate = partial(annotate_words, spark) if has_spark_nlp(spark) else annotate_locally
        for rows in _iterate_word_counts(counts):
            distinct = rows["word"].combine_chunks()
            terms = annotate(distinct, settings.form, state.names)
            terms = _filter_parts_of_speech(distinct, terms, settings)
            replacements |= _list_replacements(distinct, terms)
            if learns_phrases:
                is_frequent = pc.greater_equal(rows["count"], settings.phrase_min_count)
                listed_terms += terms.filter(is_frequent).drop_null().to_pylist()
        stop_terms = _list_stop_terms(settings, state.names)
        dictionary = TermDictionary.create(replacements, listed_terms, stop_terms)

        if learns_phrases:
            report_step("counting phrases", 0.3)
            bounds = settings.phrase_min_count, settings.phrase_threshold
            with cache_rdd(words.map(lambda batch: dictionary.encode_words(batch)[0])) as encoded:
                state = state._replace(phrases=learn_phrases(encoded, dictionary.terms, *bounds))
        report_step("writing tokens", 0.2)
        yield words.map(_bind_token_builder(dictionary, settings, state)), state


def tokenize_locally(
    documents: ChunkedTexts, settings: TokenSettings, state: TokenizerState
) -> pa.RecordBatch:
    """Return the rows of `tokens` for one batch, with no JVM."""
    words = DocumentWords.from_texts(documents)
    terms = annotate_locally(words.words.distinct, settings.form, state.names)
    terms = _filter_parts_of_speech(words.words.distinct, terms, settings)
    dictionary = TermDictionary.create(
        _list_replacements(words.words.distinct, terms),
        state.list_phrase_terms(),
        _list_stop_terms(settings, state.names),
    )
    return _bind_token_builder(dictionary, settings, state)(words)


def _bind_token_builder(
    dictionary: TermDictionary, settings: TokenSettings, state: TokenizerState
) -> Callable[[DocumentWords], pa.RecordBatch]:
    phrases = PhraseModel.from_rows(dictionary.terms, state.phrases)
    with_bigrams = settings.phrases == "bigrams"
    return partial(dictionary.build_tokens, phrases=phrases, with_bigrams=with_bigrams)


def _iterate_word_counts(counts: RDD[pa.Table]) -> Iterator[pa.Table]:
    parts = []
    for part in counts.toLocalIterator(prefetchPartitions=True):
        parts.append(part)
        if sum(map(len, parts)) >= _WORDS_PER_JOB:
            yield pa.concat_tables(parts)
            parts = []
    if parts:
        yield pa.concat_tables(parts)


def _filter_parts_of_speech(
    words: pa.StringArray, terms: pa.StringArray, settings: TokenSettings
) -> pa.StringArray:
    """Return `terms`, with null for each of `words` that can be none of `parts_of_speech`."""
    if not (parts := set(settings.parts_of_speech)):
        return terms
    is_kept = [not parts.isdisjoint(list_parts_of_speech(word)) for word in words.to_pylist()]
    return pc.if_else(pa.array(is_kept, pa.bool_()), terms, None)


def _list_replacements(words: pa.StringArray, terms: pa.StringArray) -> dict[str, str | None]:
    differs = pc.not_equal(words, terms).fill_null(True)
    return dict(
        zip(*(values.filter(differs).to_pylist() for values in (words, terms)), strict=True)
    )


def _list_stop_terms(settings: TokenSettings, names: list[str]) -> dict[str, list[str]]:
    """Return the user's stop words as terms and phrases, by bank."""

    def convert_entry(entry: str) -> str:
        distinct, rows = split_words(pa.array([entry]))
        terms = annotate_locally(distinct, settings.form, names).take(rows.values)
        return JOINER.join(terms.drop_null().to_pylist())

    entries = {ALL_BANKS: settings.stop_words, **settings.bank_stop_words}
    return {bank: list(filter(None, map(convert_entry, words))) for bank, words in entries.items()}
