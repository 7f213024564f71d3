"""For the documents that moved a month most, the sentence that counted most."""

import re
from textwrap import shorten

import numpy as np
import pandas as pd
import pyarrow as pa

from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.io.sql import Relation, run_query
from cbtext_spark.runner.context import RunContext
from cbtext_spark.sentences.stage import add_stance_words
from cbtext_spark.sentences.tables import SENTENCES
from cbtext_spark.sentiment.tables import MAIN_LEXICON
from cbtext_spark.spark.arrow import Columns
from cbtext_spark.text.matcher import Lexicon
from cbtext_spark.text.sentences import locate_sentences
from cbtext_spark.text.turns import TEXT_COLUMNS, attribute_sentences, select_sections
from cbtext_spark.text.words import WordSequence

_MAX_CHARACTERS = 320
_DOCUMENTS_PER_SIDE = 2  # the cards that the page shows
_WORD = re.compile(r"[^\W\d_]+")
# Each document's strongest sentence in its own direction; one that fits uncut takes precedence.
_SPAN_QUERY = f"""
    SELECT doc_id, unnest(min_by(
        {{{{'start': start, 'end': "end", 'words': words}}}},
        ("end" - start > {_MAX_CHARACTERS}, -abs(strength), start)
    ))
    FROM (SELECT doc_id, start, "end", {{}} FROM sentences WHERE section IS DISTINCT FROM 'question')
    JOIN directions USING (doc_id)
    WHERE sign(strength) = direction GROUP BY doc_id
"""
_STANCE_COLUMNS = """stance_words AS words,
    stance * coalesce(stance_confidence, len(split(coalesce(stance_words, ''), ';'))) AS strength"""


def read_quotes(
    context: RunContext, documents: pd.DataFrame, lexicons: dict[str, Lexicon | None]
) -> pd.DataFrame:
    """Return `document`, `measure`, `text` and its counted `words`, for each measure in `lexicons`.

    A measure without a lexicon is the stance.
    """
    spans = pd.concat(
        _select_spans(context, documents, measure, lexicon).assign(measure=measure)
        for measure, lexicon in lexicons.items()
    )

    def quote_batch(batch: pa.RecordBatch) -> Columns:
        texts = dict(zip(batch["doc_id"].to_pylist(), batch["clean_text"].to_pylist(), strict=True))
        rows = spans.merge(batch.select(["doc_id"]).to_pandas())
        cuts = zip(rows["doc_id"], rows["start"], rows["end"], strict=True)
        rows["text"] = [_shorten_sentence(texts[doc_id][start:end]) for doc_id, start, end in cuts]
        return {
            name: pa.array(rows[name].tolist(), pa.string(), from_pandas=True) for name in types
        }

    types = dict.fromkeys(["doc_id", "measure", "text", "words"], "string")
    quotes = context.warehouse.map_rows(
        DOCUMENTS, ["doc_id", "clean_text"], spans["doc_id"].unique(), quote_batch, types
    )
    for measure, rows in quotes.groupby("measure"):
        if lexicon := lexicons[measure]:
            quotes.loc[rows.index, "words"] = _list_counted_words(lexicon, rows["text"])
        else:
            signs = np.sign(rows["doc_id"].map(documents.set_index("doc_id")[measure]))
            signed = rows.assign(stance=signs, stance_words=rows["words"])
            explained = add_stance_words(context.settings, signed, rows["text"].tolist())
            quotes.loc[rows.index, "words"] = explained["stance_words"]
    quotes["words"] = [
        " ".join(_WORD.findall(words.lower())) for words in quotes["words"].fillna("")
    ]
    return documents[["doc_id", "document"]].merge(quotes).drop(columns="doc_id")


def _select_spans(
    context: RunContext, documents: pd.DataFrame, measure: str, lexicon: Lexicon | None
) -> pd.DataFrame:
    rows = documents[documents[measure].fillna(0) != 0]
    rows = rows.assign(direction=np.sign(rows[measure]), month=rows["date"].astype(str).str[:7])
    rows = rows.sort_values(measure, key=abs, ascending=False, kind="stable")
    rows = rows.groupby(["bank", "month", "direction"]).head(_DOCUMENTS_PER_SIDE)
    warehouse = context.warehouse
    span = ["doc_id", "start", "end", "section"]
    sentences: Relation
    if lexicon is None:
        columns = _STANCE_COLUMNS
        stored = [*span, "stance", "stance_words", "stance_confidence"]
        sentences = warehouse.stream_batches(SENTENCES, stored, rows["doc_id"])
    elif lexicon.name == MAIN_LEXICON and "stance" in documents:
        columns = "'' AS words, positive - negative AS strength"
        sentences = warehouse.stream_batches(
            SENTENCES, [*span, "positive", "negative"], rows["doc_id"]
        )
    else:  # `sentences` is stale, or lacks this lexicon's hits
        columns = "'' AS words, strength"
        types = {"doc_id": "string", "start": "bigint", "end": "bigint", "strength": "double"}
        types["section"] = "string"
        sentences = warehouse.map_rows(
            DOCUMENTS,
            ["doc_id", *TEXT_COLUMNS],
            rows["doc_id"],
            lambda batch: _score_sentences(lexicon, batch),
            types,
        )
    directions = pa.table(rows[["doc_id", "direction"]])
    return run_query(_SPAN_QUERY.format(columns), sentences=sentences, directions=directions)


def _score_sentences(lexicon: Lexicon, batch: pa.RecordBatch) -> Columns:
    texts = select_sections(batch)
    words = WordSequence(texts)
    document, start, end = locate_sentences(texts, words.is_sentence_start)
    hits = lexicon.find_hits(words)
    sums = np.bincount(words.sentence[hits.position], hits.effective_weight, len(document))
    spans = {"doc_id": batch["doc_id"].take(document), "start": start, "end": end}
    return spans | {"strength": sums} | attribute_sentences(batch, document, start)


def _list_counted_words(lexicon: Lexicon, sentences: pd.Series) -> list[str]:
    words = WordSequence(pa.array(sentences.tolist(), pa.string()))
    hits = lexicon.find_hits(words)
    position = hits.position[~hits.masked]
    length = hits.length[~hits.masked]
    phrases = [""] * len(sentences)
    decoded = words.decode_phrases(position, length).to_pylist()
    for index, phrase in zip(words.get_document_indices(position), decoded, strict=True):
        phrases[index] += f" {phrase}"
    return phrases


def _shorten_sentence(text: str) -> str:
    sentence = " ".join(text.split())
    is_short = len(sentence) <= _MAX_CHARACTERS
    return sentence if is_short else shorten(sentence, _MAX_CHARACTERS, placeholder=" …")
