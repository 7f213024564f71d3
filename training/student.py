"""The student: a small bidirectional GRU, trained on the teacher's probabilities and the labels."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from training import files, teacher, variants

MODEL_NAME = "sentence_model.npz"
_VOCABULARY_SIZE = 12_000
_EMBEDDING_SIZE = 128
_HEAD_SIZE = 96
_WORD_DROPOUT = 0.02
_SHORT_TOKENS = 22
_UNLABELLED_COUNT = 40_000


class Student(torch.nn.Module):
    def __init__(self, state_size: int) -> None:
        super().__init__()
        self.embedding = torch.nn.Embedding(_VOCABULARY_SIZE, _EMBEDDING_SIZE)
        self.cells = torch.nn.ModuleList(
            torch.nn.GRU(_EMBEDDING_SIZE, state_size, batch_first=True) for _ in range(2)
        )
        self.hidden = torch.nn.Linear(4 * state_size, _HEAD_SIZE)
        self.output = torch.nn.Linear(_HEAD_SIZE, 6)

    def forward(self, tokens: Tensor) -> Tensor:
        mask = tokens != files.PADDING
        is_unknown = tokens >= _VOCABULARY_SIZE
        if self.training:
            is_unknown |= torch.rand(tokens.shape, device=tokens.device) < _WORD_DROPOUT
        tokens = tokens.masked_fill(is_unknown, files.UNKNOWN)
        lengths = mask.sum(1, keepdim=True).clamp(min=1)
        reversed_order = (lengths - 1 - torch.arange(mask.shape[1], device=mask.device)).clamp(
            min=0
        )
        features = []
        for cell, sequence in zip(
            self.cells, (tokens, tokens.gather(1, reversed_order)), strict=True
        ):
            vectors = torch.nn.functional.dropout(self.embedding(sequence), 0.1, self.training)
            states = cell(vectors)[0]
            features.append((states * mask[..., None]).sum(1) / lengths)
            features.append(states.masked_fill(~mask[..., None], -1).amax(1))
        return self.output(self.hidden(torch.cat(features, 1)).relu())

    def initialize_embedding(self, vectors: Tensor) -> None:
        """Start from the principal components of the word `vectors`."""
        centred = vectors[:_VOCABULARY_SIZE] - vectors[:_VOCABULARY_SIZE].mean(0)
        components = centred @ torch.linalg.svd(centred, full_matrices=False).Vh[:_EMBEDDING_SIZE].T
        self.embedding.weight.data.copy_(0.3 * components / components.std())

    def export_arrays(self, words: list[str]) -> dict[str, np.ndarray]:
        """Return the arrays that `cbtext_spark.sentences.model` reads."""
        arrays = {
            "embedding": self.embedding.weight,
            "input_weights": torch.stack([cell.weight_ih_l0.T for cell in self.cells]),
            "input_biases": torch.stack([cell.bias_ih_l0 for cell in self.cells]),
            "state_weights": torch.stack([cell.weight_hh_l0.T for cell in self.cells]),
            "state_biases": torch.stack([cell.bias_hh_l0 for cell in self.cells]),
            "hidden_weights": self.hidden.weight.T,
            "hidden_biases": self.hidden.bias,
            "output_weights": self.output.weight.T,
            "output_biases": self.output.bias,
        }
        vocabulary = "\n".join(["", "", *words[2:_VOCABULARY_SIZE]]).encode()
        halves = {name: array.detach().cpu().half().numpy() for name, array in arrays.items()}
        return halves | {"vocabulary": np.frombuffer(vocabulary, np.uint8)}


def build_training_set(
    directory: Path, words: list[str], labelled: dict[str, Tensor]
) -> tuple[Tensor, Tensor]:
    """Return the tokens and targets of the labelled and unlabelled sentences, and their variants."""
    unlabelled = files.read_rows(directory / "unlabelled.parquet")["tokens"]
    is_short = (unlabelled != files.PADDING).sum(1) <= _SHORT_TOKENS  # quick to label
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


def train_student(directory: Path, state_size: int = 48, epochs: int = 10) -> None:
    torch.manual_seed(0)
    words = (directory / "vocabulary.txt").read_text().split("\n")
    labelled = files.read_rows(directory / "labelled.parquet")
    if not (path := directory / "training-set.pt").exists():
        torch.save(build_training_set(directory, words, labelled), path)
    tokens, targets = torch.load(path)
    student = Student(state_size).to(files.DEVICE)
    student.initialize_embedding(teacher.load_teacher(directory).compute_word_vectors())
    files.train_network(student, tokens, targets, epochs, 256, 5e-3)
    generated = files.read_rows(directory / "generated.parquet")  # these join the last epoch
    tokens = torch.cat([tokens, generated["tokens"]])
    files.train_network(student, tokens, torch.cat([targets, generated["targets"]]), 1, 256, 1.5e-3)
    print("student", len(tokens), files.score_validation(student, labelled), flush=True)
    np.savez_compressed(directory / MODEL_NAME, **student.export_arrays(words))
