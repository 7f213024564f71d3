"""The output of the optional measures."""

from typing import Any

from cbtext_spark.cli import display
from cbtext_spark.cli.registry import Call, Json, register_command

_PANEL = "Further measures"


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
def measure(call: Call, as_json: Json = False) -> None:
    """Measure readability and polarity, and count terms by bank and year."""
    _print_result(
        call.run(), "document_measures, term_frequencies, distinctive_terms and zipf", as_json
    )


@register_command(_PANEL)
def classify(call: Call, as_json: Json = False) -> None:
    """Train a sentence classifier, or take a pretrained one, and apply it to every sentence."""
    _print_result(call.run(), "document_classes and sentence_classes", as_json)


@register_command(_PANEL)
def entities(call: Call, as_json: Json = False) -> None:
    """Find people, organizations, places, dates, amounts and percentages, and speakers' roles."""
    _print_result(call.run(), "entities, entity_counts and document_speakers", as_json)


@register_command(_PANEL)
def embed(call: Call, as_json: Json = False) -> None:
    """Compute vectors of documents and words."""
    _print_result(call.run(), "document_vectors and word_vectors", as_json)


@register_command(_PANEL)
def similar(call: Call, as_json: Json = False) -> None:
    """Find near words or documents, or compare each statement with the one before."""
    if call.arguments["previous"]:
        _print_result(call.run(), "document_similarity", as_json)
    else:
        display.print_rows(call.run()["rows"], as_json)


@register_command(_PANEL, argument="sentence")
def fill_mask(call: Call, as_json: Json = False) -> None:
    """Predict the word for a gap in a sentence."""
    display.print_rows(call.run().to_dict("records"), as_json)
