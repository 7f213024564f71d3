"""The `explain` command: a month's value by label, document, word and sentence."""

from typing import Any

import pandas as pd
import pyarrow as pa

from cbtext_spark.errors import UserError
from cbtext_spark.index.stage import INDEX_STAGE
from cbtext_spark.ingest.stage import INGEST_STAGE, resolve_bank_name
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.query.labels import read_labels
from cbtext_spark.query.measure_names import get_index_score, resolve_measures
from cbtext_spark.query.measures import Measure
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.sentences.rules import WordLists
from cbtext_spark.sentences.stage import add_stance_words
from cbtext_spark.sentences.themes import WHOLE_DOCUMENT, load_themes
from cbtext_spark.sentiment.evidence import HIT_COLUMNS, list_hits
from cbtext_spark.spark.arrow import Columns, to_records
from cbtext_spark.text.dates import parse_month
from cbtext_spark.text.matcher import Lexicon
from cbtext_spark.text.turns import OWN_SECTIONS, TEXT_COLUMNS, select_sections
from cbtext_spark.text.words import WordSequence
from cbtext_spark.topics.tables import HEADLINE, NO_TOPIC


def explain_month(
    context: RunContext,
    bank: str,
    month: str,
    measure_name: str | None,
    theme: str | None,
    topics: list[str],
    sections: tuple[str, ...],
) -> dict[str, Any]:
    """Return the contributions to a month's measure, by default CBSIw; each level sums to it."""
    month = parse_month(month)
    is_headline = not (measure_name or theme or topics) and sections == OWN_SECTIONS
    require_fresh(context, INDEX_STAGE if is_headline else INGEST_STAGE)
    measure = (
        get_index_score(context)
        if is_headline
        else resolve_measures(
            context, [measure_name or "tone"], [theme or ""], topics, sections=sections
        )[0]
    )
    bank = resolve_bank_name(context, bank)
    rows = context.warehouse.read_pandas(DOCUMENTS, ["doc_id", "bank", "date", "speaker", "title"])
    rows = rows[(rows.pop("bank") == bank) & rows["date"].astype(str).str.startswith(month)]
    if rows.empty:
        _, first, last = context.get_summary(INGEST_STAGE).banks[bank]
        raise UserError(f"{bank} has no documents in {month}; they run from {first} to {last}.")
    doc_ids = rows["doc_id"]
    documents = rows.assign(
        label=doc_ids.map(read_labels(context, is_required=False)).fillna(NO_TOPIC),
        net_score=doc_ids.map(measure.read_values(doc_ids)).astype(float),
    )
    hits = None
    if lexicon := measure.find_lexicon():
        hits = _list_lexicon_hits(context, lexicon, measure, doc_ids)
    elif measure.uses_sentences:
        hits = _list_sentence_hits(context, measure, doc_ids)
    header = {"bank": bank, "month": month, "measure": HEADLINE if is_headline else measure.name}
    return header | {"theme": measure.theme} | _compute_contributions(documents, hits)


def _list_lexicon_hits(
    context: RunContext, lexicon: Lexicon, measure: Measure, doc_ids: pd.Series
) -> pd.DataFrame:
    theme = measure.theme
    sections = measure.sections
    themes = None
    if theme != WHOLE_DOCUMENT:
        themes = WordLists({theme: load_themes(context.settings.sentences.themes_file)[theme]})

    def list_batch_hits(batch: pa.RecordBatch) -> Columns:
        words = WordSequence(select_sections(batch, sections))
        sentences = words.sentence[themes.find_all(words).position] if themes else None
        return list_hits(batch["doc_id"], words, lexicon, sentences)

    columns = ["doc_id", *TEXT_COLUMNS]
    return context.warehouse.map_rows(DOCUMENTS, columns, doc_ids, list_batch_hits, HIT_COLUMNS)


def _list_sentence_hits(context: RunContext, measure: Measure, doc_ids: pd.Series) -> pd.DataFrame:
    """Return the sentences with a value as hits; the `word` of a stance is the words behind it."""
    rows = measure.read_sentence_values(doc_ids)
    shares = rows["value"] * rows["weight"] / rows.groupby("doc_id")["weight"].transform("sum")
    rows = rows.assign(weight=shares, position=rows["start"], status="counted")[shares != 0]
    texts = context.warehouse.read_pandas(DOCUMENTS, ["doc_id", "clean_text"], doc_ids)
    spans = rows.merge(texts, "left", "doc_id")[["clean_text", "start", "end"]].to_numpy()
    sentences = [" ".join(text[start:end].split()) for text, start, end in spans]
    words = pd.Series(measure.name, rows.index)
    if measure.name == "stance":
        words = add_stance_words(context.settings, rows, sentences)["stance_words"].fillna(words)
    return rows.assign(sentence=pd.array(sentences, "str"), word=words)


def _compute_contributions(documents: pd.DataFrame, hits: pd.DataFrame | None) -> dict[str, Any]:
    scored_count = int(documents["net_score"].count())
    documents = documents.assign(
        contribution=documents["net_score"].fillna(0) / max(scored_count, 1)
    )
    labels = documents.groupby("label", as_index=False).agg(
        documents=("net_score", "count"),
        value=("net_score", "mean"),
        contribution=("contribution", "sum"),
    )
    levels = {"labels": labels, "documents": documents}
    if hits is not None:
        is_scored = hits["doc_id"].isin(documents["doc_id"][documents["net_score"].notna()])
        hits = hits.assign(contribution=(hits["weight"] / max(scored_count, 1)).where(is_scored, 0))
        levels["words"] = hits.groupby(["word", "status"], as_index=False).agg(
            hits=("weight", "size"), contribution=("contribution", "sum")
        )
        marked = hits["word"].where(
            hits["status"] == "counted", hits["word"] + " (" + hits["status"] + ")"
        )
        levels["sentences"] = (
            hits.assign(words=marked)
            .sort_values("position")
            .groupby(["doc_id", "sentence"], as_index=False)
            .agg(words=("words", ", ".join), contribution=("contribution", "sum"))
        )
    by_size = {
        name: to_records(rows.sort_values("contribution", key=abs, ascending=False, kind="stable"))
        for name, rows in levels.items()
    }
    return {"value": float(documents["contribution"].sum()) if scored_count else None} | by_size
