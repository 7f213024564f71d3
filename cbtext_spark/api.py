"""The Python API. The command line calls the same methods."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from cbtext_spark import commands, demo
from cbtext_spark.commands import Result, open_reader, open_writer
from cbtext_spark.config.loading import load_settings
from cbtext_spark.dtm.stage import DTM_STAGE
from cbtext_spark.dtm.tables import POOLED
from cbtext_spark.errors import UserError
from cbtext_spark.extras import require_extra
from cbtext_spark.index.stage import INDEX_STAGE
from cbtext_spark.ingest.downloads import download_corpus
from cbtext_spark.ingest.inputs import Input, normalize_inputs
from cbtext_spark.ingest.stage import INGEST_STAGE, resolve_selection
from cbtext_spark.io.table_writers import describe_columns, get_writer
from cbtext_spark.measures.classify.command import run_classifier
from cbtext_spark.measures.embed.stage import run_embedding
from cbtext_spark.measures.entities.stage import run_tagger
from cbtext_spark.measures.measure.stage import run_measures
from cbtext_spark.measures.pretrained.masked_words import predict_masked_word
from cbtext_spark.measures.similar.nearest import find_nearest
from cbtext_spark.measures.similar.stage import SIMILAR_STAGE
from cbtext_spark.pipeline import MAIN_STAGES, get_table
from cbtext_spark.query import label_check
from cbtext_spark.query.dataset import DATASET, build_dataset
from cbtext_spark.query.diff import compare_statements
from cbtext_spark.query.documents import DocumentQuery, describe_document_columns
from cbtext_spark.query.explain import explain_month
from cbtext_spark.query.export import export_file, export_to_database, refuse_empty_replacement
from cbtext_spark.query.register import register_tables
from cbtext_spark.query.regressors import read_regressors, study_events
from cbtext_spark.query.score import score_inputs, score_string
from cbtext_spark.query.search import search_sentences
from cbtext_spark.query.series import SERIES_COMMENTS, compute_series
from cbtext_spark.query.show import open_rows, shorten_row
from cbtext_spark.regression.command import read_design, run_regression
from cbtext_spark.regression.events import read_market_moves
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.execution import refresh_stage
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.runner.progress import ProgressReporter
from cbtext_spark.runner.stage import Stage
from cbtext_spark.sentences.stage import SENTENCES_STAGE
from cbtext_spark.sentiment.stage import SENTIMENT_STAGE
from cbtext_spark.spark import jars, session
from cbtext_spark.spark.arrow import to_records, to_spark_frame
from cbtext_spark.spark.bundle import write_bundle
from cbtext_spark.spark.doctor import Check, run_checks
from cbtext_spark.tokens.stage import TOKENIZE_STAGE
from cbtext_spark.topics import label_sheets
from cbtext_spark.topics.grid_stage import GRID_STAGE
from cbtext_spark.topics.labels_stage import LABELS_STAGE
from cbtext_spark.topics.stage import load_scope_model

type Inputs = Input | Sequence[Input]
type Names = str | Sequence[str] | None
type Day = str | date | None
type Paths = str | Path | Sequence[str | Path]


def start_session(
    *, s3: bool = False, postgresql: bool = False, mariadb: bool = False
) -> SparkSession:
    """Return the running Spark session, or start a local one that has the jars.

    Args:
        s3: Include the jars for `s3a://` URIs.
        postgresql: Include PostgreSQL's JDBC driver.
        mariadb: Include MariaDB's.
    """
    databases = ["postgresql"] * postgresql + ["mariadb"] * mariadb
    return session.get_session(jars.list_coordinates(s3=s3, databases=databases))


def score_text(text: str, settings: Mapping[str, Any] | None = None) -> Result:
    """Return the tone, stance, forward_looking, uncertainty and label of `text`, with no Spark.

    `by_sentence` lists each sentence, with the words behind its stance.

    Args:
        text: A sentence, or a whole document.
        settings: Settings by dotted key.
    """
    return score_string(text, load_settings(None, settings or {}))


def _to_list(values: Paths | None) -> list[str]:
    return list(map(str, [values] if isinstance(values, str | Path) else values or []))


def _split_names(values: Names) -> list[str]:
    return [name.strip() for value in _to_list(values) for name in value.split(",") if name.strip()]


def _build_query(
    banks: Names, speakers: Names, kinds: Names, since: Day, until: Day, where: str | None = None
) -> DocumentQuery:
    banks, speakers, kinds = (tuple(_to_list(names)) for names in (banks, speakers, kinds))
    return DocumentQuery(banks, speakers, kinds, since, until, where)


def _write_rows(context: RunContext, rows: pd.DataFrame, out: str | Path | None) -> pd.DataFrame:
    if out:
        table = describe_columns(rows, describe_document_columns(context) | SERIES_COMMENTS)
        export_file(context.warehouse, table.to_reader(), str(out))
    return rows


class BaseProject[ResultT](ABC):
    """A warehouse, with one method for each command.

    Args:
        warehouse: The directory or URI of the tables.
        config: A TOML file of settings, or a preset: `default` or `paper`.
        settings: Settings by dotted key, as for `--set`: `{"topics.k": [10, 20]}`.
        spark: The session to use; by default the running one, or a new local one.
        quiet: Print no progress.
    """

    def __init__(
        self,
        warehouse: str | Path,
        config: str | Path | None = None,
        settings: Mapping[str, Any] | None = None,
        spark: SparkSession | None = None,
        quiet: bool = False,
    ) -> None:
        self._request = commands.Request(warehouse, config, settings or {}, spark, quiet)

    @abstractmethod
    def _present_table(self, summary: Result, table: str, model: str | None = None) -> ResultT:
        """Return the result of a command that produced `summary` and wrote `table`."""

    @abstractmethod
    def _present_rows(self, context: RunContext, rows: pd.DataFrame) -> ResultT:
        """Return the result of a query."""

    def run(
        self,
        inputs: Inputs,
        replace: bool = False,
        refit: bool = False,
        *,
        banks: Names = None,
        kinds: Names = None,
        since: Day = None,
        until: Day = None,
    ) -> ResultT:
        """Make the corpus equal to `inputs`, run every main stage, and return `sentiment_index`.

        Args:
            inputs: Files, directories, globs, or Spark, pandas or Polars DataFrames.
            replace: Allow the loss of stored documents that the inputs lack.
            refit: Learn again everything that `update` has kept frozen.
            banks: Only these banks, by name or alias.
            kinds: Only these kinds of document.
            since: Only documents from this day on.
            until: Only documents up to this day.
        """
        request, items = self._add_filters(banks, kinds, since, until), normalize_inputs(inputs)
        summary = commands.ingest_inputs(request, "run", items, MAIN_STAGES, replace, refit)
        return self._present_table(summary, "sentiment_index")

    def ingest(
        self,
        inputs: Inputs,
        replace: bool = False,
        *,
        banks: Names = None,
        kinds: Names = None,
        since: Day = None,
        until: Day = None,
    ) -> ResultT:
        """Make the corpus equal to `inputs`, and return `documents`."""
        request, items = self._add_filters(banks, kinds, since, until), normalize_inputs(inputs)
        summary = commands.ingest_inputs(request, "ingest", items, [INGEST_STAGE], replace)
        return self._present_table(summary, "documents")

    def dry_run(
        self,
        inputs: Inputs,
        *,
        banks: Names = None,
        kinds: Names = None,
        since: Day = None,
        until: Day = None,
    ) -> Result:
        """Return what `ingest` would recognize in `inputs`, without writing."""
        request = self._add_filters(banks, kinds, since, until)
        return commands.preview_inputs(request, normalize_inputs(inputs))

    def update(
        self,
        inputs: Inputs,
        settings: Mapping[str, Any] | None = None,
        *,
        supersede: bool = False,
        banks: Names = None,
        kinds: Names = None,
        since: Day = None,
        until: Day = None,
    ) -> Result:
        """Add the documents in `inputs` under the fitted state, and return the summary.

        Args:
            settings: Settings of `input` that apply to these inputs.
            supersede: Let a new version of a document replace the stored one.
        """
        request = self._add_filters(banks, kinds, since, until).add_overrides(settings or {})
        return commands.update_warehouse(request, normalize_inputs(inputs), supersede)

    def remove(self, doc_ids: str | Sequence[str], *, undo: bool = False) -> Result:
        """Remove documents as a revision, so that no later input restores them; return the summary.

        Args:
            doc_ids: Values of `doc_id`.
            undo: Let the next command that reads these removed documents accept them again.
        """
        return commands.remove_documents(self._request, _to_list(doc_ids), undo)

    def demo(self, *, samples: str | Path = "cbtext-demo") -> ResultT:
        """Run the pipeline on a generated corpus, and return `sentiment_index`.

        Args:
            samples: The directory for the generated speeches.csv, meetings.csv and rates.csv.
        """
        request = self._request
        if not request.config:
            request = replace(request, overrides=demo.SETTINGS | dict(request.overrides))
        speeches = self.write_demo_files(samples)
        summary = commands.ingest_inputs(request, "run", [speeches], MAIN_STAGES, False)
        return self._present_table(summary, "sentiment_index")

    @staticmethod
    def write_demo_files(samples: str | Path = "cbtext-demo") -> Path:
        """Write the demo's files unless they exist, and return the path of speeches.csv."""
        demo.write_csv(Path(samples, "rates.csv"), demo.generate_rates())
        demo.write_csv(Path(samples, "meetings.csv"), demo.generate_meetings())
        return demo.write_csv(Path(samples, "speeches.csv"), demo.generate_speeches())

    def tokenize(self, refit: bool = False) -> ResultT:
        """Refresh and return `tokens`."""
        return self._refresh("tokenize", [TOKENIZE_STAGE], "tokens", refit)

    def dtm(self, refit: bool = False) -> ResultT:
        """Refresh and return `dtm`."""
        return self._refresh("dtm", [DTM_STAGE], "dtm", refit)

    def grid(self, refit: bool = False) -> ResultT:
        """Refresh and return `grid`."""
        return self._refresh("grid", [GRID_STAGE], "grid", refit)

    def topics(self, refit: bool = False) -> ResultT:
        """Refresh the selected model and its labels, and return `document_topics`."""
        return self._refresh("topics", [LABELS_STAGE], "document_topics", refit)

    def sentiment(self, refit: bool = False) -> ResultT:
        """Refresh and return `document_sentiment`."""
        return self._refresh("sentiment", [SENTIMENT_STAGE], "document_sentiment", refit)

    def sentences(self, refit: bool = False) -> ResultT:
        """Refresh `sentences`, and return `document_themes`."""
        return self._refresh("sentences", [SENTENCES_STAGE], "document_themes", refit)

    def index(self, refit: bool = False) -> ResultT:
        """Refresh every main stage, and return `sentiment_index`."""
        return self._refresh("index", MAIN_STAGES, "sentiment_index", refit)

    def label(
        self,
        *,
        out: str | Path | None = None,
        from_file: str | Path | None = None,
        sample: int | None = None,
        score: str | Path | None = None,
        reset: bool = False,
    ) -> Result:
        """Label topics through a spreadsheet, or check the labels; return the summary.

        Args:
            out: The sheet to write: labels.csv by default, or label_check.csv with `sample`.
            from_file: An edited sheet, whose labels replace the suggested ones.
            sample: Write this many held-out documents, instead of the topics.
            score: A filled-in sample to compare with the documents' labels.
            reset: Delete the user's labels.
        """
        if sum(map(bool, (out or sample, from_file, score, reset))) > 1:
            raise UserError("Give one of --out, --from, --score and --reset.")
        if from_file or reset:
            with open_writer(self._request, "label", from_file) as context:
                labels = (
                    label_sheets.read_topic_sheet(context, Path(from_file)) if from_file else []
                )
                context.manifest.user_labels = labels
                return commands.refresh_stages(context, [INDEX_STAGE])
        with open_reader(self._request) as context:
            if score:
                return label_check.score_check_sheet(context, Path(score))
            path = Path(out or ("label_check.csv" if sample else "labels.csv"))
            if sample:
                return {
                    "out": str(path),
                    "documents": label_check.write_check_sheet(context, path, sample),
                }
            return {"out": str(path), "topics": label_sheets.write_topic_sheet(context, path)}

    def write_labels(self, path: str | Path) -> None:
        """Write the topics' sheet, as `label(out=path)` does.

        Args:
            path: A .csv or .xlsx file.
        """
        self.label(out=path)

    def read_labels(self, path: str | Path) -> ResultT:
        """Apply the edited sheet at `path`, and return `topic_labels`."""
        return self._present_table(self.label(from_file=path), "topic_labels")

    def series(
        self,
        measure: str = "tone",
        *,
        theme: Names = None,
        by: Names = "bank",
        frequency: str = "month",
        adjust: bool = False,
        forward_looking: bool = False,
        min_documents: int = 1,
        banks: Names = None,
        speakers: Names = None,
        kinds: Names = None,
        since: Day = None,
        until: Day = None,
        where: str | None = None,
        out: str | Path | None = None,
    ) -> pd.DataFrame:
        """Return a measure's mean over documents, with counts and standard errors.

        Args:
            measure: `tone`, `stance`, `attention`, `forward_looking`, `uncertainty`, or the name
                of a lexicon or classifier.
            theme: Measure only the sentences of this theme, or of each of several.
            by: Columns to group by: `bank`, `speaker`, `kind`, `label` or the input's own.
            frequency: `document`, `day`, `month`, `quarter`, `year` or `all`.
            adjust: Take out month and kind effects.
            forward_looking: Measure only forward-looking sentences.
            min_documents: Leave out rows with fewer documents.
            speakers: Only these speakers, by name or alias.
            where: A SQL condition on the documents' columns, the input's own included.
            out: Also write the rows to this .csv, .parquet, .xlsx or .dta file.
        """
        query = _build_query(banks, speakers, kinds, since, until, where)
        themes, columns = _split_names(theme), _split_names(by)
        with open_reader(self._request, [out]) as context:
            rows = compute_series(
                context,
                query,
                measure,
                themes,
                columns,
                frequency,
                adjust,
                min_documents,
                forward_looking,
            )
            return _write_rows(context, rows, out)

    def search(
        self,
        query: str,
        *,
        banks: Names = None,
        speakers: Names = None,
        kinds: Names = None,
        since: Day = None,
        until: Day = None,
        where: str | None = None,
        out: str | Path | None = None,
    ) -> pd.DataFrame:
        """Return the sentences that match, each also `marked` with ** around the match.

        Args:
            query: Words, phrases or prefixes such as `transit*`, joined by AND, OR and NOT.
        """
        selection = _build_query(banks, speakers, kinds, since, until, where)
        with open_reader(self._request, [out]) as context:
            return _write_rows(context, search_sentences(context, selection, query), out)

    def diff(
        self,
        bank: Names = None,
        date: Day = None,
        *,
        speakers: Names = None,
        kinds: Names = None,
        since: Day = None,
        until: Day = None,
        out: str | Path | None = None,
    ) -> pd.DataFrame:
        """Return the runs of words that a statement kept, removed and added, and its stance.

        Args:
            bank: A bank's name or alias.
            date: Compare the last statement up to this day; by default the latest.
        """
        query = _build_query(bank, speakers, kinds, since, until)
        with open_reader(self._request, [out]) as context:
            rows = compare_statements(context, query, str(date) if date else None)
            return _write_rows(context, rows, out)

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
        items = normalize_inputs(inputs)
        with open_reader(self._request, [*items, out], must_exist=False) as context:
            return _write_rows(
                context, score_inputs(context, items, by_sentence, topics, model), out
            )

    def explain(
        self, bank: str, month: str, *, measure: str | None = None, theme: str | None = None
    ) -> Result:
        """Return the labels, documents, words and sentences that sum to a month's value.

        Args:
            month: As YYYY-MM.
            measure: As for `series`; by default CBSIw.
        """
        with open_reader(self._request) as context:
            return explain_month(context, bank, month, measure, theme)

    def regress(
        self,
        rates: Paths,
        macro: Paths | None = None,
        *,
        measure: Names = None,
        theme: Names = None,
        forward_looking: bool = False,
        controls: Paths | None = None,
        meetings: Paths | None = None,
        lags: int = 0,
        horizon: int = 1,
        newey_west: int | None = None,
        robustness: bool = False,
        seeds: int = 5,
        banks: Names = None,
        speakers: Names = None,
        kinds: Names = None,
        where: str | None = None,
        since: str | None = None,
        until: str | None = None,
        exclude: Names = None,
        exclude_lower_bound: bool = False,
        out: str | Path | None = None,
    ) -> ResultT:
        """Fit ordered probits of the next rate decision, and return `regression`.

        Args:
            rates: Policy rates, each as FILE or BANK=FILE.
            macro: CPI, industrial production and real GDP, each as FILE or BANK:SERIES=FILE.
            measure: Measures as for `series`, in place of MON_POL and CBSIw.
            controls: Tables of further regressors by date, each as FILE or BANK=FILE.
            meetings: Use a row for each meeting: `statements`, or a FILE or BANK=FILE of dates.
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
        query = _build_query(banks, speakers, kinds, None, None, where)
        with open_writer(self._request, "regress") as context:
            design = read_design(
                context,
                rates=_to_list(rates),
                macro=_to_list(macro),
                controls=_to_list(controls),
                meetings=_to_list(meetings),
                since=since,
                until=until,
                exclude=_to_list(exclude),
                exclude_lower_bound=exclude_lower_bound,
                lags=lags,
                horizon=horizon,
                newey_west=newey_west,
            )
            refresh_stage(context, INDEX_STAGE)
            regressors = read_regressors(
                context, query, _split_names(measure), _split_names(theme), forward_looking
            )
            summary = run_regression(
                context,
                design,
                *regressors,
                seeds if robustness else None,
                Path(out) if out else None,
            )
        return self._present_table(summary, "regression")

    def event_study(
        self,
        file: str | Path,
        column: str,
        *,
        measure: Names = "stance",
        theme: Names = None,
        forward_looking: bool = False,
        rows: str | None = None,
        difference: bool = False,
        banks: Names = None,
        speakers: Names = None,
        kinds: Names = None,
        since: Day = None,
        until: Day = None,
        where: str | None = None,
        out: str | Path | None = None,
    ) -> pd.DataFrame:
        """Return the regression of a market's move on each measure's change, with HC1 errors.

        Args:
            file: Market data, with a column of dates.
            column: Its column to explain.
            rows: A SQL condition that keeps one row of `file` for each day.
            difference: Take the change of `column` from the row before.
        """
        query = _build_query(banks, speakers, kinds, since, until, where)
        with open_reader(self._request, [out]) as context:
            moves = read_market_moves(
                Path(file), column, rows, difference, context.settings.input.date_order
            )
            regressors = read_regressors(
                context, query, _split_names(measure), _split_names(theme), forward_looking
            )
            return _write_rows(context, study_events(*regressors, moves), out)

    def report(self, out: str | Path = "report.html", bank: str | None = None) -> Path:
        """Write the offline report and its figures, and return the page's path.

        Args:
            out: The page to write; the figures go to a directory beside it.
            bank: The bank to show first; by default the largest.
        """
        from cbtext_spark.report.builder import write_report

        with open_reader(self._request) as context:
            write_report(context, Path(out), bank)
        return Path(out)

    def measure(
        self, *, banks: Names = None, kinds: Names = None, since: Day = None, until: Day = None
    ) -> ResultT:
        """Measure readability and polarity, count terms, and return `document_measures`."""
        with open_writer(self._request, "measure") as context:
            summary = run_measures(context, resolve_selection(context, banks, kinds, since, until))
        return self._present_table(summary | {"run_id": context.run_id}, "document_measures")

    def classify(
        self,
        *,
        train: str | Path | None = None,
        model: str | Path | None = None,
        name: str | None = None,
        algorithm: str = "logistic",
        base_model: str | Path | None = None,
        out: str | Path | None = None,
        label_column: str | None = None,
        split_column: str | None = None,
        positive: str | None = None,
        negative: str | None = None,
        banks: Names = None,
        kinds: Names = None,
        since: Day = None,
        until: Day = None,
    ) -> ResultT:
        """Classify every sentence, and return the model's rows of `document_classes`.

        Args:
            train: A table of labelled sentences to train on.
            model: A saved or exported classifier, or a Hugging Face model's name or directory.
            name: The name to save the classifier under.
            algorithm: `logistic` or `forest`.
            base_model: A Hugging Face encoder to fine-tune, in place of `algorithm`.
            out: Also export the trained classifier to this .zip file.
            label_column: The column of labels in `train`.
            split_column: A column of `train` that says train or test.
            positive: The class that raises a document's score.
            negative: The class that lowers it.
        """
        with open_writer(self._request, "classify", is_additive=True) as context:
            summary = run_classifier(
                context,
                resolve_selection(context, banks, kinds, since, until),
                train=train,
                model=model,
                name=name,
                algorithm=algorithm,
                base_model=base_model,
                out=out,
                label_column=label_column,
                split_column=split_column,
                positive=positive,
                negative=negative,
            )
        return self._present_table(
            summary | {"run_id": context.run_id}, "document_classes", summary["model"]
        )

    def entities(
        self,
        *,
        model: str | Path | None = None,
        banks: Names = None,
        kinds: Names = None,
        since: Day = None,
        until: Day = None,
    ) -> ResultT:
        """Find named entities and speakers' roles, and return `entities`.

        Args:
            model: A Hugging Face tagger or a spaCy pipeline, by name or directory; by default the last one used.
        """
        with open_writer(self._request, "entities", is_additive=True) as context:
            summary = run_tagger(
                context, resolve_selection(context, banks, kinds, since, until), model
            )
        return self._present_table(summary | {"run_id": context.run_id}, "entities")

    def embed(
        self,
        method: str | None = None,
        *,
        model: str | Path | None = None,
        name: str | None = None,
        dimensions: int = 100,
        min_count: int = 5,
        threads: int = 1,
        banks: Names = None,
        kinds: Names = None,
        since: Day = None,
        until: Day = None,
    ) -> ResultT:
        """Compute document and word vectors, and return the model's rows of `document_vectors`.

        Args:
            method: `word2vec` (the default; without gensim, `lsa`), `doc2vec`, `lsa`, `words` or `sentence`.
            model: For `sentence`, a Hugging Face model; for `words`, a GloVe or word2vec file.
            name: The name to save the embedding under.
            dimensions: The length of a trained model's vectors.
            min_count: The fewest occurrences of a term to train on.
            threads: More than one trains faster, and varies between runs.
        """
        with open_writer(self._request, "embed", is_additive=True) as context:
            summary = run_embedding(
                context,
                resolve_selection(context, banks, kinds, since, until),
                method=method,
                model=model,
                name=name,
                dimensions=dimensions,
                min_count=min_count,
                threads=threads,
            )
        return self._present_table(
            summary | {"run_id": context.run_id}, "document_vectors", summary["model"]
        )

    def similar(
        self,
        previous: bool = False,
        *,
        word: str | None = None,
        doc: str | None = None,
        text: str | None = None,
        by: str | None = None,
        limit: int = 10,
        banks: Names = None,
        kinds: Names = None,
        since: Day = None,
        until: Day = None,
    ) -> ResultT:
        """Return the nearest words or documents, or with `previous`, `document_similarity`.

        Args:
            previous: Compare each document with its bank's previous one of the same kind.
            word: Find the words nearest to this one.
            doc: Find the documents nearest to this `doc_id`.
            text: Find the documents nearest to this text.
            by: An embedding's name; by default `tfidf`, or for words a saved one.
            limit: The number of rows.
        """
        if not previous:
            with open_reader(self._request) as context:
                require_fresh(context, INGEST_STAGE)
                selection = resolve_selection(context, banks, kinds, since, until)
                rows = find_nearest(
                    context, selection, word=word, doc=doc, text=text, by=by, limit=limit
                )
                return self._present_rows(context, rows)
        if word or doc or text or by:
            raise UserError("--previous takes none of --word, --doc, --text and --by.")
        with open_writer(self._request, "similar") as context:
            refresh_stage(
                context, SIMILAR_STAGE, resolve_selection(context, banks, kinds, since, until)
            )
        summary = {
            "documents": context.count_processed_documents(SIMILAR_STAGE),
            "run_id": context.run_id,
        }
        return self._present_table(summary, "document_similarity")

    @staticmethod
    def fill_mask(
        sentence: str, *, model: str | Path | None = None, limit: int = 10
    ) -> pd.DataFrame:
        """Return the likeliest words for a gap in a sentence, with their probabilities.

        Args:
            sentence: A sentence with one `[MASK]`.
            model: A Hugging Face masked language model; by default roberta-base.
        """
        return predict_masked_word(sentence, model, limit)

    def table(self, name: str, stale: bool = False) -> DataFrame:
        """Return a table as a Spark DataFrame.

        Args:
            name: The table's name.
            stale: Return it even if its stage is not fresh.
        """
        with open_reader(self._request) as context:
            return commands.read_published_table(context, get_table(name), stale)

    def show(
        self,
        name: str,
        *,
        where: str | None = None,
        columns: str | None = None,
        limit: int = 20,
        stale: bool = False,
        truncate: bool = False,
        banks: Names = None,
        speakers: Names = None,
        kinds: Names = None,
        since: Day = None,
        until: Day = None,
    ) -> list[dict[str, Any]]:
        """Return a table's first rows, in key order.

        Args:
            where: A SQL condition, such as `series = 'CBSIw'`.
            columns: Column names, separated by commas.
            truncate: Shorten long texts and arrays.
        """
        with open_reader(self._request) as context:
            commands.require_published(context, table := get_table(name), stale)
            query = _build_query(banks, speakers, kinds, since, until)
            with open_rows(context, table, query, where, columns, limit) as reader:
                rows = reader.read_all()
        if truncate and not columns:
            rows = rows.select(table.names)
        return list(map(shorten_row, rows.to_pylist())) if truncate else rows.to_pylist()

    def export(
        self,
        name: str,
        to: str | Path,
        *,
        where: str | None = None,
        columns: str | None = None,
        into: str | None = None,
        driver: str | None = None,
        allow_empty: bool = False,
        stale: bool = False,
        banks: Names = None,
        speakers: Names = None,
        kinds: Names = None,
        since: Day = None,
        until: Day = None,
    ) -> int:
        """Write a table to a file or a database, and return the number of rows.

        Args:
            name: A table's name, or `dataset` for one flat row for each document.
            to: A .csv, .parquet, .xlsx or .dta file, or a `jdbc:` URL.
            into: The database table; by default `name`.
            driver: The JDBC driver's class, for a database other than PostgreSQL, MariaDB and DuckDB.
            allow_empty: Let an export of no rows replace a database table or a file.
        """
        table, target = None if name == DATASET else get_table(name), str(to)
        if not (is_database := target.lower().startswith("jdbc:")):
            get_writer(target)  # an unknown format fails before any work
        query = _build_query(banks, speakers, kinds, since, until)
        with open_reader(self._request, [target]) as context, ExitStack() as resources:
            if table is None:
                rows = build_dataset(context, replace(query, where=where), columns).to_reader()
            else:
                commands.require_published(context, table, stale)
                rows = resources.enter_context(open_rows(context, table, query, where, columns))
            if not allow_empty:
                rows = refuse_empty_replacement(context.warehouse, rows, target)
            if is_database:
                return export_to_database(context.warehouse, rows, target, into or name, driver)
            return export_file(context.warehouse, rows, target)

    def register(self, database: str) -> list[str]:
        """Register the tables in the session's catalog, and return the SQL statements.

        Args:
            database: The catalog's database.
        """
        with open_reader(self._request) as context:
            return register_tables(context.warehouse, database)

    def compact(self, keep_hours: float = 168) -> dict[str, int]:
        """Merge small files, delete those of old versions, and return file counts and sizes.

        Args:
            keep_hours: Keep the files of versions this recent.
        """
        return commands.compact_warehouse(self._request, keep_hours)

    def status(self) -> Result:
        """Return each stage's state, the format version and the settings."""
        with open_reader(self._request) as context:
            return commands.describe_status(context, self._request.resolve_settings(context))

    def summary(self) -> Result:
        """Return the summary of each fresh main stage."""
        with open_reader(self._request) as context:
            return commands.summarize_warehouse(context)

    def gensim_model(self, scope: str = POOLED) -> Any:
        """Return the selected topic model as a gensim `LdaModel`.

        Args:
            scope: A bank with a model of its own, or `all`.
        """
        require_extra("gensim", "a gensim model")
        with open_reader(self._request) as context:
            return load_scope_model(context, scope).to_gensim()

    def mllib_model(self, scope: str = POOLED) -> Any:
        """Return it as an MLlib `LocalLDAModel`, whose features are counts by `vocabulary.term_id`."""
        with open_reader(self._request) as context:
            return load_scope_model(context, scope).to_mllib(context.warehouse.spark)

    def download(
        self, corpus: str, *, out: str | Path | None = None, url: str | None = None
    ) -> list[Path]:
        """Download a public corpus from its publisher, and return the files' paths.

        Args:
            corpus: `cbs`, `ecb` or `bis`.
            out: The directory; by default one in the cache.
            url: Another URL of the file or of its page.
        """
        directory = Path(out) if out else jars.get_cache_directory() / "corpora" / corpus.lower()
        print_message = ProgressReporter(self._request.quiet).print_message
        return download_corpus(corpus.lower(), directory, url, print_message)

    @staticmethod
    def bundle(
        out: str | Path, *, extras: Names = None, s3: bool = True, spark_version: str | None = None
    ) -> Path:
        """Pack what spark-submit needs on an offline cluster, and return the submit script's path.

        Args:
            out: The directory to fill.
            extras: Installed extras to include.
            s3: Include Hadoop's S3 jars.
            spark_version: The cluster's Spark, such as `4.0`; by default the installed one.
        """
        return write_bundle(Path(out), _to_list(extras), s3, spark_version)

    @staticmethod
    def doctor() -> list[Check]:
        """Check the installation, fetch missing jars, and return the results."""
        return list(run_checks())

    def _add_filters(self, banks: Names, kinds: Names, since: Day, until: Day) -> commands.Request:
        filters = {"banks": banks, "kinds": kinds, "since": since, "until": until}
        return self._request.add_overrides({f"input.{k}": v for k, v in filters.items() if v})

    def _refresh(
        self, command: str, stages: Sequence[Stage[Any]], table: str, refit: bool
    ) -> ResultT:
        with open_writer(self._request, command, refit) as context:
            summary = commands.refresh_stages(context, stages, refit)
        return self._present_table(summary, table)


class Project(BaseProject[DataFrame]):
    """A warehouse whose stages return their main table as a Spark DataFrame."""

    def _present_table(self, summary: Result, table: str, model: str | None = None) -> DataFrame:
        with open_reader(self._request) as context:
            return commands.read_published_table(context, get_table(table), model=model)

    def _present_rows(self, context: RunContext, rows: pd.DataFrame) -> DataFrame:
        return to_spark_frame(
            context.warehouse.spark, pa.Table.from_pandas(rows, preserve_index=False)
        )


class SummaryProject(BaseProject[Result]):
    """A warehouse whose stages return what `--json` prints. With no work to do, no JVM starts."""

    def _present_table(self, summary: Result, table: str, model: str | None = None) -> Result:
        return summary

    def _present_rows(self, context: RunContext, rows: pd.DataFrame) -> Result:
        return {"rows": to_records(rows)}
