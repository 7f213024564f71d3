"""The stages of `measure`: document_measures, term_frequencies, distinctive_terms and zipf."""

from typing import Any

import pandas as pd
import pyarrow as pa

from cbtext_spark.config.filters import DocumentFilter
from cbtext_spark.dtm.stage import DTM_STAGE, scan_scoped_tokens
from cbtext_spark.dtm.tables import VOCABULARY
from cbtext_spark.dtm.terms import count_terms
from cbtext_spark.ingest.stage import INGEST_STAGE
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.measures.lexical import frequencies, tables
from cbtext_spark.measures.lexical.readability import measure_readability
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.runner.execution import refresh_stage
from cbtext_spark.runner.freshness import get_state
from cbtext_spark.runner.stage import EmptySummary, Stage, TableRows
from cbtext_spark.spark.arrow import Columns
from cbtext_spark.text.chunks import split_chunks
from cbtext_spark.text.polarity import load_textblob_lexicon, measure_polarity
from cbtext_spark.text.turns import TEXT_COLUMNS, select_sections

_SPECTRUM_KEY = ["scope", "total_count"]


class MeasureStage(Stage[EmptySummary]):
    name = "measure"
    dependencies = (INGEST_STAGE,)
    document_tables = (tables.DOCUMENT_MEASURES,)

    def transform(self, context: RunContext, batch: DocumentBatch) -> TableRows:
        lexicon = load_textblob_lexicon()  # on the driver, so that no worker imports NLTK

        def measure_batch(rows: pa.RecordBatch) -> Columns:
            chunks = split_chunks(select_sections(rows))
            measures = measure_readability(chunks) | measure_polarity(chunks, lexicon)
            return measures | {"doc_id": rows["doc_id"]}

        documents = batch.scan_table(DOCUMENTS, "doc_id", *TEXT_COLUMNS)
        yield tables.DOCUMENT_MEASURES, documents.map(measure_batch)


class FrequenciesStage(Stage[EmptySummary]):
    name = "frequencies"
    command = "measure"
    word_lists = ("stop_words.txt", "lemma_overrides.txt")
    dependencies = (INGEST_STAGE,)
    aggregate_tables = (tables.TERM_FREQUENCIES, tables.DISTINCTIVE_TERMS)

    def aggregate(self, context: RunContext) -> None:
        context.progress.start_step("counting terms", 0.7)
        documents = context.select_documents().read_frame(DOCUMENTS)
        context.overwrite_table(
            tables.TERM_FREQUENCIES, frequencies.count_ngram_frequencies(documents)
        )
        context.progress.start_step("comparing banks and years", 0.3)
        counts = context.warehouse.read_frame(tables.TERM_FREQUENCIES)
        by_bank, by_year = (frequencies.rank_distinctive_terms(counts, f) for f in ("bank", "year"))
        context.overwrite_table(tables.DISTINCTIVE_TERMS, by_bank.unionByName(by_year))


class ZipfStage(Stage[EmptySummary]):
    name = "zipf"
    command = "measure"
    dependencies = (DTM_STAGE,)
    aggregate_tables = (tables.ZIPF,)

    def aggregate(self, context: RunContext) -> None:
        scopes = context.get_summary(DTM_STAGE).scopes
        counts = count_terms(scan_scoped_tokens(context, context.select_documents(), scopes))
        parts = counts.map(lambda rows: rows.select(_SPECTRUM_KEY).to_pandas().value_counts())
        spectrum = pd.concat(parts.collect()).groupby(_SPECTRUM_KEY).sum().reset_index()
        context.overwrite_table(tables.ZIPF, compute_zipf_rows(context, spectrum))


MEASURE_STAGE = MeasureStage()
FREQUENCIES_STAGE = FrequenciesStage()
ZIPF_STAGE = ZipfStage()


def run_measures(context: RunContext, selection: DocumentFilter) -> dict[str, Any]:
    """Refresh the three stages for `selection`, and return the command's summary."""
    refresh_stage(context, MEASURE_STAGE, selection)
    refresh_stage(context, FREQUENCIES_STAGE, selection)
    summary: dict[str, Any] = {"documents": context.count_processed_documents(MEASURE_STAGE)}
    if get_state(context, DTM_STAGE) == "fresh":
        refresh_stage(context, ZIPF_STAGE)
    else:
        summary["note"] = "The Zipf fit needs the vocabulary: run `cbtext dtm`, then this again."
    return summary


def compute_zipf_rows(context: RunContext, spectrum: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `zipf`; `spectrum` counts the unpruned terms, as for `fit_zipf`."""
    pruned = context.warehouse.read_pandas(VOCABULARY, _SPECTRUM_KEY).value_counts().reset_index()
    curves = [frequencies.fit_zipf(spectrum, "before"), frequencies.fit_zipf(pruned, "after")]
    return pd.concat(curves).reindex(columns=tables.ZIPF.names)
