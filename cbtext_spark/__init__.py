"""Topics, sentiment and a monthly index from central-bank speeches, on Spark and Delta."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from cbtext_spark.errors import UserError

if TYPE_CHECKING:
    from cbtext_spark.api import Project, score_text, start_session

if "pyspark" in sys.modules:  # as on Spark's workers, which pickle their results
    import_module("cbtext_spark.spark.pickling")

__all__ = ["Project", "UserError", "score_text", "start_session"]


def __getattr__(name: str) -> Any:
    """Import the API on first use, since the command line and Spark's workers do not need it."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("cbtext_spark.api"), name)
