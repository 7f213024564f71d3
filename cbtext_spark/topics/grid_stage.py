"""The `grid` stage: dtm, tokens -> grid, grid_reserve, grid_noise."""

from typing import Any

import pandas as pd
from pydantic import BaseModel

from cbtext_spark.config.loading import fingerprint_settings
from cbtext_spark.dtm.stage import DTM_STAGE
from cbtext_spark.hashing import compute_digest
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.stage import Stage
from cbtext_spark.topics import search
from cbtext_spark.topics.cells import Cell
from cbtext_spark.topics.grid_progress import GridProgress
from cbtext_spark.topics.keywords import load_keyword_lists
from cbtext_spark.topics.tables import GRID, GRID_NOISE, GRID_RESERVE
from cbtext_spark.topics.training_data import TrainingData


class GridSummary(BaseModel):
    chosen: dict[str, search.SelectedCell]  # by scope
    cells: int
    fitted: int  # by the last run; the others were reused


class _FitCache:
    """Every fit on the training snapshot, from `grid` and `grid_reserve`, by model id."""

    def __init__(self, context: RunContext, data: TrainingData) -> None:
        self._context = context
        self._data = data
        self.rows: dict[str, dict[str, Any]] = {}
        self.fitted_count = 0
        for table in (GRID_RESERVE, GRID):
            for row in context.warehouse.read_pandas(table).to_dict("records"):
                model_id = search.compute_model_id(
                    data.id, row["scope"], row["engine"], _to_cell(row)
                )
                if row["model_id"] == model_id:
                    top_terms = [list(topic) for topic in row["top_terms"]]
                    self.rows[model_id] = row | {"selected": False, "top_terms": top_terms}

    def list_missing_cells(self, scope: str, cells: list[Cell]) -> list[Cell]:
        return [cell for cell in cells if self._compute_id(scope, cell) not in self.rows]

    def fit_cells(
        self, scope: str, cells: list[Cell], progress: GridProgress | None = None
    ) -> pd.DataFrame:
        """Return the rows of `cells`, fitting the missing ones with a checkpoint for each batch."""
        if pending := self.list_missing_cells(scope, cells):
            if progress:
                progress.start_scope(scope)
            for batch in self._data.open_search(scope).fit_cells(pending):
                finished = list(map(_to_cell, batch.to_dict("records")))
                rows = batch.assign(
                    scope=scope, model_id=[self._compute_id(scope, c) for c in finished]
                )
                self._context.append_rows(GRID_RESERVE, rows)
                self._context.save_checkpoint()
                self.rows |= {row["model_id"]: row for row in rows.to_dict("records")}
                self.fitted_count += len(finished)
                if progress:
                    progress.record_cells(scope, finished)
        return pd.DataFrame(
            [self.rows[self._compute_id(scope, c)] for c in cells], columns=GRID.names
        )

    def _compute_id(self, scope: str, cell: Cell) -> str:
        engine = self._context.settings.topics.engine
        return search.compute_model_id(self._data.id, scope, engine, cell)


def _to_cell(row: dict[str, Any]) -> Cell:
    return Cell(*(row[name] for name in Cell._fields))


class GridStage(Stage[GridSummary]):
    name = "grid"
    dependencies = (DTM_STAGE,)
    summary_type = GridSummary
    state_tables = (GRID, GRID_RESERVE, GRID_NOISE)
    follows_corpus = False

    def fingerprint_settings(self, context: RunContext) -> object:
        if context.settings.topics.k:
            search.list_grid_cells(context.settings.topics, 0)  # validates `topics.pick`
        fingerprint = fingerprint_settings(context.settings.topics)
        load_keyword_lists(context.settings)  # validates the file and the engine
        return fingerprint

    def fit(self, context: RunContext) -> GridSummary:
        settings = context.settings.topics
        data = TrainingData(context)
        cells_by_scope = {
            scope: search.list_grid_cells(settings, summary.fitted_documents)
            for scope, summary in context.get_summary(DTM_STAGE).scopes.items()
        }
        for scope, cells in cells_by_scope.items():
            data.validate_keywords(scope, min(cell.k for cell in cells))
        fits = _FitCache(context, data)
        screening_cells = {
            scope: search.list_screening_cells(settings, cells)
            for scope, cells in cells_by_scope.items()
        }
        pending = {s: fits.list_missing_cells(s, cells) for s, cells in screening_cells.items()}
        for scope, cells in cells_by_scope.items():
            if pending[scope] and screening_cells[scope] != cells:
                pending[scope] += search.estimate_later_cells(settings, cells)
        progress = GridProgress(context, data, pending)
        grids = []
        repeats = []
        selected_cells = {}
        for scope, cells in cells_by_scope.items():
            screened = fits.fit_cells(scope, screening_cells[scope], progress)
            is_estimated = pending[scope] and screening_cells[scope] != cells
            later_progress = progress if is_estimated else None
            if not is_estimated:
                context.progress.start_step("refitting the leading cells over seeds", 0)
            grids.append(
                fits.fit_cells(scope, search.drop_losing_cells(cells, screened), later_progress)
            )
            repeats.append(
                fits.fit_cells(scope, search.list_noise_cells(grids[-1], settings), later_progress)
            )
            selected_cells[scope] = search.select_cell(grids[-1], repeats[-1], settings)

        grid = pd.concat(grids)
        grid["selected"] = grid["model_id"].isin(
            [cell.model_id for cell in selected_cells.values()]
        )
        reserve_ids = fits.rows.keys() - set(grid["model_id"])
        context.overwrite_table(GRID, grid)
        context.overwrite_table(
            GRID_RESERVE, pd.DataFrame([fits.rows[i] for i in sorted(reserve_ids)])
        )
        context.overwrite_table(GRID_NOISE, search.measure_noise(repeats))
        context.execution.rows_in = sum(size.training for size in data.sizes.values())
        return GridSummary(chosen=selected_cells, cells=len(grids[-1]), fitted=fits.fitted_count)

    def compute_state_id(self, summary: GridSummary) -> str:
        return compute_digest([cell.model_id for cell in summary.chosen.values()])


GRID_STAGE = GridStage()
