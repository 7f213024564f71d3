"""The methods that test a measure against rate decisions and market moves."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from cbtext_spark.api.base import (
    Names,
    Paths,
    ProjectBase,
    Selection,
    build_query,
    expand_selection,
    split_names,
    to_list,
)

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame


class RegressionMethods(ProjectBase):
    @expand_selection
    def regress(
        self,
        rates: Paths,
        macro: Paths | None = None,
        *,
        measure: Names = None,
        theme: Names = None,
        topic: Names = None,
        forward_looking: bool = False,
        controls: Paths | None = None,
        meetings: Paths | None = None,
        columns: Names = None,
        lags: int = 0,
        horizon: int = 1,
        newey_west: int | None = None,
        robustness: bool = False,
        seeds: int = 5,
        exclude: Names = None,
        exclude_lower_bound: bool = False,
        out: str | Path | None = None,
        **selection: Unpack[Selection],
    ) -> DataFrame:
        """Fit ordered probits of the next rate decision, and return `regression`.

        Args:
            rates: Policy rates, each as FILE or BANK=FILE.
            macro: CPI, industrial production and real GDP, each as FILE or BANK:SERIES=FILE.
            measure: Measures as for `series`, in place of MON_POL and CBSIw.
            controls: Tables of further regressors by date, each as FILE or BANK=FILE.
            meetings: Use a row for each meeting: `statements`, or a FILE or BANK=FILE of dates.
            columns: Name a column of these files, as ROLE=NAME: `date`, `bank`, `series`, `value`.
            lags: Also use the text terms of this many earlier months or meetings.
            horizon: Explain the rate's direction over this many months or meetings.
            newey_west: The lags of Newey-West errors; by default `horizon`, if that is above 1.
            robustness: Also write `regression_robustness`, `index_bands` and a specification curve.
            seeds: With `robustness`, the seeds for each value of K.
            since: The sample's first month, as YYYY-MM.
            until: The sample's last month.
            exclude: Periods to leave out, each as BANK:FROM:TO.
            exclude_lower_bound: Leave out the paper's lower-bound periods.
            out: Also write the table under this name, as .tex and .md, and the curve beside it.
        """
        from cbtext_spark.index.stage import INDEX_STAGE
        from cbtext_spark.query.measure_names import resolve_measures
        from cbtext_spark.query.regressors import read_regressors
        from cbtext_spark.regression import command
        from cbtext_spark.runner.execution import refresh_stage

        query = build_query(selection | {"since": None, "until": None})  # they bound the sample
        with self._request.open_writer("regress") as context:
            arguments = [*map(to_list, (rates, macro, controls, meetings)), split_names(columns)]
            design = command.read_design(context, *arguments)
            design = command.set_dynamics(design, lags, horizon, newey_west)
            design = command.set_window(design, selection.get("since"), selection.get("until"))
            design = command.exclude_periods(context, design, to_list(exclude), exclude_lower_bound)
            refresh_stage(context, INDEX_STAGE)
            names = map(split_names, (measure, theme, topic))
            measures = resolve_measures(context, *names, is_forward_only=forward_looking)
            documents, terms = read_regressors(context, query, measures)
            seed_count = seeds if robustness else None
            summary = command.run_regression(
                context, design, documents, terms, query.describe_selection(), seed_count, out
            )
        return self._present_table(summary, "regression")

    @expand_selection
    def event_study(
        self,
        file: str | Path,
        column: str,
        *,
        measure: Names = "stance",
        theme: Names = None,
        topic: Names = None,
        forward_looking: bool = False,
        rows: str | None = None,
        difference: bool = False,
        controls: Paths | None = None,
        columns: Names = None,
        out: str | Path | None = None,
        **selection: Unpack[Selection],
    ) -> pd.DataFrame:
        """Return the regression of a market's move on each measure's change, with HC1 errors.

        Args:
            file: Market data, with a column of dates.
            column: Its column to explain.
            measure: Measures as for `series`.
            rows: A SQL condition that keeps one row of `file` for each day.
            difference: Take the change of `column` from the row before.
            controls: Further regressors: a column of `file`, or a table by date as for `regress`.
            columns: Name the column of dates, as date=NAME.
            out: Also write the table under this name, as .tex and .md; or the rows, to a .csv,
                .parquet, .xlsx or .dta file.
        """
        from cbtext_spark.query.event_study import (
            read_event_controls,
            study_events,
            write_event_study,
        )
        from cbtext_spark.query.measure_names import resolve_measures
        from cbtext_spark.query.regressors import read_regressors
        from cbtext_spark.regression.command import build_file_options
        from cbtext_spark.regression.events import read_market_moves

        query = build_query(selection)
        with self._request.open_reader([out]) as context:
            options = build_file_options(context, split_names(columns))
            moves = read_market_moves(Path(file), column, rows, difference, options)
            names = map(split_names, (measure, theme, topic))
            measures = resolve_measures(context, *names, is_forward_only=forward_looking)
            documents, terms = read_regressors(context, query, measures)
            control_rows = read_event_controls(
                context, to_list(controls), Path(file), rows, options
            )
            results = study_events(documents, terms, moves, control_rows)
            return write_event_study(context, results, query, out)

    @expand_selection
    def topic_effects(
        self,
        on: Names,
        *,
        categories: Names = None,
        cluster: str | None = None,
        out: str | Path | None = None,
        **selection: Unpack[Selection],
    ) -> pd.DataFrame:
        """Return the least-squares regression of each topic's share on the documents' columns.

        Args:
            on: The regressors: `bank`, `speaker`, `kind`, `year` or the input's own columns.
            categories: Numeric columns that get an effect for each value, and not a slope.
            cluster: Cluster the standard errors by this column; by default they are HC1.
        """
        from cbtext_spark.query.export import write_result
        from cbtext_spark.query.topic_effects import compute_topic_effects

        query = build_query(selection)
        with self._request.open_reader([out]) as context:
            rows = compute_topic_effects(
                context, query, split_names(on), split_names(categories), cluster
            )
            return write_result(context, rows, out)
