"""The student: a small bidirectional GRU, trained on the teachers' probabilities and the labels."""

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
_LABEL_WEIGHT = 0.5  # against the teachers' probabilities, for a labelled sentence


class Student(torch.nn.Module):
    def __init__(self, state_size: int) -> None:
        super().__init__()
        self.embedding = torch.nn.Embedding(_VOCABULARY_SIZE, _EMBEDDING_SIZE)
        torch.nn.init.normal_(self.embedding.weight, std=0.1)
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
    rows = teacher.select_training_rows(labelled, written_repeats=8).repeat(3)
    originals = labelled["tokens"][rows]
    short = unlabelled[(unlabelled != files.PADDING).sum(1) <= 24]
    exchanged = variants.exchange_words(torch.cat([originals, originals, short, short]), words)
    parts = [originals, unlabelled, exchanged, variants.exchange_words(exchanged[::3], words)]
    parts.append(variants.negate_sentences(torch.cat([originals, short[::3]]), words))
    tokens = torch.cat(parts)
    targets = teacher.label_sentences(directory, tokens)
    targets[: len(rows)].lerp_(labelled["targets"][rows], _LABEL_WEIGHT)
    return tokens, targets


def train_student(directory: Path, state_size: int = 48, epochs: int = 12) -> None:
    torch.manual_seed(0)
    words = (directory / "vocabulary.txt").read_text().split("\n")
    labelled = files.read_rows(directory / "labelled.parquet")
    if not (path := directory / "training-set.pt").exists():
        torch.save(build_training_set(directory, words, labelled), path)
    tokens, targets = torch.load(path)
    student = Student(state_size).to(files.DEVICE)
    files.train_network(student, tokens, targets, epochs, 2048, 6e-3)
    probabilities = files.to_probabilities(files.predict_logits(student, labelled["tokens"]))
    print("student", len(tokens), files.score_validation(probabilities, labelled), flush=True)
    np.savez_compressed(directory / MODEL_NAME, **student.export_arrays(words))
