"""The measures. Each is one class, which gives one value for each document, within any theme."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.index.stage import read_scores
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.io.columns import to_identifier
from cbtext_spark.measures.classify.stage import ClassifyStage
from cbtext_spark.measures.classify.tables import SENTENCE_CLASSES
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.sentences.analyzer import WEIGHTED_THEMES
from cbtext_spark.sentences.stage import SENTENCES_STAGE, load_rule_analyzer
from cbtext_spark.sentences.tables import DOCUMENT_THEMES, SENTENCES
from cbtext_spark.sentences.themes import WHOLE_DOCUMENT
from cbtext_spark.sentiment.lexicons import list_lexicon_names, load_lexicons
from cbtext_spark.sentiment.stage import SENTIMENT_STAGE
from cbtext_spark.sentiment.tables import MAIN_LEXICON
from cbtext_spark.text.matcher import Lexicon
from cbtext_spark.text.turns import OWN_SECTIONS, PREPARED, TEXT_COLUMNS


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

    @property
    def source(self) -> str:
        """The lexicon, classifier or rules that the values come from."""
        return "rules"

    @property
    def uses_sentences(self) -> bool:
        return True

    @property
    def is_stored(self) -> bool:
        """Whether a table has each document's value, so that no sentence need be read."""
        return not self.is_forward_only and self.sections == OWN_SECTIONS

    def validate_options(self) -> None:
        """Raise `UserError` if the options do not apply, or a table that it reads is stale."""
        if self.uses_sentences:
            require_fresh(self.context, SENTENCES_STAGE)

    def find_lexicon(self) -> Lexicon | None:
        """Return the lexicon whose hits make this measure, if there is one."""
        return None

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
        rows = self.context.warehouse.read_pandas(DOCUMENT_THEMES, columns, doc_ids)
        return rows[rows["theme"] == self.theme].set_index("doc_id")[self.name].dropna()

    def read_sentence_values(self, doc_ids: Collection[str]) -> pd.DataFrame:
        """Return the result of `score_sentences` for the sentences of `doc_ids`."""
        is_counted = pc.field("section").isin(self.sections)
        if PREPARED in self.sections:
            is_counted |= pc.field("section").is_null()  # until format 2 is migrated
        if self.is_forward_only:
            is_counted &= pc.field("forward_looking")
        rows = self._read_sentences(doc_ids, is_counted).to_pandas()
        has_theme = [self.theme in (WHOLE_DOCUMENT, *themes) for themes in rows["themes"]]
        return self.score_sentences(rows.assign(has_theme=pd.Series(has_theme, dtype=bool)))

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
        return self.context.settings.sentences.stance_model or "rules"

    def score_sentences(self, rows: pd.DataFrame) -> pd.DataFrame:
        weights = rows["weight"] if self.theme in WEIGHTED_THEMES else 1
        return rows.assign(value=rows["stance"].astype(float), weight=weights)[rows["has_theme"]]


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
    description = "Share of sentences"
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
        analyzer = replace(load_rule_analyzer(self.context.settings), lexicon=self.find_lexicon())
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
        require_fresh(self.context, ClassifyStage(self.name))
        super().validate_options()

    def score_sentences(self, rows: pd.DataFrame) -> pd.DataFrame:
        doc_ids = rows["doc_id"].unique()
        classes = self.context.warehouse.read_pandas(
            SENTENCE_CLASSES, SENTENCE_CLASSES.names, doc_ids
        )
        classes = classes[classes["model"] == self.name]
        rows = rows[rows["has_theme"]].merge(classes, "inner", ["doc_id", "start", "end"])
        positive, negative = self.context.manifest.classifiers[self.name].polar_classes
        return rows.assign(
            value=rows["label"].map({positive: 1.0, negative: -1.0}).fillna(0), weight=1
        )


BUILT_IN_MEASURES: dict[str, type[Measure]] = {
    "stance": Stance,
    "tone": Tone,
    "attention": Attention,
    "forward_looking": ForwardLooking,
    "uncertainty": Uncertainty,
}


def get_index_score(context: RunContext) -> Measure:
    """Return the measure that drives the index."""
    name = context.settings.index.lexicon
    return (ClassifierScore if name in context.manifest.classifiers else LexiconScore)(
        context, name
    )


def resolve_measures(
    context: RunContext, names: Sequence[str], themes: Sequence[str], **options: Any
) -> list[Measure]:
    """Return each of the measures `names` within each of `themes`, or else for whole documents."""
    return [
        resolve_measure(context, name, theme, **options)
        for name in names
        for theme in themes or [""]
    ]


def resolve_measure(
    context: RunContext, name: str, theme: str | None = None, **options: Any
) -> Measure:
    """Return the measure with its stored names; raise if it is unknown or its tables are stale."""
    types: dict[str, Any] = dict.fromkeys(
        list_lexicon_names(context.settings.sentiment), LexiconScore
    )
    types |= dict.fromkeys(context.manifest.polar_classifiers, ClassifierScore) | BUILT_IN_MEASURES
    names = {to_identifier(known): known for known in types}
    stored_name = name if name in types else names.get(to_identifier(name))
    if stored_name is None:
        raise UserError(f"There is no measure '{name}'. {suggest_name(name, types)}")
    measure = types[stored_name](context, stored_name, _resolve_theme(context, theme), **options)
    measure.validate_options()
    return measure


def _resolve_theme(context: RunContext, theme: str | None) -> str:
    if not theme:
        return WHOLE_DOCUMENT
    require_fresh(context, SENTENCES_STAGE)
    counts = context.get_summary(SENTENCES_STAGE).sentences
    name = to_identifier(theme)
    name = name if name in counts else name.replace("labour", "labor")
    if name not in counts:
        raise UserError(f"There is no theme '{theme}'. {suggest_name(theme, counts)}")
    if not counts[name]:
        context.progress.print_message(f"The theme {name} matches no sentence in the warehouse.")
    return name
