"""Conversion of a Hugging Face model to ONNX, done once on the driver and cached."""

import json
import logging
import tarfile
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cbtext_spark.io.table_writers import write_atomically
from cbtext_spark.measures.pretrained.loading import ENCODER, load_model
from cbtext_spark.measures.pretrained.onnx_model import (
    FLOAT_MODEL_FILE,
    METADATA_FILE,
    QUANTIZED_MODEL_FILE,
    TOKENIZER_FILE,
)
from cbtext_spark.measures.pretrained.sources import ModelSource
from cbtext_spark.spark.jars import get_cache_directory


def ensure_cached(weights_id: str, write_model: Callable[[Path], object]) -> Path:
    """Return the cache's directory for `weights_id`, which `write_model` fills if it is missing."""
    directory = get_cache_directory() / "runtime-models" / weights_id
    if not directory.exists():
        directory.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=directory.parent) as temporary_directory:
            (temporary_path := Path(temporary_directory, "model")).mkdir()
            write_model(temporary_path)
            temporary_path.replace(directory)
    return directory


def write_tar(directory: Path, archive: Path) -> None:
    """Write the content of `directory` to `archive` atomically, with no "." entry: Spark refuses it."""

    def add_files(temporary_path: Path) -> None:
        with tarfile.open(temporary_path, "w") as file:
            for path in sorted(directory.iterdir()):
                file.add(path, path.name)

    write_atomically(archive, add_files)


def convert_model(source: ModelSource, head: str, directory: Path) -> None:
    with warnings.catch_warnings(action="ignore"):
        model = load_model(source, head)

        import torch

        class ExportedModule(torch.nn.Module):
            def __init__(self) -> None:
                super().__init__()
                self.network = model.network

            def forward(self, ids: Any, mask: Any) -> Any:
                return model.compute_output({"input_ids": ids, "attention_mask": mask})

        texts = ["Rates rose again today.", "Yes."]
        sample = model.tokenizer(texts, padding=True, return_tensors="pt")
        torch.onnx.export(
            ExportedModule().eval(),
            (sample["input_ids"], sample["attention_mask"]),
            directory / FLOAT_MODEL_FILE,
            input_names=["ids", "mask"],
            dynamic_axes=dict.fromkeys(["ids", "mask"], {0: "texts", 1: "tokens"}),
            dynamo=False,
        )
        if head != ENCODER:  # vectors have no margin by which to detect a quantization error
            _quantize_model(directory)
    model.tokenizer.backend_tokenizer.save(str(directory / TOKENIZER_FILE))
    metadata = model.metadata | {"padding": model.tokenizer.pad_token_id}
    (directory / METADATA_FILE).write_text(json.dumps(metadata))


def _quantize_model(directory: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    logging.disable(logging.WARNING)
    # 7-bit weights: 8-bit products overflow on a CPU without VNNI.
    paths = directory / FLOAT_MODEL_FILE, directory / QUANTIZED_MODEL_FILE
    quantize_dynamic(*paths, ["MatMul"], per_channel=True, reduce_range=True)
    logging.disable(logging.NOTSET)
