"""The `sample` command: a stratified random sample of sentences, with known probabilities."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.measures.classify.sheets import SENTENCE_KEY, SHEET_COLUMNS, compute_draw_id
from cbtext_spark.measures.classify.stage import ClassifyStage
from cbtext_spark.measures.classify.tables import SENTENCE_CLASSES
from cbtext_spark.query import documents as queries
from cbtext_spark.query.measure_names import resolve_measure
from cbtext_spark.query.parts import TURN_KEY, split_documents
from cbtext_spark.query.search import search_sentences
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.sentences.tables import SENTENCES
from cbtext_spark.text.chunks import hash_strings

MAX_ROWS = 100_000
_DOUBTFUL_PROBABILITY = 0.7  # of the likeliest class

type Marker = Callable[[pa.RecordBatch], NDArray[np.bool_]]  # of rows of `sentences`


def _hash_keys(rows: pa.RecordBatch | pa.Table, column: str, seed: int = 0) -> NDArray[np.uint64]:
    salt = pd.util.hash_array(np.array([seed + 1]))
    numbers = pd.util.hash_array(rows[column].to_numpy().astype(np.int64))
    return pd.util.hash_array(hash_strings(rows["doc_id"]) ^ numbers ^ salt)


def list_markers(
    context: RunContext,
    query: queries.DocumentQuery,
    sections: Sequence[str],
    theme: str | None,
    text: str | None,
    model: str | None,
) -> list[Marker]:
    """Return a function for each option, which marks the sentences that it favours."""
    markers: list[Marker] = []
    if theme:
        name = resolve_measure(context, "attention", theme).theme
        markers.append(lambda rows: np.array([name in t for t in rows["themes"].to_pylist()], bool))
    if text:
        matching_rows = pa.table(search_sentences(context, query, text, sections))
        matches = _hash_keys(matching_rows, "sentence_index")
        markers.append(lambda rows: np.isin(_hash_keys(rows, "sentence_index"), matches))
    if model in context.manifest.classifiers:
        require_fresh(context, ClassifyStage(model))
        is_doubtful = pc.field("probability") < _DOUBTFUL_PROBABILITY
        is_doubtful &= pc.field("model") == model
        batches = context.warehouse.stream_batches(SENTENCE_CLASSES, SENTENCE_CLASSES.names)
        parts = (_hash_keys(pa.table(rows).filter(is_doubtful), "start") for rows in batches)
        doubtful = pd.Index(np.concatenate(list(parts)))
        markers.append(lambda rows: doubtful.get_indexer(_hash_keys(rows, "start")) >= 0)
    elif model == "stance":
        markers.append(
            lambda rows: rows["stance_confidence"].fill_null(1).to_numpy() < _DOUBTFUL_PROBABILITY
        )
    elif model:
        hint = suggest_name(model, ["stance", *context.manifest.classifiers])
        raise UserError(f"--doubtful: there is no classifier '{model}'. {hint}")
    return markers


def sample_sentences(
    context: RunContext,
    query: queries.DocumentQuery,
    sections: Sequence[str],
    markers: Sequence[Marker],
    count: int,
    seed: int,
) -> pd.DataFrame:
    """Return `count` rows of a sheet in random order. Half are from those that `markers` favour."""
    if not 2 <= count <= MAX_ROWS:
        raise UserError(f"-n must be from 2 to {MAX_ROWS:,}.")
    resolve_measure(context, "stance")  # requires fresh sentences
    documents = queries.read_documents(context, queries.list_queried_columns(context, query))
    parts = split_documents(context, documents, TURN_KEY, sections)
    selected = queries.select_documents(context, query, parts.rows)
    rows = pd.DataFrame()
    sizes = np.zeros(2, int)  # of the other sentences, and of the favoured ones
    for batch in context.warehouse.stream_batches(SENTENCES, SENTENCES.names, selected["doc_id"]):
        candidates = batch.select([*TURN_KEY, "sentence_index"]).to_pandas()
        candidates["part"] = parts.locate_sentences(candidates)
        is_favoured = sum(mark(batch) for mark in markers) > 0
        candidates["stratum"] = np.where(is_favoured, 1, 0)
        candidates["key"] = _hash_keys(batch, "sentence_index", seed)
        candidates = candidates[candidates["part"].isin(selected.index)]
        sizes += np.bincount(candidates["stratum"], minlength=2)
        rows = pd.concat([rows, candidates]).sort_values("key").groupby("stratum").head(count)
    if sizes.sum() < count:
        raise UserError(f"The selection has {sizes.sum():,} sentences, fewer than -n {count}.")
    if markers and not sizes[1]:
        raise UserError("No selected sentence has the theme, matches the query or is doubtful.")
    counts = _allocate_rows(count, *sizes)
    rows = rows[rows.groupby("stratum").cumcount() < counts[rows["stratum"]]]
    probabilities = (counts / sizes.clip(1))[rows["stratum"]]
    rows = rows[[*SENTENCE_KEY, "part"]].assign(probability=probabilities)
    rows = rows.merge(_read_texts(context, rows)).join(
        selected[["date", "bank", "speaker"]], "part"
    )
    rows = rows.assign(label="", labelled_by="", draw=compute_draw_id(rows))
    return rows[SHEET_COLUMNS].sample(frac=1, random_state=0, ignore_index=True)


def _allocate_rows(count: int, other_size: int, favoured_size: int) -> NDArray[np.int64]:
    """Return the rows to draw from each stratum: half favoured, or more if they are the majority."""
    proportional = round(count * favoured_size / (favoured_size + other_size))
    favoured = max(count // 2, proportional, count - other_size)
    favoured = min(favoured, favoured_size, count - (other_size > 0))  # no stratum goes unsampled
    return np.array([count - favoured, favoured])


def _read_texts(context: RunContext, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the `text` of each of `rows`, with the `previous` and the `next` sentence."""
    doc_ids = rows["doc_id"].unique()
    offsets = {"previous": -1, "text": 0, "next": 1}
    needed = pd.concat(
        rows[SENTENCE_KEY].assign(role=role, index=rows["sentence_index"] + offset)
        for role, offset in offsets.items()
    )
    spans = context.warehouse.read_pandas(SENTENCES, [*SENTENCE_KEY, "start", "end"], doc_ids)
    spans = needed.merge(spans.rename(columns={"sentence_index": "index"}))

    def cut_spans(batch: pa.RecordBatch) -> pd.DataFrame:
        cuts = spans.merge(batch.to_pandas().astype({"clean_text": object}))
        values = cuts[["clean_text", "start", "end"]].to_numpy()
        return cuts.assign(clean_text=[" ".join(text[a:b].split()) for text, a, b in values])

    cuts = pd.concat(
        context.warehouse.map_batches(DOCUMENTS, ["doc_id", "clean_text"], doc_ids, cut_spans)
    )
    texts = cuts.pivot(index=SENTENCE_KEY, columns="role", values="clean_text")
    return texts.reindex(columns=list(offsets)).fillna("").reset_index()
