"""The optional measures: `measure`, `classify`, `entities`, `embed`, `similar` and `fill-mask`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from cbtext_spark.cli import display
from cbtext_spark.cli.options import Filters, Json, Limit, register_command

if TYPE_CHECKING:
    from cbtext_spark.api import SummaryProject

_PANEL = "Further measures"
Name = Annotated[str | None, Option(help="The name to save it under.")]


def _print_result(result: dict[str, Any], tables: str, as_json: bool) -> None:
    if as_json:
        display.print_json(result)
        return
    for part in result.values():
        if isinstance(part, list) and part and isinstance(part[0], dict):
            display.print_rows(part)
            display.print_message("")
    model = f" with {result['model']}" if "model" in result else ""
    display.print_message(
        f"{result['documents']:,} new documents done{model}. See the tables {tables}."
    )
    if "note" in result:
        display.print_message(result["note"])


@register_command(_PANEL)
def measure(project: SummaryProject, filters: Filters, as_json: Json = False) -> None:
    """Measure readability and polarity, and count terms by bank and year."""
    tables = "document_measures, term_frequencies, distinctive_terms and zipf"
    _print_result(project.measure(**filters), tables, as_json)


@register_command(_PANEL)
def classify(
    project: SummaryProject,
    filters: Filters,
    train: Annotated[Path | None, Option(help="A table of labelled sentences.")] = None,
    model: Annotated[
        str | None, Option(help="A saved or exported classifier, or a Hugging Face model.")
    ] = None,
    name: Name = None,
    algorithm: Annotated[str, Option(help="logistic or forest.")] = "logistic",
    base_model: Annotated[str | None, Option(help="A Hugging Face encoder to fine-tune.")] = None,
    out: Annotated[Path | None, Option(help="Also export it to this .zip file.")] = None,
    label_column: Annotated[str | None, Option(help="The column of labels.")] = None,
    split_column: Annotated[str | None, Option(help="A column that says train or test.")] = None,
    positive: Annotated[str | None, Option(help="The class that raises a score.")] = None,
    negative: Annotated[str | None, Option(help="The class that lowers it.")] = None,
    as_json: Json = False,
) -> None:
    """Train a sentence classifier, or take a pretrained one, and apply it to every sentence."""
    result = project.classify(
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
        **filters,
    )
    _print_result(result, "document_classes and sentence_classes", as_json)


@register_command(_PANEL)
def entities(
    project: SummaryProject,
    filters: Filters,
    model: Annotated[str | None, Option(help="A Hugging Face tagger, or a spaCy pipeline.")] = None,
    as_json: Json = False,
) -> None:
    """Find people, organizations, places, dates, amounts and percentages, and speakers' roles."""
    tables = "entities, entity_counts and document_speakers"
    _print_result(project.entities(model=model, **filters), tables, as_json)


@register_command(_PANEL)
def embed(
    project: SummaryProject,
    filters: Filters,
    method: Annotated[
        str | None,
        Option(
            help="word2vec (the default; without gensim, lsa), doc2vec, lsa, words or sentence."
        ),
    ] = None,
    model: Annotated[
        str | None, Option(help="A Hugging Face sentence model, or a GloVe or word2vec file.")
    ] = None,
    name: Name = None,
    dimensions: Annotated[int, Option(help="Of a trained model's vectors.")] = 100,
    min_count: Annotated[int, Option(help="The fewest occurrences of a term to train on.")] = 5,
    threads: Annotated[int, Option(help="More than one is faster, and varies between runs.")] = 1,
    as_json: Json = False,
) -> None:
    """Compute vectors of documents and words."""
    result = project.embed(
        method,
        model=model,
        name=name,
        dimensions=dimensions,
        min_count=min_count,
        threads=threads,
        **filters,
    )
    _print_result(result, "document_vectors and word_vectors", as_json)


@register_command(_PANEL)
def similar(
    project: SummaryProject,
    filters: Filters,
    word: Annotated[str | None, Option(help="Find the words nearest to this one.")] = None,
    doc: Annotated[str | None, Option(help="Find the documents nearest to this doc_id.")] = None,
    text: Annotated[str | None, Option(help="Find the documents nearest to this text.")] = None,
    previous: Annotated[
        bool,
        Option(
            "--previous", help="Compare each document with its bank's previous one of the kind."
        ),
    ] = False,
    by: Annotated[
        str | None, Option(help="An embedding's name. Unset: tfidf, or for words a saved one.")
    ] = None,
    limit: Limit = 10,
    as_json: Json = False,
) -> None:
    """Find near words or documents, or compare each statement with the one before."""
    result = project.similar(previous, word=word, doc=doc, text=text, by=by, limit=limit, **filters)
    if previous:
        _print_result(result, "document_similarity", as_json)
    else:
        display.print_rows(result["rows"], as_json)


@register_command(_PANEL)
def fill_mask(
    project: SummaryProject,
    sentence: Annotated[str, Argument(help="A sentence with one [MASK].", show_default=False)],
    model: Annotated[str | None, Option(help="A Hugging Face masked language model.")] = None,
    limit: Limit = 10,
    as_json: Json = False,
) -> None:
    """Predict the word for a gap in a sentence."""
    rows = project.fill_mask(sentence, model=model, limit=limit)
    display.print_rows(rows.to_dict("records"), as_json)
