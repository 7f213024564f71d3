"""The `cbtext` command."""

import gc
import logging
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Sequence
from contextlib import suppress
from errno import EACCES, EROFS
from importlib import import_module
from threading import Event

from cbtext_spark.cli.display import describe_failure
from cbtext_spark.cli.registry import app
from cbtext_spark.cli.results import ResultOutput, format_json
from cbtext_spark.errors import UserError, describe_access_error

_RESUME_HINT = (
    "Finished stages are kept: run the command again to resume. CBTEXT_TRACEBACK=1 shows more."
)

# Each module registers its commands, which the help lists in this order.
for _noun in ("corpus", "stages", "questions", "regressions", "measures", "tables", "setup"):
    import_module(f"cbtext_spark.cli.{_noun}")


def _stop_spark() -> None:
    if session := sys.modules.get("cbtext_spark.spark.session"):
        session.stop_jvm()


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Exit status: 0 done, 2 bad input, 75 busy, 130 interrupted, 1 otherwise."""
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):  # Spark runs one task per core
        os.environ.setdefault(variable, "1")
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    gc.set_threshold(50_000)  # imports create many objects and no garbage
    interrupted = Event()

    def handle_interrupt(*_: object) -> None:
        interrupted.set()
        logging.disable()  # Py4J would log the broken call
        _stop_spark()  # first, so that no clean-up waits on a running job
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle_interrupt)
    try:
        app(arguments, prog_name="cbtext")
    except (Exception, SystemExit) as error:  # Typer exits on success too
        if isinstance(error, SystemExit) and not error.code:
            raise
        status, message = (130, "Interrupted.") if interrupted.is_set() else _report_error(error)
        _emit_failure(ResultOutput.from_arguments(arguments), status, message)
        sys.exit(status)
    finally:
        _stop_spark()
        if "torch" not in sys.modules:  # whose extensions would report frozen objects as leaks
            gc.freeze()  # or the interpreter's exit would traverse every object


def _report_error(error: BaseException) -> tuple[int, str]:
    """Print `error` unless Typer has done so, and return its exit status and its message."""
    if isinstance(error, SystemExit):
        return 2, "The command line is invalid; standard error has the cause."
    if isinstance(error, OSError) and error.filename and error.errno in (EACCES, EROFS):
        error = UserError(describe_access_error(error))
    if isinstance(error, UserError):
        print(f"cbtext: {error}", file=sys.stderr)
        return error.exit_status, str(error)
    cause = describe_failure(error)
    if os.environ.get("CBTEXT_TRACEBACK"):
        traceback.print_exception(error)
    else:
        print(f"cbtext failed: {cause}", _RESUME_HINT, sep="\n", file=sys.stderr)
    return 1, cause


def _emit_failure(output: ResultOutput, status: int, message: str) -> None:
    if output.is_requested:
        text = format_json({"exit_status": status, "error": message})
        output.print_object(text)
        with suppress(Exception):  # the storage may be what failed
            output.write_files(text)
