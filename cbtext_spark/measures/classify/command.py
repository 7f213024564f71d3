"""The `classify` command: trains or loads a classifier, saves it by name, and applies it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cbtext_spark.config.filters import DocumentFilter
from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.measures.classify import storage
from cbtext_spark.measures.classify.classifier import ALGORITHMS
from cbtext_spark.measures.classify.evaluation import resolve_polar_classes
from cbtext_spark.measures.classify.labelled_sentences import read_sentences
from cbtext_spark.measures.classify.stage import ClassifyStage, create_local_loader
from cbtext_spark.measures.classify.tables import CLASSIFIER_CONFUSION, CLASSIFIER_SCORES
from cbtext_spark.measures.classify.training import train_and_save_classifier
from cbtext_spark.measures.pretrained import distribution
from cbtext_spark.measures.pretrained.loading import CLASSIFIER
from cbtext_spark.measures.pretrained.sources import resolve_source
from cbtext_spark.measures.tables import normalize_model_name
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.execution import refresh_stage
from cbtext_spark.sentiment.lexicons import list_lexicon_names
from cbtext_spark.warehouse.manifest import SavedClassifier


def run_classifier(
    context: RunContext,
    selection: DocumentFilter,
    *,
    train: str | Path | None,
    model: str | Path | None,
    name: str | None,
    algorithm: str,
    base_model: str | Path | None,
    out: str | Path | None,
    label_column: str | None,
    split_column: str | None,
    positive: str | None,
    negative: str | None,
) -> dict[str, Any]:
    """Classify the sentences of `selection`, and return the command's summary."""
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
    path = Path(train or str(model)).expanduser()
    is_export = not train and path.is_file() and model not in context.manifest.classifiers
    name = normalize_model_name(name or (path.stem if train or is_export else path.resolve().name))
    if name in list_lexicon_names(context.settings.sentiment):
        raise UserError(
            f"'{name}' is the name of a lexicon. Give the classifier another with --name."
        )
    metrics: dict[str, Any] = {}
    if train:
        rows = read_sentences(Path(train), label_column, split_column)
        with context.progress.track_stage("classify"):
            saved, metrics = train_and_save_classifier(
                context,
                name,
                rows,
                resolve_source(base_model) if base_model else algorithm,
                positive,
                negative,
            )
    elif is_export:
        with TemporaryDirectory(prefix="cbtext-") as directory:
            saved, weights_path = storage.read_exported_classifier(path, Path(directory))
            storage.store_weights(context.warehouse, saved, weights_path)
    else:
        saved = _load_classifier(str(model), context.manifest.classifiers.get(str(model)))
    previous = context.manifest.classifiers.get(name)
    if not train and previous and previous.weights != saved.weights:
        for table in filter(context.warehouse.has_table, (CLASSIFIER_SCORES, CLASSIFIER_CONFUSION)):
            context.warehouse.retain_rows(table, (), name)  # the replaced classifier's metrics
    if positive or negative or not saved.polar_classes:
        saved.polar_classes = resolve_polar_classes(saved.labels, positive, negative)
    if out and saved.source:
        raise UserError(
            f"--out exports a trained classifier. Elsewhere, use --model {saved.source}."
        )
    if out:
        storage.export_classifier(context.warehouse, saved, Path(out))
    context.manifest.classifiers[name] = saved
    refresh_stage(context, stage := ClassifyStage(name), selection)
    summary = {"model": name, **metrics, "documents": context.count_processed_documents(stage)}
    if not saved.polar_classes:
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
    if saved := context.manifest.classifiers.get(str(model)):
        return saved, create_local_loader(context, saved)()
    if not (path := Path(model).expanduser()).is_file():
        hint = suggest_name(str(model), context.manifest.classifiers)
        raise UserError(f"'{model}' is neither an exported classifier nor a saved one. {hint}")
    with TemporaryDirectory(prefix="cbtext-") as directory:
        saved, weights_path = storage.read_exported_classifier(path, Path(directory))
        return saved, storage.load_weights(saved, lambda _: weights_path)
