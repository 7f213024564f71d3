"""The Typer application. A command's options and their help come from its `Project` method."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Annotated, Any

import typer
from typer import Argument, Option

from cbtext_spark.api import Project, SummaryProject
from cbtext_spark.api.base import SHARED_PARAMETERS, parse_parameter_docs
from cbtext_spark.cli.results import Json, Result, ResultFiles, ResultOutput

app = typer.Typer(
    help="Topics, sentiment and a monthly index from central-bank speeches, in Delta tables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)

Limit = Annotated[int, Option("--limit", "-n", min=1, help="Rows to print.")]
Warehouse = Annotated[
    str,
    Option("--warehouse", "-w", envvar="CBTEXT_WAREHOUSE", help="The tables' directory or URI."),
]
_SETTINGS_OPTIONS = {
    "config": Annotated[str | None, Option(help="A TOML file, or a preset: default, paper.")],
    "engine": Annotated[
        str | None, Option(help="mllib or fanout: short for --set topics.engine=.")
    ],
    "assignments": Annotated[list[str] | None, Option("--set", help="key=TOML_VALUE; repeatable.")],
}
# The option's type for a parameter's annotation; any other is a string.
_OPTION_TYPES: dict[str, Any] = {"bool": bool, "int": int, "Count": int, "float": float}
_OPTION_TYPES |= dict.fromkeys(["Inputs", "Names", "Paths"], list[str])
# The options that are not named after their parameter.
_OPTION_NAMES = {
    **{name: [f"--{name[:-1]}"] for name in ("banks", "speakers", "kinds", "extras")},
    "from_file": ["--from"],
    "by_sentence": ["--sentences"],
    "limit": ["--limit", "-n"],
    "n": ["-n"],
}


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print("cbtext", version("cbtext-spark"))
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@dataclass(frozen=True)
class Call:
    """The method `name` of `project`, with the `arguments` from the command line."""

    project: SummaryProject
    warehouse: str
    name: str
    arguments: dict[str, Any]
    output: ResultOutput

    def run(self, **overrides: Any) -> Any:
        return getattr(self.project, self.name)(**self.arguments | overrides)


def register_command(
    panel: str | None = None,
    *,
    argument: str | None = None,
    hidden: Collection[str] = (),
    has_settings: bool = True,
    default_warehouse: str = "warehouse",
) -> Callable[[Callable[..., Result]], None]:
    """Return a decorator that makes a command of a function and the method of the same name.

    The function takes a `Call`, and any options that affect only the output. It prints for a reader,
    and returns the object for `--json`. The method's parameter `argument` is positional, and those in
    `hidden` get no option. `panel` is the heading in the help.
    """

    def decorate(function: Callable[..., Result]) -> None:
        method_options = _derive_options(getattr(Project, function.__name__), argument, hidden)
        _, *parameters = inspect.signature(function).parameters.values()
        parameters.append(_create_parameter("warehouse", Warehouse, default_warehouse))
        parameters.append(_create_parameter("as_json", Json, False))
        parameters.append(_create_parameter("result_files", ResultFiles, None))
        if has_settings:
            parameters += [_create_parameter(n, a, None) for n, a in _SETTINGS_OPTIONS.items()]

        def invoke_command(
            warehouse: str, as_json: bool, result_files: list[str] | None, **values: Any
        ) -> None:
            settings = {name: values.pop(name, None) for name in _SETTINGS_OPTIONS}
            arguments = {option.name: values.pop(option.name) for option in method_options}
            output = ResultOutput(as_json, result_files or [])
            with output.collect_result() as result:
                project = _open_project(warehouse, **settings)
                call = Call(project, warehouse, function.__name__, arguments, output)
                result |= function(call, **values)

        options = [p.replace(kind=p.KEYWORD_ONLY) for p in [*method_options, *parameters]]
        invoke_command.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
        invoke_command.__annotations__ = {option.name: option.annotation for option in options}
        name = function.__name__.replace("_", "-")
        app.command(name, help=function.__doc__, rich_help_panel=panel)(invoke_command)

    return decorate


def _derive_options(
    method: Callable[..., Any], argument: str | None, hidden: Collection[str]
) -> list[inspect.Parameter]:
    descriptions = SHARED_PARAMETERS | parse_parameter_docs(method)
    options = []
    for name, parameter in inspect.signature(
        method, annotation_format=Format.STRING
    ).parameters.items():
        if name == "self" or name in hidden:
            continue
        annotation = parameter.annotation.removesuffix(" | None")
        option_type = _OPTION_TYPES.get(annotation, str)
        default = parameter.default
        description = descriptions[name]
        if option_type == list[str] and name != argument:
            description += " Repeatable."
            default = [default] if isinstance(default, str) else default
        flags = _OPTION_NAMES.get(name, [f"--{name.replace('_', '-')}"])
        if default is True:
            flags = [f"--{name}/--no-{name}"]
        minimum = 1 if annotation == "Count" else None
        declaration = (
            Argument(help=description)
            if name == argument
            else Option(*flags, help=description, min=minimum)
        )
        options.append(_create_parameter(name, Annotated[option_type | None, declaration], default))
    return options


def _create_parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def _open_project(
    warehouse: str, config: str | None, engine: str | None, assignments: list[str] | None
) -> SummaryProject:
    from cbtext_spark.config.loading import parse_overrides

    settings = parse_overrides(assignments or []) | ({"topics.engine": engine} if engine else {})
    return SummaryProject(warehouse, config, settings)
