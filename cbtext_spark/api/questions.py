"""The methods that answer questions, and start no JVM on a local or S3 warehouse."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from cbtext_spark.api.base import (
    Day,
    Inputs,
    Names,
    Paths,
    ProjectBase,
    Result,
    Selection,
    build_query,
    expand_selection,
    split_names,
    to_list,
)

if TYPE_CHECKING:
    import pandas as pd


class QuestionMethods(ProjectBase):
    @expand_selection
    def series(
        self,
        measure: str = "tone",
        *,
        theme: Names = None,
        topic: Names = None,
        by: Names = "bank",
        frequency: str = "month",
        meetings: Paths | None = None,
        adjust: bool = False,
        forward_looking: bool = False,
        section: Names = None,
        min_documents: int = 1,
        audit: str | Path | None = None,
        out: str | Path | None = None,
        **selection: Unpack[Selection],
    ) -> pd.DataFrame:
        """Return a measure's mean over documents, with counts and standard errors.

        Args:
            measure: `tone`, `stance`, `decision`, `attention`, `forward_looking`, `uncertainty`,
                `topic_share`, a lexicon's or classifier's name, or CLASSIFIER:CLASS for a class's share.
            by: Columns to group by: `bank`, `speaker`, `kind`, `section`, `label` or the input's own.
            frequency: `document`, `day`, `meeting`, `month`, `quarter`, `year` or `all`.
            meetings: For `meeting`, a FILE or BANK=FILE of dates; by default the statements' days.
            adjust: Take out the effect of kinds; with `frequency` all, also that of months.
            min_documents: Leave out rows with fewer documents.
            audit: A labelled sheet from `sample`, by which to correct each value and its error.
        """
        from cbtext_spark.query.export import write_result
        from cbtext_spark.query.measure_names import resolve_measures
        from cbtext_spark.query.parts import parse_sections
        from cbtext_spark.query.series import compute_series

        query = build_query(selection)
        with self._request.open_reader([out]) as context:
            measures = resolve_measures(
                context,
                [measure],
                split_names(theme),
                split_names(topic),
                is_forward_only=forward_looking,
                sections=parse_sections(split_names(section)),
            )
            rows = compute_series(
                context,
                query,
                measures,
                split_names(by),
                frequency,
                adjust,
                min_documents,
                to_list(meetings),
                Path(audit) if audit else None,
            )
            return write_result(context, rows, out)

    @expand_selection
    def search(
        self,
        query: str,
        *,
        section: Names = None,
        out: str | Path | None = None,
        **selection: Unpack[Selection],
    ) -> pd.DataFrame:
        """Return the sentences that match, each also `marked` with ** around the match.

        Args:
            query: Words, phrases or prefixes such as `transit*`, joined by AND, OR and NOT.
            section: Search only `prepared`, `question` or `answer`; by default all three.
        """
        from cbtext_spark.query.export import write_result
        from cbtext_spark.query.parts import parse_sections
        from cbtext_spark.query.search import search_sentences
        from cbtext_spark.text.turns import SECTIONS

        sections = parse_sections(split_names(section), SECTIONS)
        with self._request.open_reader([out]) as context:
            rows = search_sentences(context, build_query(selection), query, sections)
            return write_result(context, rows, out)

    @expand_selection
    def diff(
        self,
        bank: Names = None,
        date: Day = None,
        *,
        out: str | Path | None = None,
        **selection: Unpack[Selection],
    ) -> pd.DataFrame:
        """Return the runs of words that a statement kept, removed and added, and its stance.

        Args:
            bank: A bank's name or alias.
            date: Compare the last statement up to this day; by default the latest.
        """
        from cbtext_spark.query.diff import compare_statements
        from cbtext_spark.query.export import write_result

        query = build_query(selection | {"banks": bank or selection.get("banks")})
        with self._request.open_reader([out]) as context:
            rows = compare_statements(context, query, str(date) if date else None)
            return write_result(context, rows, out)

    def score(
        self,
        inputs: Inputs,
        *,
        by_sentence: bool = False,
        topics: bool = True,
        model: str | Path | None = None,
        out: str | Path | None = None,
    ) -> pd.DataFrame:
        """Return the measures and label of each record of `inputs`, in order, and store nothing.

        Args:
            by_sentence: Return a row for each sentence, with the words behind its stance.
            topics: Use the warehouse's topic model, if it has one.
            model: Also apply this classifier: a saved one's name, or an exported file.
        """
        from cbtext_spark.ingest.read.listing import normalize_inputs
        from cbtext_spark.query.export import write_result
        from cbtext_spark.query.score import score_inputs

        items = normalize_inputs(inputs)
        with self._request.open_reader([*items, out], must_exist=False) as context:
            rows = score_inputs(context, items, by_sentence, topics, model)
            return write_result(context, rows, out)

    def explain(
        self,
        bank: str,
        month: str,
        *,
        measure: str | None = None,
        theme: str | None = None,
        topic: str | None = None,
        section: Names = None,
    ) -> Result:
        """Return the labels, documents, words and sentences that sum to a month's value.

        Args:
            bank: A bank's name or alias.
            month: As YYYY-MM.
            measure: As for `series`; by default CBSIw.
        """
        from cbtext_spark.query.explain import explain_month
        from cbtext_spark.query.parts import parse_sections

        sections = parse_sections(split_names(section))
        with self._request.open_reader() as context:
            return explain_month(context, bank, month, measure, theme, to_list(topic), sections)

    def report(
        self, out: str | Path = "report.html", bank: str | None = None, *, quotes: bool = True
    ) -> Path:
        """Write the offline report and its figures, and return the page's path.

        Args:
            out: The page to write; the figures go to a directory beside it.
            bank: The bank to show first; by default the largest.
            quotes: Include source text: quoted sentences, and the last decisions' redlines.
        """
        from cbtext_spark.report.builder import write_report

        with self._request.open_reader() as context:
            write_report(context, Path(out), bank, quotes)
        return Path(out)
