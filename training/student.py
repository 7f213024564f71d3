"""The student: a small bidirectional GRU, trained on the teacher's probabilities and the labels."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from cbtext_spark.measures.compact.model import PADDING
from cbtext_spark.measures.compact.network import Network
from training import files, teacher, variants

MODEL_NAME = "sentence_model.npz"
_VOCABULARY_SIZE = 12_000
_SHORT_TOKENS = 22
_UNLABELLED_COUNT = 40_000


def initialize_embedding(student: Network, vectors: Tensor) -> None:
    """Start from the principal components of the word `vectors`."""
    centred = vectors[:_VOCABULARY_SIZE] - vectors[:_VOCABULARY_SIZE].mean(0)
    axes = torch.linalg.svd(centred, full_matrices=False).Vh[: student.embedding.embedding_dim]
    components = centred @ axes.T
    student.embedding.weight.data.copy_(0.3 * components / components.std())


def build_training_set(
    directory: Path, words: list[str], labelled: dict[str, Tensor]
) -> tuple[Tensor, Tensor]:
    """Return the tokens and targets of the labelled and unlabelled sentences, and their variants."""
    unlabelled = files.read_rows(directory / "unlabelled.parquet")["tokens"]
    is_short = (unlabelled != PADDING).sum(1) <= _SHORT_TOKENS  # quick to label
    short = unlabelled[is_short][torch.randperm(int(is_short.sum()))[:_UNLABELLED_COUNT]]
    written = labelled["tokens"][labelled["is_training"] & labelled["is_written"]]
    exchanged = variants.exchange_words(torch.cat([written.repeat(12, 1), short]), words)
    negated = variants.negate_sentences(torch.cat([written, exchanged[::5], short[::8]]), words)
    added = torch.cat([short, exchanged, variants.exchange_words(exchanged[::3], words), negated])
    added = added.unique(dim=0)
    targets = files.to_probabilities(files.predict_logits(teacher.load_teacher(directory), added))
    rows = teacher.select_training_rows(labelled, written_repeats=6)
    return torch.cat([labelled["tokens"][rows], added]), torch.cat(
        [labelled["targets"][rows], targets]
    )


def train_student(directory: Path, epochs: int = 10) -> None:
    torch.manual_seed(0)
    words = (directory / "vocabulary.txt").read_text().split("\n")
    labelled = files.read_rows(directory / "labelled.parquet")
    if not (path := directory / "training-set.pt").exists():
        torch.save(build_training_set(directory, words, labelled), path)
    tokens, targets = torch.load(path)
    student = Network(_VOCABULARY_SIZE, output_count=6).to(files.DEVICE)
    initialize_embedding(student, teacher.load_teacher(directory).compute_word_vectors())
    files.train_network(student, tokens, targets, epochs, 256, 5e-3)
    generated = files.read_rows(directory / "generated.parquet")  # these join the last epoch
    tokens = torch.cat([tokens, generated["tokens"]])
    files.train_network(student, tokens, torch.cat([targets, generated["targets"]]), 1, 256, 1.5e-3)
    print("student", len(tokens), files.score_validation(student, labelled), flush=True)
    np.savez_compressed(directory / MODEL_NAME, **student.export_arrays(words))
