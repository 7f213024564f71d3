"""Trained classifiers as files: their weights in a warehouse, and their export and import."""

import hashlib
import tarfile
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

import numpy as np
import pyarrow as pa

from cbtext_spark.errors import UserError
from cbtext_spark.extras import require_extra
from cbtext_spark.io import limits
from cbtext_spark.io.table_writers import write_atomically
from cbtext_spark.measures.classify.classifier import Classifier
from cbtext_spark.measures.classify.compact_classifier import CompactClassifier
from cbtext_spark.measures.pretrained.conversion import ensure_cached
from cbtext_spark.measures.pretrained.onnx_model import load_onnx_model
from cbtext_spark.warehouse.manifest import SavedClassifier
from cbtext_spark.warehouse.warehouse import Warehouse

_DESCRIPTION_MEMBER = "classifier.json"
_WEIGHTS_MEMBER = "weights"


def get_weights_uri(warehouse: Warehouse, model_record: SavedClassifier) -> str:
    suffix = "tar" if model_record.is_fine_tuned else "npz"
    return f"{warehouse.root}/_classifiers/{model_record.weights}.{suffix}"


def hash_weights(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def store_weights(warehouse: Warehouse, model_record: SavedClassifier, path: Path) -> None:
    """Copy `path` into `warehouse`, unless a committed classifier has, and may be reading, it."""
    uri = get_weights_uri(warehouse, model_record)
    others = warehouse.manifest.classifiers.values()
    if not (
        any(c.weights == model_record.weights for c in others) and warehouse.filesystem.exists(uri)
    ):
        warehouse.filesystem.upload(path, uri)


def download_weights(warehouse: Warehouse, model_record: SavedClassifier, directory: Path) -> Path:
    return warehouse.filesystem.download(get_weights_uri(warehouse, model_record), directory)


def extract_network(model_record: SavedClassifier, get_weights: Callable[[Path], Path]) -> Path:
    """Return the cached ONNX directory of a fine-tuned classifier.

    `get_weights` returns its weights file, which it may write to the directory that it is given.
    """
    require_extra("onnx", "a fine-tuned classifier")

    def extract_weights(directory: Path) -> None:
        with (
            TemporaryDirectory(dir=directory) as temporary_directory,
            tarfile.open(get_weights(Path(temporary_directory)), "r:") as archive,
        ):
            archive.extractall(directory, filter="data")

    return ensure_cached(model_record.weights, extract_weights)


def load_weights(model_record: SavedClassifier, get_weights: Callable[[Path], Path]) -> Any:
    """Return a trained classifier of any kind, in this process."""
    if model_record.is_fine_tuned:
        return load_onnx_model(extract_network(model_record, get_weights))
    with TemporaryDirectory(prefix="cbtext-") as directory:
        path = get_weights(Path(directory))
        with np.load(path) as arrays:
            if "embedding" in arrays:
                return CompactClassifier(dict(arrays))
        return Classifier.from_bytes(path.read_bytes())


def export_classifier(warehouse: Warehouse, model_record: SavedClassifier, path: Path) -> None:
    def write_archive(temporary_path: Path) -> None:
        with (
            TemporaryDirectory(prefix="cbtext-") as directory,
            ZipFile(temporary_path, "w") as file,
        ):
            file.writestr(_DESCRIPTION_MEMBER, model_record.model_dump_json())
            file.write(download_weights(warehouse, model_record, Path(directory)), _WEIGHTS_MEMBER)

    write_atomically(path, write_archive)


def read_exported_classifier(path: Path, directory: Path) -> tuple[SavedClassifier, Path]:
    """Return the classifier in the export `path`, and its weights file, written to `directory`."""
    allowed_bytes = limits.compute_expansion_limit(path.stat().st_size)
    try:
        with ZipFile(path) as archive:
            limits.check_zip(archive, allowed_bytes)
            model_record = SavedClassifier.model_validate_json(archive.read(_DESCRIPTION_MEMBER))
            weights_path = Path(archive.extract(_WEIGHTS_MEMBER, directory))
        _validate_weights(model_record, weights_path, allowed_bytes)
    except Exception as error:  # each parser, from zipfile to ONNX Runtime, has its own types
        is_missing_extra = type(error) is UserError
        if is_missing_extra or (isinstance(error, OSError) and error.errno):
            raise
        raise UserError(
            f"{path} is not a whole exported classifier: {str(error)[:200]}. In the warehouse that "
            "has the classifier, write one with: cbtext classify --model NAME --out FILE.zip"
        ) from None
    return model_record, weights_path


def _validate_weights(model_record: SavedClassifier, path: Path, allowed_bytes: int) -> None:
    """Raise unless `path` unpacks to at most `allowed_bytes`, and to the model that `model_record` names."""
    if model_record.source or model_record.weights != hash_weights(path):
        raise ValueError("its weights do not match their description")
    if model_record.is_fine_tuned:
        with tarfile.open(path, "r:") as archive:
            if sum(member.size for member in archive) > allowed_bytes:
                raise limits.build_expansion_error()
    else:
        with ZipFile(path) as arrays:
            limits.check_zip(arrays, allowed_bytes)
    model = load_weights(model_record, lambda _: path)
    probabilities = model.predict_probabilities(pa.array(["Rates rose."]))
    has_polar_pair = (
        len(set(model_record.polar_classes) & set(model_record.labels))
        == len(model_record.polar_classes)
        == 2
    )
    if model.labels != model_record.labels or probabilities.shape != (1, len(model_record.labels)):
        raise ValueError("its classes differ from those of its weights")
    if model_record.polar_classes and not has_polar_pair:
        raise ValueError("its positive and negative class are not two of its classes")
