"""The output of the optional measures."""

from cbtext_spark.cli import display
from cbtext_spark.cli.registry import Call, register_command
from cbtext_spark.cli.results import Result

_PANEL = "Further measures"


def _print_result(result: Result, tables: str) -> Result:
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
    return result


@register_command(_PANEL)
def measure(call: Call) -> Result:
    """Measure readability and polarity, and count terms by bank and year."""
    return _print_result(
        call.run(), "document_measures, term_frequencies, distinctive_terms and zipf"
    )


@register_command(_PANEL)
def classify(call: Call) -> Result:
    """Train a sentence classifier, or take a pretrained one, and apply it to every sentence."""
    return _print_result(call.run(), "document_classes and sentence_classes")


@register_command(_PANEL)
def entities(call: Call) -> Result:
    """Find people, organizations, places, dates, amounts and percentages, and speakers' roles."""
    return _print_result(call.run(), "entities, entity_counts and document_speakers")


@register_command(_PANEL)
def embed(call: Call) -> Result:
    """Compute vectors of documents and words."""
    return _print_result(call.run(), "document_vectors and word_vectors")


@register_command(_PANEL)
def similar(call: Call) -> Result:
    """Find near words or documents, or compare each statement with the one before."""
    if call.arguments["previous"]:
        return _print_result(call.run(), "document_similarity")
    result = call.run()
    display.print_rows(result["rows"])
    return result


@register_command(_PANEL, argument="sentence")
def fill_mask(call: Call) -> Result:
    """Predict the word for a gap in a sentence."""
    rows = call.run().to_dict("records")
    display.print_rows(rows)
    return {"rows": rows}


@register_command(_PANEL)
def sample(call: Call) -> Result:
    """Draw random sentences to label, for training or for an audit."""
    rows = call.run()
    if out := call.arguments["out"]:
        display.print_written(len(rows), out)
    else:
        display.print_frame(rows[["date", "bank", "text", "probability"]], len(rows), 2000)
    return {"rows": rows}


@register_command(_PANEL, argument="file", has_settings=False)
def annotate(call: Call) -> Result:
    """Let a language model fill in a sheet's empty labels, by your definition."""
    result = call.run()
    message = (
        "Made {requests:,} requests. {labelled:,} rows have a label, and {failed:,} have none."
    )
    display.print_message(message.format_map(result))
    return result
