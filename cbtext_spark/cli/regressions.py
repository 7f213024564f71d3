"""The output of `regress`, `event-study` and `topic-effects`."""

from cbtext_spark.cli import display
from cbtext_spark.cli.registry import Call, Limit, register_command
from cbtext_spark.cli.results import Result


@register_command("Regressions")
def regress(call: Call) -> Result:
    """Test whether a measure predicts the next rate decision, by ordered probit."""
    result = call.run()
    for bank, (header, *lines), notes in result["panels"]:
        row_count = result["months_without_index"][bank]
        display.print_message(f"{bank} ({row_count} rows left out for lacking a text term)", "bold")
        display.print_rows([dict(zip(header, line, strict=True)) for line in lines])
        for note in [*notes, ""]:
            display.print_message(note)
    display.print_message(result["note"])
    for missing in ("documents", "rates"):
        if left_out := result[f"banks_without_{missing}"]:
            names = ", ".join(left_out[:5]) + ", ..." * (len(left_out) > 5)
            display.print_message(f"Left out with no {missing}: {len(left_out)} ({names})")
    hint = "This is one topic model and one sample. --robustness shows whether it holds in others."
    for finding in result.get("findings", [hint] * (not call.arguments["measure"])):
        display.print_message(finding, "bold")
    display.print_message(f"Wrote the table `regression`, {', '.join(result['files'])}")
    return result


@register_command("Regressions", argument="file")
def event_study(call: Call) -> Result:
    """Regress a market's move on the change in a measure between a bank's documents."""
    rows = call.run()
    if out := call.arguments["out"]:
        display.print_written(len(rows), out)
    else:
        display.print_frame(rows, len(rows))
    return {"rows": rows}


@register_command("Regressions")
def topic_effects(call: Call, limit: Limit = 40) -> Result:
    """Regress each topic's share on the documents' columns."""
    rows = call.run()
    if out := call.arguments["out"]:
        display.print_written(len(rows), out)
    else:
        effects = rows[rows["term"] != "intercept"]
        display.print_frame(effects.nsmallest(limit, "p_value").sort_index(), len(rows))
    return {"rows": rows}
