"""The `cbtext` command."""

import gc
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from threading import Event

from cbtext_spark.cli.registry import app
from cbtext_spark.errors import UserError

# Each module registers its commands, which the help lists in this order.
for _noun in ("corpus", "stages", "questions", "regressions", "measures", "tables", "setup"):
    import_module(f"cbtext_spark.cli.{_noun}")


def _stop_spark() -> None:
    if session := sys.modules.get("cbtext_spark.spark.session"):
        session.stop_jvm()


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Exit status: 0 done, 2 bad input, 130 interrupted, 1 any other failure."""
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
    except UserError as error:
        print(f"cbtext: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        if interrupted.is_set():
            sys.exit(130)
        if os.environ.get("CBTEXT_TRACEBACK"):
            raise
        from cbtext_spark.cli.display import format_failure

        print(format_failure(error), file=sys.stderr)
        sys.exit(1)
    finally:
        _stop_spark()
