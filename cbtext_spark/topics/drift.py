"""Whether the frozen topic model still fits the documents that an update added."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from cbtext_spark.dtm.matrix import measure_scopes
from cbtext_spark.dtm.stage import DTM_STAGE
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.topics.cells import ScopeMatrix
from cbtext_spark.topics.grid_stage import GRID_STAGE
from cbtext_spark.topics.stage import load_term_weights, load_topic_models

# Kinds of document differ by up to half on both measures, so only a larger change is drift.
_MAX_PERPLEXITY_RATIO = 2.0
_MIN_KNOWN_WORDS_RATIO = 0.6


class ScopeFit(BaseModel):
    perplexity: float | None
    usual_perplexity: float | None
    known_words: float
    usual_known_words: float

    def describe_drift(self) -> str | None:
        if self.known_words < _MIN_KNOWN_WORDS_RATIO * self.usual_known_words:
            return f"it knows {self.known_words:.0%} of their words, against {self.usual_known_words:.0%}"
        perplexity = self.perplexity
        usual_perplexity = self.usual_perplexity
        if (
            perplexity
            and usual_perplexity
            and perplexity > _MAX_PERPLEXITY_RATIO * usual_perplexity
        ):
            return f"their perplexity is {perplexity:,.0f}, against {usual_perplexity:,.0f}"
        return None


class DriftReport(BaseModel):
    fit: dict[str, ScopeFit]
    refit_due: bool
    warning: str | None = Field(default=None, exclude_if=lambda value: value is None)


def measure_drift(context: RunContext, doc_ids: Sequence[str]) -> DriftReport:
    """Compare the models' fit on `doc_ids` with their fit on the training snapshot."""
    selected_cells = context.get_summary(GRID_STAGE).chosen
    scopes = context.get_summary(DTM_STAGE).scopes
    batch = DocumentBatch(context.warehouse, doc_ids)
    weights = load_term_weights(context, context.read_corpus())
    fits = {}
    statistics = measure_scopes(batch)
    for model in load_topic_models(context):
        if model.scope in statistics:
            held_out = ScopeMatrix(batch, model.scope, weights).collect_held_out_set()
            fits[model.scope] = ScopeFit(
                perplexity=held_out.compute_perplexity(model.topics, model.alpha),
                usual_perplexity=selected_cells[model.scope].perplexity,
                known_words=statistics[model.scope].known_words,
                usual_known_words=scopes[model.scope].known_words,
            )
    drift = "; ".join(filter(None, map(ScopeFit.describe_drift, fits.values())))
    warning = (
        f"The new documents fit the model poorly: {drift}. A refit is due: cbtext index --refit"
    )
    return DriftReport(fit=fits, refit_due=bool(drift), warning=warning if drift else None)
