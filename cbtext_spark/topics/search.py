"""Grid search on one scope: the cells to fit, their rows of `grid`, and the selection."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from cbtext_spark.config.settings import TopicSettings
from cbtext_spark.errors import UserError
from cbtext_spark.hashing import compute_digest
from cbtext_spark.spark.arrow import to_records
from cbtext_spark.spark.batches import Batches
from cbtext_spark.topics import selection
from cbtext_spark.topics.cells import Cell, MatrixSize, ScopeMatrix
from cbtext_spark.topics.coherence_scorer import CoherenceScorer
from cbtext_spark.topics.fanout import FanoutEngine
from cbtext_spark.topics.mllib import MllibEngine

ENGINES: dict[str, type[FanoutEngine] | type[MllibEngine]] = {
    "fanout": FanoutEngine,
    "mllib": MllibEngine,
}
# A fit by an earlier method of an engine is not reused.
_ENGINE_VERSIONS = {"mllib": "mllib 3"}


class SelectedCell(BaseModel):
    model_id: str
    k: int
    alpha: float
    beta: float
    seed: int
    c_v: float
    perplexity: float | None
    why: str  # the selection rule, in words


def choose_default_ks(document_count: int) -> list[int]:
    smallest = min(max(round(document_count**0.5 / 3.5), 3), 40)
    return [smallest, math.ceil(1.25 * smallest), math.ceil(1.5 * smallest)]


def list_grid_cells(settings: TopicSettings, document_count: int) -> list[Cell]:
    axes: tuple[list[Any], ...] = (
        settings.k or choose_default_ks(document_count),
        settings.alpha,
        settings.beta,
        settings.seeds,
    )
    for name, axis in zip(Cell._fields, axes, strict=True):
        picked_value = getattr(settings.pick, name)
        if picked_value is not None and picked_value not in axis:
            raise UserError(
                f"topics.pick.{name} = {picked_value} is not in the grid. Add it to the grid, or clear "
                f"it with --set topics.pick.{name}="
            )
    return [Cell(*cell) for cell in product(*axes)]


def list_screening_cells(settings: TopicSettings, cells: list[Cell]) -> list[Cell]:
    """Return the `cells` on which the priors are compared: for the default grid, the smallest K's.

    The priors change c_v by less than the seed does, so other values of K would add only time.
    """
    defaults = TopicSettings()
    is_default = (settings.k, settings.alpha, settings.beta) == (
        None,
        defaults.alpha,
        defaults.beta,
    )
    if not is_default or settings.pick.alpha or settings.pick.beta:
        return cells
    return [cell for cell in cells if cell.k == cells[0].k]


def estimate_later_cells(settings: TopicSettings, cells: list[Cell]) -> list[Cell]:
    """Return cells that cost as much as the fits after the screening, whose priors are unknown."""
    by_k = list({cell.k: cell for cell in cells}.values())
    seed_count = len(settings.seeds)
    return by_k[1:] * seed_count + by_k * max(settings.noise_seeds - seed_count, 0)


def drop_losing_cells(cells: list[Cell], screened: pd.DataFrame) -> list[Cell]:
    """Return the `cells` at the values of K in the rows `screened`, or with their best priors."""
    priors = selection.select_priors(screened)
    ks = set(screened["k"])
    return [cell for cell in cells if cell.k in ks or (cell.alpha, cell.beta) == priors]


def compute_model_id(dtm_id: str, scope: str, engine: str, cell: Cell) -> str:
    return compute_digest(
        dtm_id,
        scope,
        _ENGINE_VERSIONS.get(engine, engine),
        int(cell.k),
        float(cell.alpha),
        float(cell.beta),
        int(cell.seed),
    )


class GridSearch:
    """Fits and scores cells on one scope's DTM. Spark caches are created on first use."""

    def __init__(
        self, engine: str, dtm: ScopeMatrix, tokens: Batches, terms: list[str], size: MatrixSize
    ) -> None:
        self._engine_name = engine
        self._dtm = dtm
        self._tokens = tokens
        self._size = size
        self.terms = terms
        self._caches = ExitStack()

    @cached_property
    def engine(self) -> FanoutEngine | MllibEngine:
        engine = ENGINES[self._engine_name](self._dtm, self._size)
        self._caches.callback(engine.close)
        return engine

    @cached_property
    def _scorer(self) -> CoherenceScorer:
        scorer = CoherenceScorer(self._tokens, self.terms)
        self._caches.callback(scorer.close)
        return scorer

    def close(self) -> None:
        self._caches.close()

    def fit_cells(self, cells: list[Cell]) -> Iterator[pd.DataFrame]:
        """Yield rows of `grid`, without their ids, as `cells` finish."""
        terms = np.array(self.terms, object)
        for fits in self.engine.fit_cells(cells) if cells else []:
            scores = self._scorer.score_models([fit.top_terms for fit in fits])
            rows = [
                fit.cell._asdict()
                | score
                | {
                    "perplexity": np.nan if fit.perplexity is None else fit.perplexity,
                    "fit_seconds": fit.seconds,
                    "top_terms": terms[fit.top_terms].tolist(),
                }
                for fit, score in zip(fits, scores, strict=True)
            ]
            yield pd.DataFrame(rows).assign(engine=self._engine_name, selected=False)


def _select_curve(grid: pd.DataFrame, settings: TopicSettings) -> pd.DataFrame:
    """Return the rows of the best (alpha, beta) among those that `settings.pick` allows."""
    for name in ("alpha", "beta"):
        if (picked_value := getattr(settings.pick, name)) is not None:
            grid = grid[grid[name] == picked_value]
    alpha, beta = selection.select_priors(grid)
    return grid[(grid["alpha"] == alpha) & (grid["beta"] == beta)]


def list_noise_cells(grid: pd.DataFrame, settings: TopicSettings) -> list[Cell]:
    """Return the leading cells over all noise seeds. `settings.pick` does not affect them."""
    seeds = list(settings.seeds)
    if grid["k"].nunique() > 1:  # otherwise noise could change no choice
        seeds += [(max(seeds) + n) % 2**31 for n in range(1, settings.noise_seeds - len(seeds) + 1)]
    alpha, beta = selection.select_priors(grid)
    leading_ks = selection.select_leading_ks(
        grid[(grid["alpha"] == alpha) & (grid["beta"] == beta)]
    )
    return [Cell(k, alpha, beta, seed) for k in leading_ks for seed in seeds] if seeds[1:] else []


def measure_noise(repeats: list[pd.DataFrame]) -> pd.DataFrame:
    """Return the rows of `grid_noise` from each scope's fits of `list_noise_cells`."""
    if not (nonempty_fits := [fits for fits in repeats if len(fits)]):
        return pd.DataFrame()
    return (
        pd.concat(nonempty_fits)
        .groupby(["scope", "k", "alpha", "beta"], as_index=False)
        .agg(
            seeds=("seed", "size"),
            c_v_mean=("c_v", "mean"),
            c_v_sd=("c_v", "std"),
            topic_match=("top_terms", lambda models: selection.compute_topic_match(list(models))),
        )
    )


def select_cell(grid: pd.DataFrame, repeats: pd.DataFrame, settings: TopicSettings) -> SelectedCell:
    """Return the selected row's cell and scores, and the selection rule as `why`."""
    curve = _select_curve(grid, settings)
    prior_rule = "the alpha and beta with the best c_v at the most values of K"
    if grid["k"].value_counts().nunique() > 1:
        prior_rule = "the alpha and beta with the best c_v at the smallest K"
    if settings.pick.alpha or settings.pick.beta:
        prior_rule = "your pick of priors"
    if settings.pick.k is not None:
        k = settings.pick.k
        k_rule = "your pick of K"
    elif settings.choice == "within_noise" and len(repeats):
        noise = float(np.sqrt(repeats.groupby("k")["c_v"].var().mean()))
        same_priors = repeats.merge(curve[["alpha", "beta"]].head(1))
        k = selection.select_k(pd.concat([curve, same_priors]).drop_duplicates("model_id"), noise)
        k_rule = f"the smallest K within seed noise ({noise:.3f}) of the best mean c_v"
    else:
        k = selection.select_k(curve)
        k_rule = "the K with the best c_v"
    rows = curve[curve["k"] == k].sort_values(["c_v", "seed"], ascending=[False, True])
    if settings.pick.seed is not None:
        rows = rows[rows["seed"] == settings.pick.seed]
    [row] = to_records(rows.head(1))
    return SelectedCell(**row, why=f"{prior_rule}, then {k_rule}")
