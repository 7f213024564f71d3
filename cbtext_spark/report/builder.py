"""The `report` command: every fresh table -> one page, and static figures."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cbtext_spark.dtm.stage import DTM_STAGE
from cbtext_spark.errors import UserError
from cbtext_spark.index.stage import INDEX_STAGE, load_index_lexicon
from cbtext_spark.index.tables import INDEX_REVISIONS, SENTIMENT_INDEX
from cbtext_spark.ingest.stage import INGEST_STAGE, resolve_bank_name
from cbtext_spark.io.table_writers import write_file
from cbtext_spark.query.measure_names import BUILT_IN_MEASURES, resolve_measure
from cbtext_spark.query.measures import ClassShare, NetScore
from cbtext_spark.regression.stage import REGRESS_STAGE
from cbtext_spark.regression.variants import describe_robustness
from cbtext_spark.report import corpus_rows, document_rows, index_rows, page, topic_rows
from cbtext_spark.report.answers import describe_answers
from cbtext_spark.report.methods import describe_methods
from cbtext_spark.report.optional_rows import (
    collect_optional_rows,
    list_fresh_instances,
    list_missing_parts,
)
from cbtext_spark.report.quotes import read_quotes
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.runner.stage import Stage
from cbtext_spark.sentences.stage import SENTENCES_STAGE
from cbtext_spark.tokens.stage import TOKENIZE_STAGE
from cbtext_spark.topics.grid_stage import GRID_STAGE
from cbtext_spark.topics.stage import load_topic_models
from cbtext_spark.topics.tables import GRID, GRID_NOISE, TOPIC_LABELS, TOPICS
from cbtext_spark.topics.typical_documents import list_typical_documents

_TREND_DIGITS = 4


def write_report(
    context: RunContext, path: Path, bank: str | None, has_quotes: bool = True
) -> None:
    """Write the page to `path`, and its figures beside it; both show `bank` first."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"--out {path} should end in .html.")
    require_fresh(context, INDEX_STAGE)
    bank = bank and resolve_bank_name(context, bank)
    with context.progress.track_stage("report"), ThreadPoolExecutor() as executor:
        library = executor.submit(page.bundle_library)
        context.progress.start_step("documents", 0.1)
        has_themes = bool(list_fresh_instances(context, SENTENCES_STAGE))
        tables = document_rows.read_document_rows(context, has_themes)
        documents = tables["documents"]
        metadata = _build_metadata(context, tables, bank)
        metadata["hasQuotes"] = has_quotes
        for step, collect_rows, share in (
            ("sentences", partial(_collect_sentence_rows, has_quotes=has_quotes), 0.3),
            ("topics", _collect_topic_rows, 0.1),
            ("the corpus", _collect_corpus_rows, 0.3),
            ("optional measures", collect_optional_rows, 0.05),
        ):
            context.progress.start_step(step, share)
            tables |= collect_rows(context, documents)
        context.progress.start_step("rendering", 0.15)
        metadata["quotedMeasures"] = sorted(set(tables.get("quotes", {}).get("measure", [])))
        trends = index_rows.build_trend_rows(context.warehouse.read_pandas(SENTIMENT_INDEX))
        figure_rows = _select_figure_rows(tables, trends, metadata)
        tables["trends"] = trends[["bank", "label", "month", "trend", "error"]].dropna()
        tables["trends"] = tables["trends"].round(_TREND_DIGITS)
        tables["documents"] = documents.drop(columns=["doc_id", "document", "year"])
        tables["documents"]["date"] = documents["date"].astype(str)
        tables = {name: rows for name, rows in tables.items() if len(rows)}
        values = _build_template_values(context, tables)
        html = executor.submit(page.render_page, tables, metadata, values, library.result())
        figures = page.render_figures(figure_rows, metadata["groups"])
    write_file(path, html.result().encode())
    for name, content in figures.items():
        write_file(get_figure_directory(path) / name, content)
    for part, command in list_missing_parts(context).items():
        context.progress.print_message(f"The report leaves out {part}; see `{command}`.")


def get_figure_directory(page_path: Path) -> Path:
    return page_path.with_name(f"{page_path.stem}-figures")


def _build_metadata(context: RunContext, tables: page.Tables, bank: str | None) -> dict[str, Any]:
    """Return what the page's scripts need beside the tables."""
    documents = tables["documents"]
    themes = []
    if "theme_values" in tables:
        attention = tables["theme_values"].groupby("theme")["attention"].sum()
        themes = list(attention.sort_values(ascending=False).index)
    banks = documents.groupby("bank").size().sort_values(ascending=False, kind="stable").index
    styles = index_rows.list_label_styles(documents)
    lexicon = load_index_lexicon(context)
    is_rate = lexicon is not None and not lexicon.is_two_sided  # hits in 100 words
    ranges: dict[str, Any] = {name: measure.bounds for name, measure in BUILT_IN_MEASURES.items()}
    del ranges["decision"]  # the briefing shows it, and no chart
    ranges["score"] = [None, None] if is_rate else NetScore.bounds
    class_shares = document_rows.list_shown_shares(context)
    ranges |= dict.fromkeys(class_shares, ClassShare.bounds)
    return {
        "classShares": class_shares,
        "bank": bank or banks[0],
        "banks": list(banks),
        "measures": [m for m in ranges if m in documents or m == "attention" and themes],
        "ranges": ranges,
        "indexMeasure": document_rows.get_index_measure(context),
        "lexicon": context.settings.index.lexicon,
        "themes": themes,
        "labels": list(styles),
        "labelStyles": list(styles.values()),
        "groups": list(dict.fromkeys(style["group"] for style in styles.values())),
        "labelTitles": index_rows.LABEL_TITLES,
        "scopes": list(context.get_summary(GRID_STAGE).chosen),
        "episodes": index_rows.EPISODES,
    }


def _select_figure_rows(
    tables: page.Tables, trends: pd.DataFrame, metadata: dict[str, Any]
) -> page.Tables:
    bank = metadata["bank"]
    documents = tables["documents"]
    scope = bank if bank in metadata["scopes"] else metadata["scopes"][0]
    styles = dict(zip(metadata["labels"], metadata["labelStyles"], strict=True))
    bounds = metadata["ranges"][metadata["indexMeasure"]]
    return {
        "index": index_rows.build_figure_rows(trends, bank, bounds),
        "shares": index_rows.compute_label_shares(documents[documents["bank"] == bank], styles),
    } | {name: tables[name][tables[name]["scope"] == scope] for name in ("map", "coherence")}


def _build_template_values(context: RunContext, tables: page.Tables) -> dict[str, Any]:
    stages: tuple[Stage[Any], ...] = (INGEST_STAGE, DTM_STAGE, GRID_STAGE, INDEX_STAGE)
    summaries = {stage.name: context.get_summary(stage).model_dump(mode="json") for stage in stages}
    update_count = context.get_record(TOKENIZE_STAGE).update_count
    has_user_labels = bool(context.manifest.user_labels)
    answers = describe_answers(context) if "regression" in tables else {}
    curves = tables["curve"].groupby("bank") if "curve" in tables else []
    return describe_methods(context.settings, summaries, update_count, has_user_labels) | {
        "document_count": len(tables["documents"]),
        "vintage": summaries["index"]["vintage"],
        "reasons": {
            scope: topic_rows.describe_choice(curve, summaries["grid"]["chosen"][scope]["why"])
            for scope, curve in tables["coherence"].groupby("scope")
        },
        "missing": list(list_missing_parts(context)),
        "note": context.get_summary(REGRESS_STAGE).note if "regression" in tables else "",
        "answers": answers,
        "findings": {bank: " ".join(describe_robustness(rows)) for bank, rows in curves},
    }


def _collect_sentence_rows(
    context: RunContext, documents: pd.DataFrame, has_quotes: bool
) -> page.Tables:
    tables = document_rows.list_redlines(context, documents)
    lexicons = {}
    if "stance" in documents:
        tables["sections"] = document_rows.read_section_stances(context, documents)
        tone_lexicon = resolve_measure(context, "tone").find_lexicon()
        lexicons = {"stance": None, "tone": tone_lexicon}
    if lexicon := load_index_lexicon(context):
        lexicons[document_rows.get_index_measure(context)] = lexicon
    if not has_quotes:
        del tables["redlines"]
    elif lexicons:
        tables["quotes"] = read_quotes(context, documents, lexicons)
    return tables


def _collect_topic_rows(context: RunContext, documents: pd.DataFrame) -> page.Tables:
    read_pandas = context.warehouse.read_pandas
    models = load_topic_models(context)
    key = ["model_id", "topic"]
    labels = read_pandas(TOPIC_LABELS, [*key, "label"]).replace({"label": index_rows.LABEL_TITLES})
    topics = pd.concat(map(topic_rows.compute_topic_map, models)).merge(labels)
    topics = topics.merge(read_pandas(TOPICS, [*key, "stability"]))
    typical = (
        list_typical_documents(context, 5).merge(topics[[*key, "scope"]]).astype({"date": str})
    )
    selected_cells = context.get_summary(GRID_STAGE).model_dump()["chosen"]
    curve = topic_rows.compute_grid_curve(
        read_pandas(GRID), read_pandas(GRID_NOISE), selected_cells
    )
    return {
        "map": topics.drop(columns="model_id"),
        "terms": pd.concat(map(topic_rows.list_relevant_terms, models)),
        "typical": typical[["scope", "topic", "date", "title", "bank", "share"]],
        "topic_shares": document_rows.read_topic_shares(context, documents),
        "coherence": curve,
        "perplexity": curve.dropna(subset="perplexity")[["scope", "k", "chosen_k", "perplexity"]],
        "priors": topic_rows.average_scores_by_priors(read_pandas(GRID)),
    }


def _collect_corpus_rows(context: RunContext, documents: pd.DataFrame) -> page.Tables:
    rejected = context.get_summary(INGEST_STAGE).rejected
    revisions = context.warehouse.stream_batches(INDEX_REVISIONS, INDEX_REVISIONS.names)
    return corpus_rows.list_frequent_terms(context, documents) | {
        "rejections": pd.DataFrame(
            [(reason.replace("_", " "), count) for reason, count in rejected.items()],
            columns=["reason", "records"],
        ),
        "revisions": corpus_rows.list_revised_months(revisions),
    }
