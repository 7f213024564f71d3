"""Fine-tuning of a Hugging Face encoder as a sentence classifier, with the library's trainer."""

import shutil
import time
from pathlib import Path
from typing import Any

import pandas as pd

from cbtext_spark.errors import UserError
from cbtext_spark.hashing import compute_digest
from cbtext_spark.measures.classify import evaluation
from cbtext_spark.measures.pretrained.conversion import convert_model, write_tar
from cbtext_spark.measures.pretrained.loading import CLASSIFIER, load_from_hub
from cbtext_spark.measures.pretrained.sources import ModelSource
from cbtext_spark.runner.progress import ProgressReporter
from cbtext_spark.spark.jars import get_cache_directory
from cbtext_spark.spark.session import count_local_cores

_VALIDATION_SHARE = 0.1
_MAX_TOKENS = 128
_TRAINING_OPTIONS: dict[str, Any] = {
    "num_train_epochs": 6,
    "learning_rate": 4e-5,
    "warmup_steps": 0.06,
    "weight_decay": 0.01,
    "per_device_train_batch_size": 16,
    "train_sampling_strategy": "group_by_length",  # little padding
    "seed": 0,
    "eval_strategy": "epoch",
    "save_strategy": "epoch",
    "save_total_limit": 1,  # and the best
    "load_best_model_at_end": True,
    "metric_for_best_model": "f1",
    "restore_callback_states_from_checkpoint": True,
    "disable_tqdm": True,
    "dataloader_pin_memory": False,
    "report_to": [],
}
_EPOCHS_WITHOUT_GAIN = 2


def fine_tune_classifier(
    rows: pd.DataFrame, source: ModelSource, progress: ProgressReporter
) -> Path:
    """Train on `rows`, which have `text`, `label` and `group`; return a tar of the ONNX files.

    A call with the same `rows` and `source` resumes from the last epoch, or the cached result.
    """
    content = rows[["text", "label"]].to_numpy().tolist()
    key = compute_digest(content, source.compute_weights_id(CLASSIFIER), _TRAINING_OPTIONS)
    checkpoints = get_cache_directory() / "fine-tuning" / key
    if not (archive := checkpoints.with_suffix(".tar")).exists():
        _train_network(rows, source, checkpoints, progress)
        progress.set_progress("converting to ONNX", 0.95)
        (network := checkpoints / "onnx").mkdir(exist_ok=True)
        convert_model(ModelSource(str(checkpoints / "best")), CLASSIFIER, network)
        write_tar(network, archive)
        shutil.rmtree(checkpoints)
    return archive


def _train_network(
    rows: pd.DataFrame, source: ModelSource, checkpoints: Path, progress: ProgressReporter
) -> None:
    """Write the best epoch's model to `best` in `checkpoints`."""
    is_validation = evaluation.sample_held_out(
        rows["label"], rows["group"].to_numpy(), _VALIDATION_SHARE
    )
    if not is_validation.any():
        raise UserError("There are too few sentences to keep a tenth of them for validation.")
    trainer = _create_trainer(rows[~is_validation], rows[is_validation], source, checkpoints)
    trainer.add_callback(_create_progress_callback(progress))
    # The trainer writes this file last, so a checkpoint without it is incomplete.
    states = sorted(checkpoints.glob("*/trainer_state.json"), key=lambda p: p.stat().st_mtime_ns)
    if states:
        progress.print_message(f"classify: resuming from {states[-1].parent.name}")
    trainer.train(resume_from_checkpoint=str(states[-1].parent) if states else None)
    trainer.save_model(checkpoints / "best")


def _create_trainer(
    training: pd.DataFrame, validation: pd.DataFrame, source: ModelSource, checkpoints: Path
) -> Any:
    labels = sorted(set(training["label"]))
    with load_from_hub(source) as options:
        import torch
        import transformers

        transformers.set_seed(_TRAINING_OPTIONS["seed"])
        tokenizer = transformers.AutoTokenizer.from_pretrained(source.name, **options)
        network = transformers.AutoModelForSequenceClassification.from_pretrained(
            source.name,
            id2label=dict(enumerate(labels)),
            label2id={label: index for index, label in enumerate(labels)},
            problem_type="single_label_classification",
            ignore_mismatched_sizes=True,
            dtype="float32",
            **options,
        )
    torch.set_num_threads(count_local_cores())
    _freeze_lower_layers(network)

    def encode_rows(rows: pd.DataFrame) -> list[dict[str, Any]]:
        return [
            {
                **tokenizer(text, truncation=True, max_length=_MAX_TOKENS),
                "label": labels.index(label),
            }
            for text, label in zip(rows["text"], rows["label"], strict=True)
        ]

    def compute_metrics(prediction: Any) -> dict[str, float]:
        actual = pd.Index(labels)[prediction.label_ids].to_numpy()
        return {
            "f1": evaluation.evaluate_predictions(actual, prediction.predictions, labels)[0]["f1"]
        }

    trainer = transformers.Trainer(
        network,
        transformers.TrainingArguments(str(checkpoints), **_TRAINING_OPTIONS),
        train_dataset=encode_rows(training),
        eval_dataset=encode_rows(validation),
        processing_class=tokenizer,
        compute_metrics=compute_metrics,
        callbacks=[transformers.EarlyStoppingCallback(_EPOCHS_WITHOUT_GAIN)],
    )
    trainer.remove_callback(transformers.PrinterCallback)
    return trainer


def _freeze_lower_layers(network: Any) -> None:
    """Freeze the embeddings and the lowest third of the layers, which shortens each step."""
    import torch

    stacks = (module for module in network.modules() if isinstance(module, torch.nn.ModuleList))
    layers = list(next(stacks, []))
    embeddings = getattr(network.base_model, "embeddings", network.get_input_embeddings())
    for module in (embeddings, *layers[: len(layers) // 3]):
        module.requires_grad_(False)


def _create_progress_callback(progress: ProgressReporter) -> Any:
    from transformers import TrainerCallback

    class ProgressCallback(TrainerCallback):
        def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            self._started = time.monotonic()
            self._first_step = state.global_step

        def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            step = state.global_step
            step_count = state.max_steps
            seconds_per_step = (time.monotonic() - self._started) / (step - self._first_step)
            seconds_left = seconds_per_step * (step_count - step)
            progress.set_progress("fine-tuning", 0.95 * step / step_count, seconds_left)

        def on_evaluate(self, args: Any, state: Any, control: Any, **values: Any) -> None:
            f1 = values["metrics"]["eval_f1"]
            progress.print_message(f"classify: epoch {state.epoch:.0f}, validation F1 {f1:.3f}")

    return ProgressCallback()
