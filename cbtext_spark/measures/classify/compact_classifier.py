"""A classifier that is the built-in sentence model, tuned to the user's classes."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy
from numpy.typing import NDArray

from cbtext_spark.extras import require_extra
from cbtext_spark.measures.compact import model
from cbtext_spark.measures.compact.tokens import tokenize_sentences

COMPACT = "compact"
_BATCH_SIZE = 32
_EPOCHS = 6
_MIN_STEPS = 150
_LEARNING_RATE = 3e-3


class CompactClassifier:
    def __init__(self, arrays: Mapping[str, NDArray]) -> None:
        """Raise `ValueError` unless `arrays` fit each other, since the kernel checks no index."""
        self.labels = model.decode_words(arrays["labels"])
        shapes = {name: array.shape for name, array in np.load(model.MODEL_PATH).items()}
        word_count = len(model.decode_words(arrays["vocabulary"]))
        shapes["embedding"] = (max(word_count, model.UNKNOWN + 1), shapes["embedding"][1])
        shapes["output_weights"] = (shapes["output_weights"][0], len(self.labels))
        shapes["output_biases"] = (len(self.labels),)
        for name in shapes.keys() - {"vocabulary"}:
            if arrays[name].shape != shapes[name] or not np.isfinite(arrays[name]).all():
                raise ValueError(f"its array {name} is not finite or not {shapes[name]}")
        self._model = model.SentenceModel(arrays)

    def predict_probabilities(self, sentences: pa.StringArray) -> NDArray:
        tokens = self._model.encode_tokens(tokenize_sentences(sentences))
        return scipy.special.softmax(self._model.compute_logits(tokens).astype(float), axis=1)


def train_compact_arrays(sentences: pa.StringArray, labels: NDArray) -> dict[str, NDArray]:
    """Return the arrays of a `CompactClassifier`. It also learns each new word that occurs twice."""
    require_extra("transformers", "training with --algorithm compact")
    import torch

    from cbtext_spark.measures.compact.network import Network

    start = dict(np.load(model.MODEL_PATH))
    words = model.decode_words(start["vocabulary"])
    encoded = tokenize_sentences(sentences)
    counts = np.bincount(encoded.rows.values, minlength=len(encoded.distinct))
    words += sorted(set(encoded.distinct.filter(counts > 1).to_pylist()) - set(words))
    ids = pc.index_in(encoded.distinct, pa.array(words)).fill_null(model.UNKNOWN).to_numpy()
    rows = np.split(ids[encoded.rows.values], encoded.rows.offsets[1:-1])
    sequences = [torch.tensor(row[: model.MAX_TOKENS].tolist() or [model.PADDING]) for row in rows]
    classes, indices = np.unique(labels, return_inverse=True)
    targets = torch.tensor(indices)
    class_weights = len(targets) / targets.bincount()

    torch.manual_seed(0)
    network = Network(len(words), len(classes))
    network.load_encoder(start)
    batches: list[torch.Tensor] = []
    while len(batches) < max(_MIN_STEPS, _EPOCHS * len(targets) / _BATCH_SIZE):
        batches += torch.randperm(len(targets)).split(_BATCH_SIZE)
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    for batch in batches:
        tokens = torch.nn.utils.rnn.pad_sequence([sequences[n] for n in batch], batch_first=True)
        torch.nn.functional.cross_entropy(network(tokens), targets[batch], class_weights).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return network.export_arrays(words) | {"labels": model.encode_words(classes.tolist())}
