"""The `score` command: the stages' measures of new texts, with nothing stored."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from cbtext_spark.config.settings import Settings
from cbtext_spark.dtm.matrix import count_known_terms
from cbtext_spark.dtm.stage import DTM_STAGE, assign_scopes, load_pruner
from cbtext_spark.errors import UserError
from cbtext_spark.index.aggregation import label_documents, pivot_seed_shares, sum_label_shares
from cbtext_spark.ingest.chunked_texts import ChunkedTexts
from cbtext_spark.ingest.parse.transcripts import add_turns
from cbtext_spark.ingest.read.listing import Input
from cbtext_spark.ingest.read.options import ReadOptions
from cbtext_spark.ingest.reconcile.aliases import load_bank_registry
from cbtext_spark.ingest.texts import prepare_text, read_texts
from cbtext_spark.measures.classify.command import load_named_classifier
from cbtext_spark.measures.classify.scoring import predict_classes
from cbtext_spark.measures.classify.stage import create_local_loader
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import get_state, require_fresh
from cbtext_spark.sentences.analyzer import SentenceAnalyzer
from cbtext_spark.sentences.stage import add_stance_words, create_analyzer, load_analyzer
from cbtext_spark.sentences.themes import WHOLE_DOCUMENT
from cbtext_spark.spark.arrow import split_by_value, to_records
from cbtext_spark.spark.batches import to_table
from cbtext_spark.text.turns import QUESTION, select_sections
from cbtext_spark.text.words import WordSequence
from cbtext_spark.tokens.stage import tokenize_batch
from cbtext_spark.topics.labels_stage import LABELS_STAGE
from cbtext_spark.topics.model import infer_document_topics
from cbtext_spark.topics.seeds import SeedMatcher
from cbtext_spark.topics.seeds_stage import match_seeds
from cbtext_spark.topics.stage import load_term_weights, load_topic_models
from cbtext_spark.topics.tables import DOCUMENT_TOPICS, TOPIC_LABELS
from cbtext_spark.warehouse.manifest import SavedClassifier

_MEASURES = ["sentences", "tone", "stance", "decision", "forward_looking", "uncertainty"]
_SENTENCE_COLUMNS = [
    *("sentence_index", "stance", "stance_confidence", "stance_words", "positive", "negative"),
    *("forward_looking", "uncertain", "themes", "speaker", "section"),
]


def score_inputs(
    context: RunContext,
    inputs: Sequence[Input],
    by_sentence: bool,
    use_topics: bool,
    model: str | Path | None,
) -> pd.DataFrame:
    """Return a row for each record of `inputs`, or for each sentence, in order."""
    analyzer = replace(create_analyzer(context, create_local_loader), min_hits=1)
    use_topics &= not by_sentence and get_state(context, LABELS_STAGE) != "missing"
    if use_topics:
        require_fresh(context, LABELS_STAGE)
    seeds = SeedMatcher.from_settings(context.settings.labels)
    parts = []
    options = ReadOptions.from_settings(context.settings.input)
    classifier = load_named_classifier(context, model) if model else None
    for records in read_texts(context.warehouse, inputs, options):
        batch = _to_documents(records, context.settings)
        documents, sentences = _score_documents(analyzer, seeds, batch)
        if by_sentence:
            sentences = add_stance_words(
                context.settings, sentences, sentences["sentence"].tolist()
            )
        if classifier:
            documents, sentences = _add_classes(*classifier, documents, sentences)
        keys = records[["source", "row", "source_id"]].dropna(axis=1, how="all")
        if use_topics:
            documents = documents.assign(**_infer_topics(context, seeds, batch))
        rows = _add_reasons(sentences if by_sentence else documents, records["reason"])
        parts.append(keys.join(rows, how="inner"))
    if not parts:
        raise UserError("The input has no text to score.")
    return pd.concat(parts, ignore_index=True)


def score_string(text: str, settings: Settings) -> dict[str, Any]:
    analyzer = replace(load_analyzer(settings), min_hits=1)
    records = pd.DataFrame([prepare_text(text)])
    seeds = SeedMatcher.from_settings(settings.labels)
    documents, sentences = _score_documents(analyzer, seeds, _to_documents(records, settings))
    sentences = add_stance_words(settings, sentences, sentences["sentence"].tolist())
    [result] = to_records(_add_reasons(documents, records["reason"]))
    return result | {"by_sentence": to_records(sentences)}


def _add_reasons(rows: pd.DataFrame, reasons: pd.Series) -> pd.DataFrame:
    """Return `rows`, indexed by record, with one row of nulls for each record that has a reason."""
    reasons = reasons.dropna()
    rows = rows[~rows.index.isin(reasons.index)].assign(reason=pd.Series(dtype="str"))
    if reasons.empty:
        return rows
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("integer"), "Int64"))  # which allow null
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("bool"), "boolean"))
    return pd.concat([rows, reasons.to_frame("reason")]).sort_index(kind="stable")


def _to_documents(records: pd.DataFrame, settings: Settings) -> pa.RecordBatch:
    """Return `records` with the columns of `documents` that the stages read; `doc_id` is the index."""
    rows = records.reindex(
        columns=["bank", "kind", "speaker", "title", "clean_text"], fill_value=""
    )
    rows["doc_id"] = records.index.astype(str)
    rows["bank"] = rows["bank"].map(load_bank_registry(settings).canonicalize_name)
    rows["speaker"] = rows["speaker"].replace("", None)
    batch = pa.record_batch({n: pa.array(rows[n], pa.string(), from_pandas=True) for n in rows})
    return add_turns(batch) if settings.transcripts.split_turns else batch


def _score_documents(
    analyzer: SentenceAnalyzer, seeds: SeedMatcher, batch: pa.RecordBatch
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the measures of each record, and of each sentence, both indexed by record."""
    analysis = analyzer.analyze_documents(batch)
    themes, sentences = (rows.to_pandas().set_index("document") for rows in analysis[::-1])
    documents = themes.loc[themes["theme"] == WHOLE_DOCUMENT, _MEASURES].astype(
        {"decision": "Int64"}
    )
    clean_texts = batch["clean_text"].to_pylist()
    spans = zip(sentences.index, sentences["start"], sentences["end"], strict=True)
    texts = [" ".join(clean_texts[index][start:end].split()) for index, start, end in spans]
    return (
        documents.assign(label=seeds.select_labels(WordSequence(select_sections(batch)))),
        sentences[_SENTENCE_COLUMNS].assign(themes=sentences["themes"].map(list), sentence=texts),
    )


def _add_classes(
    model_record: SavedClassifier, model: Any, documents: pd.DataFrame, sentences: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Add each sentence's class, and each record's commonest class and net score."""
    classes = predict_classes(model, pa.array(sentences["sentence"].tolist(), pa.string()))
    labels = pd.Series(classes["label"].to_pylist(), sentences.index, object)
    signs = labels.map(dict(zip(model_record.polar_classes, (1, -1), strict=False))).fillna(0)
    is_own = (sentences["section"] != QUESTION).to_numpy()
    totals = {"class": labels[is_own].groupby(level=0).agg(lambda values: values.mode()[0])}
    if model_record.polar_classes:
        totals["net_score"] = signs[is_own].groupby(level=0).mean()
    by_sentence = {"class": labels.to_numpy(), "probability": classes["probability"]}
    return documents.assign(**totals), sentences.assign(**by_sentence)


def _infer_topics(
    context: RunContext, seeds: SeedMatcher, batch: pa.RecordBatch
) -> dict[str, pd.Series]:
    """Return each record's `label`, largest `topic` and `topic_share` under the fitted state."""
    doc_ids = batch["doc_id"].to_pandas()
    documents = ChunkedTexts.from_rows(batch)
    models = load_topic_models(context)
    weights = load_term_weights(context, batch.select(["doc_id", "bank"]).to_pandas())
    sizes = context.get_summary(DTM_STAGE).fitted_sizes
    scoped = assign_scopes(
        tokenize_batch(context, documents), context.settings.topics.per_bank, list(sizes)
    )
    terms = {model.scope: model.terms for model in models}
    parts = []
    for scope, tokens in split_by_value(load_pruner(context, sizes)(scoped), "scope"):
        keys = {name: tokens[name] for name in ("scope", "doc_id")}
        dtm = pa.record_batch(keys | count_known_terms(tokens["tokens"], terms[scope]))
        parts += infer_document_topics(models, weights, dtm)
    schema = DOCUMENT_TOPICS.select_schema(DOCUMENT_TOPICS.names)
    shares = pa.concat_tables(
        [schema.empty_table(), *(to_table(p, schema) for p in parts)]
    ).to_pandas()
    seed_parts = []
    if context.settings.labels.rule == "documents":
        seed_parts.append(pivot_seed_shares(pa.table(match_seeds(seeds, documents)).to_pandas()))
    sums = sum_label_shares(shares, context.warehouse.read_pandas(TOPIC_LABELS))
    largest = shares.sort_values("share").drop_duplicates("doc_id", keep="last")
    topics = pd.concat(model.to_topic_rows() for model in models)
    largest = largest.merge(topics, "left", ["model_id", "topic"]).set_index("doc_id")
    return {
        "label": label_documents(doc_ids, [sums], seed_parts)["label"],
        "topic": doc_ids.map(largest["topic"]),
        "topic_name": doc_ids.map(largest["name"]),
        "topic_share": doc_ids.map(largest["share"]),
    }
