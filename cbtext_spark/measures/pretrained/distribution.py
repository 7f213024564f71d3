"""Distribution of a pretrained model to the executors."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from pyspark import SparkFiles

from cbtext_spark.errors import UserError
from cbtext_spark.measures.pretrained import conversion
from cbtext_spark.measures.pretrained.onnx_model import METADATA_FILE, load_onnx_model
from cbtext_spark.measures.pretrained.sources import ModelSource, require_runtime
from cbtext_spark.runner.context import RunContext
from cbtext_spark.spark.session import is_local
from cbtext_spark.warehouse.manifest import SavedClassifier, SavedEmbedding, SavedTagger

_DOCUMENTS_PER_CORE = 200  # between checkpoints: several minutes of inference


def compute_batch_size(context: RunContext) -> int:
    return _DOCUMENTS_PER_CORE * context.warehouse.spark.sparkContext.defaultParallelism


def prepare_model(source: ModelSource, head: str) -> Path:
    """Return the directory of the converted model, which is named by its weights' id."""
    require_runtime()
    convert = partial(conversion.convert_model, source, head)
    return conversion.ensure_cached(source.compute_weights_id(head), convert)


def get_saved_source(
    model_record: SavedClassifier | SavedEmbedding | SavedTagger, head: str
) -> ModelSource:
    """Return the source of `model_record`, or raise `UserError` if it now has other weights.

    A format 1 warehouse recorded no id for an encoder, so there is none to compare.
    """
    source = ModelSource(str(model_record.source), model_record.revision)
    if model_record.weights not in (None, source.compute_weights_id(head)):
        raise UserError(f"{source.name} has changed. Run the command that applied it again.")
    return source


def read_labels(directory: Path) -> list[str]:
    return json.loads((directory / METADATA_FILE).read_text())["labels"]


def distribute_model(
    context: RunContext, directory: Path, load_model: Callable[[Path], Any] = load_onnx_model
) -> Callable[[], Any]:
    """Return a function that loads the model in the driver's `directory` on an executor."""
    if is_local(spark := context.warehouse.spark):
        return partial(load_model, directory)
    archive = directory.with_suffix(".tar")
    if not archive.exists():
        conversion.write_tar(directory, archive)
    spark.sparkContext.addArchive(archive.as_uri())
    return lambda: load_model(Path(SparkFiles.get(archive.name)))
