"""The `classify` command: trains or loads a classifier, saves it by name, and applies it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cbtext_spark.config.filters import DocumentFilter
from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.measures.classify import storage
from cbtext_spark.measures.classify.classifier import ALGORITHMS
from cbtext_spark.measures.classify.evaluation import resolve_polar_classes
from cbtext_spark.measures.classify.stage import ClassifyStage, create_local_loader
from cbtext_spark.measures.classify.tables import CLASSIFIER_CONFUSION, CLASSIFIER_SCORES
from cbtext_spark.measures.pretrained import distribution
from cbtext_spark.measures.pretrained.loading import CLASSIFIER
from cbtext_spark.measures.pretrained.sources import resolve_source
from cbtext_spark.measures.tables import normalize_model_name
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.execution import refresh_stage
from cbtext_spark.sentiment.lexicons import list_lexicon_names
from cbtext_spark.warehouse.manifest import SavedClassifier


def validate_options(
    train: object, model: object, algorithm: str, base_model: object, out: str | Path | None
) -> None:
    if bool(train) == bool(model):
        raise UserError("Give either --train FILE, or --model with a name, file or directory.")
    if base_model and (not train or algorithm != ALGORITHMS[0]):
        raise UserError("--base-model needs --train, and takes no --algorithm.")
    if out and (Path(out).suffix.lower() != ".zip" or not Path(out).absolute().parent.is_dir()):
        raise UserError("--out takes a .zip file in an existing directory.")
    if algorithm not in ALGORITHMS:
        raise UserError(
            f"There is no algorithm '{algorithm}'. {suggest_name(algorithm, ALGORITHMS)}"
        )


def choose_name(context: RunContext, name: str | None, source: str | Path) -> str:
    """Return `name`, or by default that of the file, directory or model `source`."""
    path = Path(source).expanduser()
    name = normalize_model_name(
        name or (path.stem if _is_file(context, source) else path.resolve().name)
    )
    if name in list_lexicon_names(context.settings.sentiment):
        raise UserError(
            f"'{name}' is the name of a lexicon. Give the classifier another with --name."
        )
    return name


def _is_file(context: RunContext, source: str | Path) -> bool:
    return source not in context.manifest.classifiers and Path(source).expanduser().is_file()


def adopt_classifier(
    context: RunContext, name: str, model: str, polar_names: tuple[str | None, str | None]
) -> SavedClassifier:
    """Return the saved, exported or pretrained `model`, which is to be saved under `name`."""
    if _is_file(context, model):
        with TemporaryDirectory(prefix="cbtext-") as directory:
            model_record, path = storage.read_exported_classifier(
                Path(model).expanduser(), Path(directory)
            )
            storage.store_weights(context.warehouse, model_record, path)
    else:
        model_record = _load_classifier(model, context.manifest.classifiers.get(model))
    previous = context.manifest.classifiers.get(name)
    if previous and previous.weights != model_record.weights:
        for table in filter(context.warehouse.has_table, (CLASSIFIER_SCORES, CLASSIFIER_CONFUSION)):
            context.warehouse.retain_rows(table, (), name)  # the replaced classifier's metrics
    if any(polar_names) or not model_record.polar_classes:
        model_record.polar_classes = resolve_polar_classes(model_record.labels, *polar_names)
    return model_record


def apply_classifier(
    context: RunContext,
    name: str,
    model_record: SavedClassifier,
    selection: DocumentFilter,
    out: str | Path | None,
) -> dict[str, Any]:
    """Save the classifier, export it to `out`, classify `selection`, and return the summary."""
    if out and model_record.source:
        raise UserError(
            f"--out exports a trained classifier. Elsewhere, use --model {model_record.source}."
        )
    if out:
        storage.export_classifier(context.warehouse, model_record, Path(out))
    context.manifest.classifiers[name] = model_record
    stage = ClassifyStage(name)
    refresh_stage(context, stage, selection)
    summary: dict[str, Any] = {"documents": context.count_processed_documents(stage)}
    if not model_record.polar_classes:
        summary["note"] = "For net scores, name two classes with --positive and --negative."
    return summary


def _load_classifier(model: str, previous: SavedClassifier | None) -> SavedClassifier:
    """Return the saved classifier `previous`, or the current version of a pretrained `model`."""
    if previous and not previous.source:
        return previous.model_copy()
    source = resolve_source(previous and previous.source or model)
    labels = distribution.read_labels(directory := distribution.prepare_model(source, CLASSIFIER))
    has_same_labels = previous and previous.labels == labels
    return SavedClassifier(
        weights=directory.name,
        labels=labels,
        source=source.name,
        revision=source.revision,
        polar_classes=previous.polar_classes if previous and has_same_labels else [],
    )


def load_named_classifier(context: RunContext, model: str | Path) -> tuple[SavedClassifier, Any]:
    """Return a saved or exported classifier, and its model in this process. Nothing is stored."""
    if model_record := context.manifest.classifiers.get(str(model)):
        return model_record, create_local_loader(context, model_record)()
    if not (path := Path(model).expanduser()).is_file():
        hint = suggest_name(str(model), context.manifest.classifiers)
        raise UserError(f"'{model}' is neither an exported classifier nor a saved one. {hint}")
    with TemporaryDirectory(prefix="cbtext-") as directory:
        model_record, weights_path = storage.read_exported_classifier(path, Path(directory))
        return model_record, storage.load_weights(model_record, lambda _: weights_path)
