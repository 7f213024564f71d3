"""The measures. Each is one class, which gives one value for each document, within any theme."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import ClassVar

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cbtext_spark.errors import UserError
from cbtext_spark.index.stage import read_scores
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.measures.classify.stage import ClassifyStage
from cbtext_spark.measures.classify.tables import SENTENCE_CLASSES
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.sentences.analyzer import BUILT_IN_MODEL, RULES
from cbtext_spark.sentences.stage import (
    SENTENCES_STAGE,
    get_stance_source,
    load_analyzer,
    selects_rules,
)
from cbtext_spark.sentences.tables import DOCUMENT_THEMES, SENTENCES
from cbtext_spark.sentences.themes import WHOLE_DOCUMENT
from cbtext_spark.sentiment.lexicons import load_lexicons
from cbtext_spark.sentiment.stage import SENTIMENT_STAGE
from cbtext_spark.sentiment.tables import MAIN_LEXICON
from cbtext_spark.text.matcher import Lexicon
from cbtext_spark.text.turns import OWN_SECTIONS, PREPARED, TEXT_COLUMNS
from cbtext_spark.warehouse.manifest import FORMAT_VERSION


@dataclass(frozen=True)
class Measure:
    """A measure that is a weighted mean over sentences, and is stored in `document_themes`."""

    context: RunContext
    name: str
    theme: str = WHOLE_DOCUMENT
    is_forward_only: bool = False  # whether only forward-looking sentences count
    sections: tuple[str, ...] = OWN_SECTIONS

    description: ClassVar[str] = ""
    bounds: ClassVar[tuple[float, float]] = (0, 1)
    has_sentences: ClassVar[bool] = True  # false if only a whole document has a value

    @property
    def source(self) -> str:
        """The lexicon, classifier or rules that the values come from."""
        return RULES if selects_rules(self.context.settings) else BUILT_IN_MODEL

    @property
    def term(self) -> str:
        """Its name as a regressor."""
        theme = f"_{self.theme}" * (self.theme != WHOLE_DOCUMENT)
        return self.name + theme + "_forward" * self.is_forward_only

    def describe_columns(self) -> dict[str, str]:
        """Return the columns that name it in a series."""
        return {"measure": self.name, "lexicon": self.source, "theme": self.theme}

    @property
    def uses_sentences(self) -> bool:
        return self.has_sentences

    @property
    def is_stored(self) -> bool:
        """Whether a table has each document's value, so that no sentence need be read."""
        return not self.is_forward_only and self.sections == OWN_SECTIONS

    def validate_options(self) -> None:
        """Raise `UserError` if the options do not apply, or a table that it reads is stale."""
        if not self.has_sentences and not (self.is_stored and self.theme == WHOLE_DOCUMENT):
            raise UserError(
                f"{self.name} is a whole document's, so it takes no --theme, --section or "
                "--forward-looking."
            )
        if self.uses_sentences:
            require_fresh(self.context, SENTENCES_STAGE)

    def find_lexicon(self) -> Lexicon | None:
        """Return the lexicon whose hits make this measure, if there is one."""
        return None

    def list_label_values(self) -> dict[str, float]:
        """Return the value of each label that a person may give a sentence; none if there is no audit."""
        return {}

    def score_sentences(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return those `rows` of `sentences` that count, each with its `value` and `weight`."""
        raise NotImplementedError

    def read_values(self, doc_ids: Collection[str]) -> pd.Series:
        """Return the value of each of `doc_ids` that has one, indexed by `doc_id`."""
        if not self.is_stored:
            return self.average_sentences(self.read_sentence_values(doc_ids), "doc_id")
        return self._read_stored_values(doc_ids)

    def _read_stored_values(self, doc_ids: Collection[str]) -> pd.Series:
        columns = ["doc_id", "theme", self.name]
        rows = self.context.warehouse.stream_batches(DOCUMENT_THEMES, columns, doc_ids).read_all()
        rows = rows.filter(pc.field("theme") == self.theme).sort_by("doc_id").to_pandas()
        return rows.set_index("doc_id")[self.name].dropna().astype(float)

    def read_sentence_values(self, doc_ids: Collection[str]) -> pd.DataFrame:
        """Return the result of `score_sentences` for the sentences of `doc_ids`."""
        is_counted = pc.field("section").isin(self.sections)
        if PREPARED in self.sections:
            is_counted |= pc.field("section").is_null()  # until format 2 is migrated
        if self.is_forward_only:
            is_counted &= pc.field("forward_looking")
        rows = self._read_sentences(doc_ids, is_counted).to_pandas()
        themes = rows.pop("themes")
        has_theme = self.theme == WHOLE_DOCUMENT or [self.theme in names for names in themes]
        return self.score_sentences(rows.assign(has_theme=pd.Series(has_theme, rows.index, bool)))

    def _read_sentences(self, doc_ids: Collection[str], condition: pc.Expression) -> pa.Table:
        batches = self.context.warehouse.stream_batches(SENTENCES, SENTENCES.names, doc_ids)
        parts = (pa.table(batch).filter(condition) for batch in batches)
        return pa.concat_tables([batches.schema.empty_table(), *parts])

    def average_sentences(self, rows: pd.DataFrame, key: str) -> pd.Series:
        """Return the weighted mean of the `rows` of `score_sentences`, for each value of `key`."""
        groups = rows.assign(total=rows["value"] * rows["weight"]).groupby(key)
        means = groups["total"].sum() / groups["weight"].sum()
        lexicon = self.find_lexicon()
        is_whole = self.theme == WHOLE_DOCUMENT and not self.is_forward_only
        if is_whole and lexicon and lexicon.is_two_sided:
            hit_counts = groups["positive"].sum() + groups["negative"].sum()
            means = means[hit_counts >= self.context.settings.sentiment.min_hits]
        return means.dropna()


class Stance(Measure):
    description = "Stance: from -1, dovish, to 1, hawkish"
    bounds = (-1, 1)

    @property
    def source(self) -> str:
        return get_stance_source(self.context.settings)

    def list_label_values(self) -> dict[str, float]:
        values = {"hawkish": 1, "dovish": -1, "neutral": 0, "irrelevant": 0}
        return {**values, **{str(value): value for value in values.values()}}

    def score_sentences(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(value=rows["stance"].astype(float), weight=1)[rows["has_theme"]]


class Decision(Measure):
    description = "The policy rate's announced change: 1 for a rise, 0 for a hold, -1 for a cut"
    bounds = (-1, 1)
    has_sentences = False
    source = RULES

    def validate_options(self) -> None:
        super().validate_options()
        require_fresh(self.context, SENTENCES_STAGE)
        if self.context.manifest.format_version < FORMAT_VERSION:
            raise UserError("An earlier release wrote this warehouse. First run: cbtext sentences")


class Tone(Measure):
    description = "Loughran-McDonald tone: (positive - negative) / (positive + negative)"
    bounds = (-1, 1)
    source = MAIN_LEXICON

    def find_lexicon(self) -> Lexicon:
        return load_lexicons(self.context.settings.sentiment)[0]

    def score_sentences(self, rows: pd.DataFrame) -> pd.DataFrame:
        hit_counts = rows["positive"] + rows["negative"]
        values = (rows["positive"] - rows["negative"]) / hit_counts
        return rows.assign(value=values, weight=hit_counts)[rows["has_theme"] & (hit_counts > 0)]


class Attention(Measure):
    description = "Share of the document's sentences"
    source = "themes"

    def validate_options(self) -> None:
        if self.theme == WHOLE_DOCUMENT:
            raise UserError("attention is a theme's share of sentences. Add --theme.")
        super().validate_options()

    def score_sentences(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(value=rows["has_theme"].astype(float), weight=1)


class ForwardLooking(Measure):
    description = "Share of sentences that are forward-looking"

    def score_sentences(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(value=rows["forward_looking"].astype(float), weight=1)[rows["has_theme"]]


class Uncertainty(Measure):
    description = "Share of sentences that are uncertain"

    def score_sentences(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(value=rows["uncertain"].astype(float), weight=1)[rows["has_theme"]]


class NetScore(Measure):
    """The net score by the lexicon or classifier `name`, which is stored for whole documents."""

    bounds = (-1, 1)

    @property
    def source(self) -> str:
        return self.name

    @property
    def uses_sentences(self) -> bool:
        return not self.is_stored

    @property
    def is_stored(self) -> bool:
        return super().is_stored and self.theme == WHOLE_DOCUMENT

    def _read_stored_values(self, doc_ids: Collection[str]) -> pd.Series:
        return read_scores(self.context, self.name, doc_ids).dropna()


class LexiconScore(NetScore):
    def validate_options(self) -> None:
        if self.is_forward_only:
            raise UserError(
                "--forward-looking takes a built-in measure or a classifier, not a lexicon."
            )
        require_fresh(self.context, SENTIMENT_STAGE)

    def find_lexicon(self) -> Lexicon:
        lexicons = load_lexicons(self.context.settings.sentiment)
        return next(lexicon for lexicon in lexicons if lexicon.name == self.name)

    def score_sentences(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows[rows["has_theme"] & (rows["magnitude"] > 0)]
        return rows.assign(value=rows["net"] / rows["magnitude"], weight=rows["magnitude"])

    def _read_sentences(self, doc_ids: Collection[str], condition: pc.Expression) -> pa.Table:
        """Score the texts again, since `sentences` stores only the main lexicon's hits."""
        analyzer = replace(
            load_analyzer(self.context.settings), lexicon=self.find_lexicon(), uses_rules=True
        )
        condition &= pc.field("magnitude") > 0

        def analyze_batch(batch: pa.RecordBatch) -> pa.Table:
            rows = analyzer.analyze_documents(batch).sentences.filter(condition)
            return rows.append_column("doc_id", batch["doc_id"].take(rows["document"]))

        columns = ["doc_id", "kind", "speaker", *TEXT_COLUMNS]
        empty = analyze_batch(pa.RecordBatch.from_pylist([], DOCUMENTS.select_schema(columns)))
        parts = self.context.warehouse.map_batches(DOCUMENTS, columns, doc_ids, analyze_batch)
        return pa.concat_tables(list(parts) or [empty])


class ClassifierScore(NetScore):
    def validate_options(self) -> None:
        require_fresh(self.context, ClassifyStage(self.source))
        super().validate_options()

    def list_label_values(self) -> dict[str, float]:
        classifier = self.context.manifest.classifiers[self.source]
        positive, negative = classifier.polar_classes
        return dict.fromkeys(classifier.labels, 0.0) | {positive: 1, negative: -1}

    def score_sentences(self, rows: pd.DataFrame) -> pd.DataFrame:
        classes = self._read_class_values(rows["doc_id"].unique()).to_pandas()
        return rows[rows["has_theme"]].merge(classes, "inner", ["doc_id", "start"]).assign(weight=1)

    def _read_class_values(self, doc_ids: Collection[str]) -> pa.Table:
        """Return the `doc_id`, `start` and `value` of each classified sentence."""
        values = self.list_label_values()
        columns = ["model", "doc_id", "start", "label"]
        rows = self.context.warehouse.stream_batches(SENTENCE_CLASSES, columns, doc_ids).read_all()
        rows = rows.filter(pc.field("model") == self.source)
        indices = pc.index_in(rows["label"], pa.array(list(values)))
        numbers = pa.array(list(values.values()), pa.float64()).take(indices)
        return rows.select(["doc_id", "start"]).append_column("value", numbers)


class ClassShare(ClassifierScore):
    """The share of a document's sentences in one class. Its `name` is CLASSIFIER:CLASS."""

    bounds = (0, 1)

    @property
    def source(self) -> str:
        return self.name.partition(":")[0]

    def list_label_values(self) -> dict[str, float]:
        labels = self.context.manifest.classifiers[self.source].labels
        return {label: float(label == self.name.partition(":")[2]) for label in labels}

    def _read_stored_values(self, doc_ids: Collection[str]) -> pd.Series:
        means = self._read_class_values(doc_ids).group_by("doc_id").aggregate([("value", "mean")])
        return means.to_pandas().set_index("doc_id")["value_mean"]
