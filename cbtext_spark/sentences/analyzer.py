"""The rows of `sentences` and `document_themes` for a batch of texts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cbtext_spark.measures.compact.model import load_sentence_model
from cbtext_spark.measures.compact.tokens import split_tokens
from cbtext_spark.sentences import stance as stance_rules
from cbtext_spark.sentences.rules import WordLists
from cbtext_spark.sentences.themes import WHOLE_DOCUMENT
from cbtext_spark.text.chunks import DictionaryEncoded, to_bool_array
from cbtext_spark.text.matcher import Lexicon
from cbtext_spark.text.ragged import Ragged
from cbtext_spark.text.sentences import locate_sentences
from cbtext_spark.text.turns import (
    PREPARED,
    QUESTION,
    SECTIONS,
    attribute_sentences,
    has_turns,
    select_sections,
)
from cbtext_spark.text.words import Indices, WordSequence

RULES = "rules"
BUILT_IN_MODEL = "built-in model"
# Split at the apostrophe, "ain't" and French words such as "j'ai" would match the entry "ai".
_CONTRACTION = r"(?i)^\PL*(ain|[cdjlmnst]|qu)['’]\pL"
_KINDS_WITHOUT_DECISIONS = ["speech", "interview", "transcript"]


class Analysis(NamedTuple):
    """Rows in document order. Each table has `document`, the index of the text."""

    sentences: pa.Table
    themes: pa.Table


class StanceClassifier(NamedTuple):
    load_model: Callable[[], Any]
    hawkish_class: str
    dovish_class: str

    def classify_sentences(self, sentences: list[str]) -> dict[str, NDArray]:
        """Return `stance` and `stance_confidence`."""
        model = self.load_model()
        encoded = pa.array(sentences, pa.string()).dictionary_encode()
        values = {self.hawkish_class: 1, self.dovish_class: -1}
        signs = np.array([values.get(label, 0) for label in model.labels], np.int32)
        probabilities = model.predict_probabilities(encoded.dictionary)[encoded.indices.to_numpy()]
        return {
            "stance": signs[probabilities.argmax(axis=1)],
            "stance_confidence": probabilities.max(axis=1).astype(np.float32),
        }


@dataclass(frozen=True)
class SentenceAnalyzer:
    """`min_hits` is the fewest hits for a whole document's tone.

    Stance comes from the `classifier` if there is one, and otherwise, like forward-looking and
    uncertain, from the built-in model or, if it `uses_rules`, from the rules.
    """

    themes: WordLists
    rules: dict[str, WordLists]
    lexicon: Lexicon
    min_hits: int = 1
    uses_rules: bool = False
    classifier: StanceClassifier | None = None

    def analyze_documents(
        self, documents: pa.RecordBatch, chunks: DictionaryEncoded | None = None
    ) -> Analysis:
        """Analyze `clean_text`, with `kind` and any `speaker` and `turns`. `chunks` saves a split."""
        texts = select_sections(documents, SECTIONS)
        words = WordSequence(texts, None if has_turns(documents) else chunks)
        document, start, end = locate_sentences(texts, words.is_sentence_start)
        count = len(document)
        attribution = attribute_sentences(documents, document, start)
        is_own = to_bool_array(pc.not_equal(attribution["section"], QUESTION))
        sizes = np.bincount(document[is_own], minlength=len(texts))
        decisions = stance_rules.find_decisions(words, self.rules["decision"])
        judgements = self._judge_sentences(words, decisions, count)
        if self.classifier:
            strings = texts.to_pylist()
            spans = zip(document, start, end, strict=True)
            judgements |= self.classifier.classify_sentences([strings[n][a:b] for n, a, b in spans])
            judgements["stance_words"] = pa.nulls(count, pa.string())

        hits = self.lexicon.find_hits(words)
        hit_sentences = words.sentence[hits.position]
        hit_weights = hits.effective_weight
        positive, negative, net, magnitude = (
            np.bincount(hit_sentences, weights, count)
            for weights in (hit_weights > 0, hit_weights < 0, hit_weights, abs(hit_weights))
        )
        if not self.lexicon.is_two_sided:
            magnitude = np.bincount(words.sentence, minlength=count) / 100

        has_theme = _mark_sentences(words, self.themes, count)
        theme_rows = Ragged.from_lengths(np.nonzero(has_theme)[1], has_theme.sum(axis=1))
        theme_names = pa.array(self.themes.names, pa.string()).take(theme_rows.values)
        columns = {
            "document": document,
            "sentence_index": np.arange(count) - np.searchsorted(document, document),
            "start": start,
            "end": end,
            **attribution,
            "themes": pa.ListArray.from_arrays(theme_rows.offsets, theme_names),
            "positive": positive.astype(np.int32),
            "negative": negative.astype(np.int32),
            **judgements,
        }
        values = columns | {"net": net, "magnitude": magnitude}
        is_counted = np.c_[np.ones(count, bool), has_theme] & is_own[:, None]
        themes = self._aggregate_themes(values, is_counted, sizes)
        is_prepared = to_bool_array(pc.equal(attribution["section"], PREPARED))[decisions.sentence]
        signs = _select_decisions(
            documents, document[decisions.sentence[is_prepared]], decisions.sign[is_prepared]
        )
        whole_rows = pc.if_else(pc.equal(themes["theme"], WHOLE_DOCUMENT), themes["document"], None)
        return Analysis(pa.table(values), themes.append_column("decision", signs.take(whole_rows)))

    def _judge_sentences(
        self, words: WordSequence, decisions: stance_rules.Evidence, count: int
    ) -> dict[str, Any]:
        """Return `stance` with its confidence or its words, `forward_looking` and `uncertain`."""
        if self.uses_rules:
            signals = stance_rules.find_signals(words, self.rules["stance"])
            stance, reasons = stance_rules.combine_evidence(signals, decisions, count)
            outlook = _mark_sentences(words, self.rules["outlook"], count)
            return {
                "stance": stance,
                "stance_confidence": pa.nulls(count, pa.float32()),
                "stance_words": reasons,
                **dict(zip(self.rules["outlook"].names, outlook.T.copy(), strict=True)),
            }
        tokens = split_tokens(words.chunks, np.flatnonzero(words.is_sentence_start))
        prediction = load_sentence_model().predict(tokens)
        return {
            "stance": prediction.stance,
            "stance_confidence": prediction.probabilities.max(axis=1),
            "stance_words": pa.nulls(count, pa.string()),
            "forward_looking": prediction.forward_looking,
            "uncertain": prediction.uncertain,
        }

    def _aggregate_themes(
        self, sentences: dict[str, Any], is_counted: NDArray[np.bool_], sizes: Indices
    ) -> pa.Table:
        """`is_counted` has a row for each sentence, and a column for `all` and each theme."""
        names = np.array([WHOLE_DOCUMENT, *self.themes.names])
        rows, themes = np.nonzero(is_counted)
        cells = sentences["document"][rows] * len(names) + themes
        document, theme = np.divmod(np.arange(len(sizes) * len(names)), len(names))

        def sum_cells(values: NDArray | None = None) -> NDArray:
            return np.bincount(cells, values, len(theme))

        def divide_sums(totals: NDArray, denominators: NDArray) -> pa.Array:
            is_undefined = denominators == 0
            return pa.array(totals / np.where(is_undefined, 1, denominators), mask=is_undefined)

        counts = sum_cells()
        hit_counts = sum_cells((sentences["positive"] + sentences["negative"])[rows])
        lacks_hits = (theme == 0) & (hit_counts < self.min_hits) & self.lexicon.is_two_sided
        magnitudes = np.where(lacks_hits, 0, sum_cells(sentences["magnitude"][rows]))
        return pa.table(
            {
                "document": document,
                "theme": pa.array(names).take(theme),
                "sentences": counts,
                "attention": divide_sums(counts, sizes[document]),
                "tone": divide_sums(sum_cells(sentences["net"][rows]), magnitudes),
                "stance": divide_sums(sum_cells(sentences["stance"][rows]), counts),
                "forward_looking": divide_sums(
                    sum_cells(sentences["forward_looking"][rows]), counts
                ),
                "uncertainty": divide_sums(sum_cells(sentences["uncertain"][rows]), counts),
            }
        )


def _select_decisions(documents: pa.RecordBatch, indices: Indices, signs: Indices) -> pa.Int32Array:
    """Return the first of the `signs` that each document announces, or null. `indices` ascend."""
    indices, first = np.unique(indices, return_index=True)
    decisions = np.full(len(documents), np.nan)
    decisions[indices] = signs[first]
    decisions[to_bool_array(pc.is_in(documents["kind"], pa.array(_KINDS_WITHOUT_DECISIONS)))] = (
        np.nan
    )
    return pa.array(decisions, from_pandas=True).cast(pa.int32())


def _mark_sentences(words: WordSequence, lists: WordLists, count: int) -> NDArray[np.bool_]:
    """Return a matrix of `count` sentences by list: whether the sentence has one of its entries."""
    matches = lists.find_all(words)
    is_fragmented = to_bool_array(pc.match_substring_regex(words.chunks.distinct, _CONTRACTION))
    matches = matches.take(~is_fragmented[words.chunks.rows.values[words.chunk[matches.position]]])
    has_match = np.zeros((count, len(lists.names)), bool)
    has_match[words.sentence[matches.position], matches.entry] = True
    return has_match
