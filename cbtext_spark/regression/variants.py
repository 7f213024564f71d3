"""The variants of a robustness analysis that one task computes. No Spark."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from cbtext_spark.regression.probit import NotEstimableError, compute_p_values
from cbtext_spark.regression.samples import (
    LAST_DECISION,
    MEETINGS,
    MONTHLY,
    NEXT_DECISION,
    Design,
    add_text_term,
)
from cbtext_spark.regression.specifications import (
    MIN_OBSERVATIONS,
    POLICY_LABEL,
    SIGNIFICANCE_LEVEL,
    fit_specification,
    list_specifications,
    select_common_sample,
)
from cbtext_spark.topics.tables import HEADLINE


@dataclass(frozen=True)
class BankVariants:
    """One bank's documents, and the choices that are varied besides the topic model."""

    bank: str
    design: Design
    documents: (
        pd.DataFrame
    )  # `doc_id`, `date`, `kind`, the stored `label`, and a column for each of `text_terms`
    text_terms: list[str]
    scores: dict[bool | None, pd.Series]  # by whether negation is on; None if it does not apply
    samples: dict[str, pd.DataFrame]

    @classmethod
    def create(
        cls,
        bank: str,
        design: Design,
        documents: pd.DataFrame,
        text_terms: list[str],
        scores: dict[bool | None, pd.Series],
    ) -> BankVariants:
        """`scores` are indexed by `doc_id`, with the warehouse's own first."""
        samples = {
            name: design.build_sample(bank, documents["date"], name) for name in (MONTHLY, MEETINGS)
        }
        samples = {name: rows for name, rows in samples.items() if len(rows) >= MIN_OBSERVATIONS}
        scores = {key: documents["doc_id"].map(values) for key, values in scores.items()}
        return cls(bank, design, documents, text_terms, scores, samples)

    def fit_variants(self, refitted_labels: pd.Series | None) -> Iterator[dict[str, Any]]:
        """Yield rows of `regression_robustness`, without the model's `k` and `seed`.

        With `refitted_labels` by `doc_id`, they are for MON_POL alone. Otherwise they are for every
        term under the stored labels, and include the estimates of `regression`.
        """
        design = self.design
        documents = self.documents
        specifications = {
            name: terms
            for name, terms in list_specifications(design, self.bank, self.text_terms).items()
            if LAST_DECISION in terms and (POLICY_LABEL in terms or refitted_labels is None)
        }
        is_stored = refitted_labels is None
        labels = documents["label"] if is_stored else documents["doc_id"].map(refitted_labels)
        headline_choices = ("all", design.sample, next(iter(self.scores)))
        for (kinds, is_selected), (sample, rows), (negation, scores) in product(
            self._list_kind_groups(), self.samples.items(), self.scores.items()
        ):
            values = documents.assign(
                **{HEADLINE: scores, POLICY_LABEL: scores.where(labels == POLICY_LABEL)}
            )
            for term in self.text_terms:
                rows = add_text_term(
                    rows, term, documents["date"], values[term].where(is_selected), design.lags
                )
            rows = design.select_periods(self.bank, rows)
            rows, _ = select_common_sample(design, self.bank, rows, self.text_terms)
            choices = {"bank": self.bank, "kinds": kinds, "sample": sample, "negation": negation}
            choices["is_headline"] = is_stored and (kinds, sample, negation) == headline_choices
            for name, terms in specifications.items():
                for row in _estimate_terms(rows, terms, self.text_terms, design.newey_west):
                    yield choices | {"specification": name} | row

    def compute_subindices(self, labels: pd.Series) -> pd.Series:
        """Return the mean score by label and month, with the warehouse's own scores."""
        keys = {
            "series": self.documents["doc_id"].map(labels),
            "month": self.documents["date"].dt.to_period("M").dt.start_time,
        }
        scores = pd.DataFrame(keys).assign(bank=self.bank, value=next(iter(self.scores.values())))
        return scores.groupby(["bank", *keys])["value"].mean().dropna()

    def _list_kind_groups(self) -> list[tuple[str, pd.Series]]:
        is_speech = self.documents["kind"] == "speech"
        groups = [("speeches", is_speech), ("others", ~is_speech)]
        is_mixed = min(mask.sum() for _, mask in groups) >= MIN_OBSERVATIONS
        return [("all", is_speech | True), *(groups if is_mixed else [])]


def _estimate_terms(
    rows: pd.DataFrame, terms: tuple[str, ...], text_terms: list[str], newey_west: int | None
) -> Iterator[dict[str, Any]]:
    sample = rows.dropna(subset=[NEXT_DECISION, *terms])
    problem = None
    estimates = errors = np.full(len(terms), np.nan)
    if not (indices := [terms.index(term) for term in text_terms if term in terms]):
        return
    try:
        fit = fit_specification(sample, terms, newey_west)
        estimates = fit.estimates
        errors = fit.errors
    except NotEstimableError as cause:
        problem = str(cause)
    p_values = compute_p_values(estimates, errors)
    for n in indices:
        inference = {"estimate": estimates[n], "std_error": errors[n], "p_value": p_values[n]}
        yield {"term": terms[n], "observations": len(sample), "problem": problem} | inference


def describe_robustness(rows: pd.DataFrame) -> list[str]:
    """Return, for each bank and term, a sentence on how often its sign and significance hold."""
    sentences = []
    for (bank, term), variants in rows.groupby(["bank", "term"], sort=False):
        if (fitted := variants.dropna(subset="estimate")).empty:
            sentences.append(
                f"For {bank}, no variant of {term} could be fitted: {variants['problem'].iloc[0]}."
            )
            continue
        is_positive = fitted["estimate"].median() > 0
        has_sign = (fitted["estimate"] > 0) == is_positive
        count = int((has_sign & (fitted["p_value"] < SIGNIFICANCE_LEVEL)).sum())
        failures = f"; {len(variants) - len(fitted)} more could not be fitted" * (
            len(fitted) < len(variants)
        )
        sentences.append(
            f"For {bank}, {term} is {'positive' if is_positive else 'negative'} in {has_sign.sum()} of "
            f"{len(fitted)} variants, and significantly so at {SIGNIFICANCE_LEVEL:.0%} in {count} "
            f"({count / len(fitted):.0%}){failures}."
        )
    return sentences
