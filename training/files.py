"""The files that the steps of training exchange, and the loop that both networks share."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from torch import Tensor
from torch.nn import functional

from cbtext_spark.measures.compact.model import MAX_TOKENS, PADDING

CLASSES = ("hawkish", "dovish", "neutral", "irrelevant")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def write_rows(path: Path, columns: dict[str, Any]) -> None:
    pq.write_table(pa.table(columns), path, compression="zstd", compression_level=12)


def read_rows(path: Path) -> dict[str, Tensor]:
    """Return `tokens`, padded to `MAX_TOKENS`, and any labels as `targets` with their flags."""
    table = pq.read_table(path)
    lists = table["tokens"].combine_chunks()
    positions = np.arange(MAX_TOKENS)
    offsets = lists.offsets.to_numpy()
    values = lists.values.to_numpy()[np.minimum(offsets[:-1, None] + positions, offsets[-1] - 1)]
    columns = {"tokens": np.where(positions < np.diff(offsets)[:, None], values, PADDING)}
    if "stance" in table.column_names:
        rows = table.drop_columns("tokens").to_pandas()
        classes = np.eye(len(CLASSES))[rows["stance"]]
        columns["targets"] = np.c_[classes, rows["forward_looking"], rows["uncertain"]].astype("f4")
        columns["is_training"] = (rows["split"] == "train").to_numpy()
        columns["is_written"] = rows["is_written"].to_numpy()
    return {name: torch.tensor(array, device=DEVICE) for name, array in columns.items()}


def to_probabilities(logits: Tensor) -> Tensor:
    """Return the four classes' probabilities, and those of forward-looking and uncertain."""
    return torch.cat([logits[:, :4].float().softmax(1), logits[:, 4:].float().sigmoid()], 1)


def compute_loss(logits: Tensor, targets: Tensor) -> Tensor:
    flags = functional.binary_cross_entropy_with_logits(logits[:, 4:].float(), targets[:, 4:])
    return functional.cross_entropy(logits[:, :4].float(), targets[:, :4]) + flags


def list_batches(tokens: Tensor, batch_size: int) -> Iterator[tuple[Tensor, int]]:
    """Yield, in random order, the indices of rows of like length, with their greatest length."""
    lengths = (tokens != PADDING).sum(1)
    order = (lengths + 6 * torch.rand(len(lengths), device=DEVICE)).argsort()
    batches = order.split(batch_size)
    widths = torch.stack([lengths[batch].max() for batch in batches]).clamp(min=1).tolist()
    for index in torch.randperm(len(batches)).tolist():
        yield batches[index], widths[index]


def train_network(
    network: torch.nn.Module,
    tokens: Tensor,
    targets: Tensor,
    epochs: int,
    batch_size: int,
    learning_rate: float,
) -> None:
    optimizer = torch.optim.AdamW(
        network.parameters(), learning_rate, weight_decay=0.02, fused=True
    )
    step_count = epochs * -(-len(tokens) // batch_size)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.06 * step_count), 1 - step / step_count)
    )
    network.train()
    for _ in range(epochs):
        for batch, width in list_batches(tokens, batch_size):
            compute_loss(network(tokens[batch, :width]), targets[batch]).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    network.eval()


@torch.no_grad()
def predict_logits(network: Callable[[Tensor], Tensor], tokens: Tensor) -> Tensor:
    logits = torch.empty(len(tokens), 6, device=DEVICE)
    for batch, width in list_batches(tokens, 128):
        logits[batch] = network(tokens[batch, :width]).float()
    return logits


def score_validation(network: torch.nn.Module, labelled: dict[str, Tensor]) -> list[float]:
    """Return the share of right signs among the labelled and the written validation rows."""

    def to_classes(values: Tensor) -> Tensor:
        return torch.stack([values[:, 0], values[:, 1], values[:, 2] + values[:, 3]]).argmax(0)

    rows = {name: values[~labelled["is_training"]] for name, values in labelled.items()}
    probabilities = to_probabilities(predict_logits(network, rows["tokens"]))
    is_right = (to_classes(probabilities) == to_classes(rows["targets"])).float()
    return [round(is_right[rows["is_written"] == flag].mean().item(), 4) for flag in (False, True)]
