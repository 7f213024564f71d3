"""python -m docs.generate: writes the reference pages from the code."""

import inspect
import json
from annotationlib import Format
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from cbtext_spark.api import Project, score_text, start_session
from cbtext_spark.api.base import SHARED_PARAMETERS, parse_parameter_docs
from cbtext_spark.config.loading import list_setting_fields, load_settings
from cbtext_spark.pipeline import TABLES
from cbtext_spark.warehouse.manifest import FORMAT_VERSION

_SETTINGS = """# Settings

Made by `python -m docs.generate`. Give settings in a TOML file (`--config FILE`; see
[conf/settings.toml](../conf/settings.toml)), as a preset (`--config paper`), or one by one
(`--set topics.k=[10,20]`; `--set topics.k=` restores the default). A warehouse remembers them, and
a change reruns only the stages that depend on it. `--config` replaces all that is remembered but
`input`. The last column shows where the `paper` preset differs.
"""
_TABLES = f"""# Tables

Made by `python -m docs.generate`, for format version {FORMAT_VERSION}. Each is a Delta table at
`WAREHOUSE/NAME`. Each also has `made_by`, the id of the stage result that wrote the row.
"""
_API = """# Python API reference

Made by `python -m docs.generate`; the [notebook](api.ipynb) has examples. Import the names from
`cbtext_spark`. Bad input raises `UserError`.

| Type | Accepts |
|---|---|
| `Inputs` | One or a list of: a `str` or `Path`, or a Spark, pandas or Polars DataFrame |
| `Paths`, `Names` | One value or a list |
| `Day` | A `datetime.date`, or YYYY-MM-DD |
| `Result` | The dictionary that the command prints with `--json` |
| `Count` | An `int` of at least 1 |

These parameters mean the same in every method that does not describe them:

""" + "".join(f"- `{name}`: {text}\n" for name, text in SHARED_PARAMETERS.items())


def _format_value(preset: str, key: str) -> str:
    value = load_settings(preset).model_dump(mode="json")
    for part in key.split("."):
        value = value[part]
    if isinstance(value, list) and len(value) > 5:
        return f"{value[0]}, {value[1]}, ..., {value[-1]}"
    return "unset" if value is None else f"`{json.dumps(value)}`"


def render_settings() -> str:
    lines = [_SETTINGS]
    fields = list_setting_fields()
    for section, keys in groupby(fields, lambda key: key.partition(".")[0]):
        lines += [
            f"## {section}\n",
            "| Setting | Meaning | Default | `paper` |",
            "|---|---|---|---|",
        ]
        for key in keys:
            default = _format_value("default", key)
            paper = _format_value("paper", key)
            lines.append(
                f"| `{key}` | {fields[key].description} | {default} | {paper * (paper != default)} |"
            )
        lines.append("")
    return "\n".join(lines)


def render_tables() -> str:
    lines = [_TABLES]
    for table in TABLES.values():
        lines += [f"## {table.name}\n", f"{table.comment} Key: {', '.join(table.key)}.\n"]
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
        lines += [*(f"| {c.name} | `{c.type}` | {c.comment} |" for c in table.columns), ""]
    return "\n".join(lines)


def list_api_methods() -> dict[str, Callable]:
    """Return the public methods of `Project`, in order of definition."""
    names = (name for base in Project.__bases__ for name in vars(base) if name[0] != "_")
    return {name: getattr(Project, name) for name in names}


def _render_callable(name: str, function: Callable) -> list[str]:
    signature = inspect.signature(function, annotation_format=Format.STRING)
    parameters = [p for p in signature.parameters.values() if p.name != "self"]
    declaration = signature.replace(parameters=parameters).format(
        max_width=90, quote_annotation_strings=False
    )
    description = (inspect.getdoc(function) or "").partition("\n\nArgs:")[0]
    code = f"```python\n{name}{declaration}\n```\n"
    arguments = [f"- `{key}`: {text}" for key, text in parse_parameter_docs(function).items()]
    return [f"## {name}\n", code, f"{description}\n", *arguments, *[""] * bool(arguments)]


def render_api() -> str:
    callables = {"start_session": start_session, "score_text": score_text, "Project": Project}
    callables |= {f"Project.{name}": method for name, method in list_api_methods().items()}
    return "\n".join(
        [_API, *(line for item in callables.items() for line in _render_callable(*item))]
    )


def render_schemas() -> str:
    """Return each table's key and columns as JSON, with one line for each column."""
    entries = []
    for table in TABLES.values():
        columns = ",\n".join(f"   {json.dumps(c._asdict())}" for c in table.stored_columns)
        head = f'"comment": {json.dumps(table.comment)}, "key": {json.dumps(table.key)}'
        entries.append(f' "{table.name}": {{{head}, "columns": [\n{columns}]}}')
    tables = ",\n".join(entries)
    return f'{{"format_version": {FORMAT_VERSION}, "tables": {{\n{tables}\n}}}}\n'


PAGES = {
    "tables.json": render_schemas,
    "settings.md": render_settings,
    "tables.md": render_tables,
    "api.md": render_api,
}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page())
