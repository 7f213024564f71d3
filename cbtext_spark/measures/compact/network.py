"""The compact network in PyTorch, which only training needs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cbtext_spark.measures.compact.model import PADDING, UNKNOWN, encode_words

_EMBEDDING_SIZE = 128
_STATE_SIZE = 48
_HEAD_SIZE = 96
_WORD_DROPOUT = 0.02


class Network(torch.nn.Module):
    def __init__(self, word_count: int, output_count: int) -> None:
        super().__init__()
        self.embedding = torch.nn.Embedding(word_count, _EMBEDDING_SIZE)
        self.cells: Any = torch.nn.ModuleList(
            torch.nn.GRU(_EMBEDDING_SIZE, _STATE_SIZE, batch_first=True) for _ in range(2)
        )
        self.hidden = torch.nn.Linear(4 * _STATE_SIZE, _HEAD_SIZE)
        self.output = torch.nn.Linear(_HEAD_SIZE, output_count)

    def forward(self, tokens: Tensor) -> Tensor:
        mask = tokens != PADDING
        is_unknown = tokens >= self.embedding.num_embeddings
        if self.training:
            is_unknown |= torch.rand(tokens.shape, device=tokens.device) < _WORD_DROPOUT
        tokens = tokens.masked_fill(is_unknown, UNKNOWN)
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
        """Return the arrays that `cbtext_spark.measures.compact.model` reads."""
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
        halves = {name: array.detach().cpu().half().numpy() for name, array in arrays.items()}
        known_words = words[UNKNOWN + 1 : self.embedding.num_embeddings]
        return halves | {"vocabulary": encode_words(["", "", *known_words])}

    @torch.no_grad()
    def load_encoder(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Copy all but the output layer from `arrays`. A further word starts as the unknown one."""
        tensors = {name: torch.tensor(array).float() for name, array in arrays.items()}
        self.embedding.weight[:] = tensors["embedding"][UNKNOWN]
        self.embedding.weight[: len(tensors["embedding"])] = tensors["embedding"]
        for direction, cell in enumerate(self.cells):
            cell.weight_ih_l0[:] = tensors["input_weights"][direction].T
            cell.bias_ih_l0[:] = tensors["input_biases"][direction]
            cell.weight_hh_l0[:] = tensors["state_weights"][direction].T
            cell.bias_hh_l0[:] = tensors["state_biases"][direction]
        self.hidden.weight[:] = tensors["hidden_weights"].T
        self.hidden.bias[:] = tensors["hidden_biases"]
