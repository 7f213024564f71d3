"""The JSON object of `--json` and `--result-file`."""

import io
import json
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from cbtext_spark.api.base import Result

Json = Annotated[bool, Option("--json", help="Print only the result, as one JSON object.")]
ResultFiles = Annotated[
    list[str] | None, Option("--result-file", help="Write that object to this path or URI.")
]


@dataclass(frozen=True)
class ResultOutput:
    """Where the object goes: to standard output if `as_json`, and to each of `uris`."""

    as_json: bool
    uris: Sequence[str]

    @classmethod
    def from_arguments(cls, arguments: Sequence[str] | None) -> ResultOutput:
        """Read the two options alone, so that an otherwise invalid command line gets its object."""
        parser = ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument("--json", action="store_true")
        parser.add_argument("--result-file", action="append", nargs="?", default=[])
        options, _ = parser.parse_known_args(arguments)
        return cls(options.json, list(filter(None, options.result_file)))

    @property
    def is_requested(self) -> bool:
        return self.as_json or bool(self.uris)

    @contextmanager
    def collect_result(self) -> Iterator[Result]:
        """Yield a dictionary to fill, and emit it. With `as_json`, other output is discarded."""
        result: Result = {}
        with redirect_stdout(io.StringIO()) if self.as_json else nullcontext():
            yield result
        if self.is_requested:
            text = format_json({"exit_status": 0} | result)
            self.write_files(text)  # first, since a failure prints an object of its own
            self.print_object(text)

    def print_object(self, text: str) -> None:
        if self.as_json:
            print(text, flush=True)

    def write_files(self, text: str) -> None:
        for uri in self.uris:
            from cbtext_spark.spark.hadoop import write_file

            write_file(uri, f"{text}\n".encode())


def format_json(result: Result) -> str:
    """Return `result` as strict JSON, in which NaN is null and a DataFrame is a list of rows."""
    from pydantic_core import to_json

    options: Result = {"inf_nan_mode": "null", "bytes_mode": "base64", "ensure_ascii": True}
    return to_json(result, indent=1, fallback=_to_json_value, **options).decode()


def _to_json_value(value: Any) -> Any:
    if hasattr(value, "to_json"):
        return json.loads(value.to_json(orient="records", date_format="iso", double_precision=15))
    return value.tolist() if hasattr(value, "tolist") else str(value)
