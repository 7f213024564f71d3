"""The `robustness` stage: the regression over many topic models, which are fitted as Spark tasks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import BaseModel

from cbtext_spark.config.settings import SentimentSettings
from cbtext_spark.dtm.stage import read_scope_terms
from cbtext_spark.dtm.tables import POOLED
from cbtext_spark.index.aggregation import label_documents, pivot_seed_shares, sum_label_shares
from cbtext_spark.index.stage import INDEX_STAGE, load_index_lexicon, read_scores
from cbtext_spark.index.tables import INDEX_DOCUMENTS
from cbtext_spark.ingest.chunked_texts import ChunkedTexts, scan_chunked_texts
from cbtext_spark.regression.samples import Design
from cbtext_spark.regression.specifications import POLICY_LABEL
from cbtext_spark.regression.tables import INDEX_BANDS, REGRESSION_ROBUSTNESS
from cbtext_spark.regression.variants import BankVariants, describe_robustness
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.runner.stage import Stage
from cbtext_spark.sentiment.scores import score_documents
from cbtext_spark.spark.batches import distribute_items
from cbtext_spark.topics.cells import Cell
from cbtext_spark.topics.fanout import SharedTrainingSet
from cbtext_spark.topics.grid_stage import GRID_STAGE
from cbtext_spark.topics.labels import TYPICAL_DOCUMENTS, apply_user_labels, suggest_labels
from cbtext_spark.topics.lda import infer_topic_shares
from cbtext_spark.topics.model import TopicModel
from cbtext_spark.topics.seeds import load_seeds
from cbtext_spark.topics.tables import DOCUMENT_SEEDS
from cbtext_spark.topics.training_data import TrainingData

_K_FACTORS = (0.6, 0.8, 1, 1.25, 1.5)
_BAND_QUANTILES = {"low": 0.05, "median": 0.5, "high": 0.95}
_CHOICES = ("k", "seed", "kinds", "sample", "negation")

type ModelResult = tuple[list[dict[str, Any]], pd.Series]  # variants, and sub-indices


@dataclass(frozen=True)
class RobustnessInputs:
    design: Design
    documents: pd.DataFrame  # of the banks that have rates
    text_terms: list[str]
    seed_count: int


class RobustnessSummary(BaseModel):
    findings: list[str]


class RobustnessStage(Stage[RobustnessSummary]):
    name = "robustness"
    command = "regress --rates FILE --robustness"
    dependencies = (INDEX_STAGE,)
    summary_type = RobustnessSummary
    aggregate_tables = (REGRESSION_ROBUSTNESS, INDEX_BANDS)

    def __init__(self, inputs: RobustnessInputs | None = None) -> None:
        self._inputs = inputs

    def aggregate(self, context: RunContext) -> RobustnessSummary:
        inputs = self._inputs
        assert inputs
        uses_labels = POLICY_LABEL in inputs.text_terms
        context.progress.start_step("scoring with and without negation", 0.1)
        scores: dict[bool | None, pd.Series] = {None: pd.Series(dtype=float)}
        if uses_labels:
            scores = _read_score_variants(context, inputs.documents["doc_id"].tolist())
        labels = context.warehouse.read_pandas(INDEX_DOCUMENTS, ["doc_id", "label"])
        banks = [
            BankVariants.create(bank, inputs.design, rows, inputs.text_terms, scores)
            for bank, rows in inputs.documents.merge(labels, "left").groupby("bank")
        ]
        results = []
        scopes = context.get_summary(GRID_STAGE).chosen if uses_labels else {}
        for scope in scopes:
            if in_scope := [bank for bank in banks if scope in (POOLED, bank.bank)]:
                context.progress.start_step(f"refitting the model of {scope}", 0.8 / len(scopes))
                results += _refit_models(context, scope, in_scope, inputs.seed_count)
        tasks = distribute_items(context.warehouse.spark.sparkContext, banks, len(banks))
        variants = [row for rows, _ in results for row in rows]
        subindices = [values for _, values in results]
        for row in tasks.flatMap(lambda bank: bank.fit_variants(None)).collect():
            cell = scopes.get(row["bank"]) or scopes.get(POOLED)
            if cell and row["term"] == POLICY_LABEL:
                row |= {"k": cell.k, "seed": cell.seed}
            variants.append(row)
        subindices += [
            bank.compute_subindices(labels.set_index("doc_id")["label"])
            for bank in banks
            if {bank.bank, POOLED} & scopes.keys()
        ]
        for row in variants:
            row["variant"] = " ".join(
                f"{n}={row[n]}".lower() for n in _CHOICES if row.get(n) is not None
            )
        rows = pd.DataFrame(variants, columns=REGRESSION_ROBUSTNESS.names)
        context.overwrite_table(REGRESSION_ROBUSTNESS, rows)
        context.overwrite_table(INDEX_BANDS, _compute_bands(subindices))
        return RobustnessSummary(findings=describe_robustness(rows))


ROBUSTNESS_STAGE = RobustnessStage()


def _read_score_variants(context: RunContext, doc_ids: list[str]) -> dict[bool | None, pd.Series]:
    """Return the index's scores, and those with negation switched, by whether it is on."""
    scores = read_scores(context, context.settings.index.lexicon, doc_ids)
    if (lexicon := load_index_lexicon(context)) is None:
        return {None: scores}
    is_negated = bool(lexicon.negation_window)
    min_hits = context.settings.sentiment.min_hits
    other_lexicon = replace(
        lexicon, negation_window=0 if is_negated else SentimentSettings().negation_window
    )

    def score_batch(texts: ChunkedTexts) -> pd.DataFrame:
        [rows] = score_documents(
            texts.rows["doc_id"], texts.split_words(), [other_lexicon], min_hits
        )
        return pa.table(rows).to_pandas()

    parts = scan_chunked_texts(context, DocumentBatch(context.warehouse, doc_ids)).map(score_batch)
    return {
        is_negated: scores,
        not is_negated: pd.concat(parts.collect()).set_index("doc_id")["net_score"],
    }


def _refit_models(
    context: RunContext, scope: str, banks: list[BankVariants], seed_count: int
) -> list[ModelResult]:
    """Fit neighbours of the selected cell with the `fanout` kernel, and regress under each."""
    warehouse = context.warehouse
    settings = context.settings
    data = TrainingData(context)
    selected_ids = [doc_id for bank in banks for doc_id in bank.documents["doc_id"]]
    matrix = data.get_matrix(scope)
    doc_ids, counts = replace(matrix, batch=DocumentBatch(warehouse, selected_ids)).collect_rows()
    seed_parts = []
    if settings.labels.rule == "documents":
        seed_parts.append(pivot_seed_shares(warehouse.read_pandas(DOCUMENT_SEEDS, None, doc_ids)))
    terms = read_scope_terms(context)[scope]
    label_names = list(load_seeds(settings.labels))
    user_labels = context.manifest.user_labels
    spark_context = warehouse.spark.sparkContext
    shared = SharedTrainingSet(matrix, data.sizes[scope])
    context.resources.callback(shared.release_memory)

    def compute_variants(cell: Cell) -> ModelResult:
        training = shared.load_training_set()
        topics = training.sort_topics(training.fit(*cell))
        model = TopicModel(scope, "", cell.alpha, cell.beta, terms, topics)
        shares = infer_topic_shares(counts, topics, cell.alpha)
        typical_shares = None
        if seed_parts:
            by_document = seed_parts[0].reindex(doc_ids, columns=label_names).fillna(0).to_numpy()
            typical_shares = by_document[np.argsort(-shares, axis=0)[:TYPICAL_DOCUMENTS]].mean(
                axis=0
            )
        suggested = suggest_labels(model, settings, typical_shares)
        topic_labels = apply_user_labels(suggested, model, user_labels)
        document, topic = np.indices(shares.shape).reshape(2, -1)
        rows = pd.DataFrame(
            {"doc_id": doc_ids.array.take(document), "topic": topic, "share": shares.ravel()}
        )
        sums = sum_label_shares(rows.assign(model_id=""), topic_labels)
        labels = label_documents(doc_ids, [sums], seed_parts)["label"].set_axis(doc_ids)
        choices = {"k": cell.k, "seed": cell.seed}
        variants = [row | choices for bank in banks for row in bank.fit_variants(labels)]
        return variants, pd.concat(bank.compute_subindices(labels) for bank in banks)

    cells = [c for c in _list_cells(context, scope, seed_count) if c.k > len(matrix.keywords)]
    return distribute_items(spark_context, cells, len(cells)).map(compute_variants).collect()


def _list_cells(context: RunContext, scope: str, seed_count: int) -> Iterator[Cell]:
    cell = context.get_summary(GRID_STAGE).chosen[scope]
    for k in sorted({max(round(cell.k * factor), 2) for factor in _K_FACTORS}, reverse=True):
        for offset in range(seed_count):
            if offset or k != cell.k:  # the stored model stands for its own cell
                yield Cell(k, cell.alpha, cell.beta, (cell.seed + offset) % 2**31)


def _compute_bands(subindices: list[pd.Series]) -> pd.DataFrame:
    if not subindices:
        return pd.DataFrame()
    groups = pd.concat(subindices).groupby(level=["bank", "series", "month"])
    bands = {name: groups.quantile(quantile) for name, quantile in _BAND_QUANTILES.items()}
    rows = pd.DataFrame(bands | {"models": groups.size()}).reset_index()
    return rows.assign(month=rows["month"].dt.date)
