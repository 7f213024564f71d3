"""The built-in model of stance, forward-looking and uncertain: a small bidirectional GRU.

docs/stance-model.md is its card, and `python -m training` makes it.
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cbtext_spark.measures.compact.tokens import tokenize_sentences
from cbtext_spark.text.chunks import DictionaryEncoded
from cbtext_spark.text.ragged import Ragged

MODEL_PATH = Path(__file__).with_name("sentence_model.npz")
PADDING = 0
UNKNOWN = 1
MAX_TOKENS = 96  # as in training; the rest of a longer sentence is not read
_BLOCK_SENTENCES = 20_000
_SIGNS = np.array([1, -1, 0], np.int32)
_MAX_WORDS = 3
_THREAD_COUNT = 4  # the kernel releases the interpreter lock
_MIN_EFFECT_RATIO = 0.4  # of the strongest word's effect
_FUNCTION_WORDS = "the a an of in and to that this is are was were be been has have had , ; : ? % 0"


def encode_words(words: list[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def decode_words(array: NDArray[np.uint8]) -> list[str]:
    return array.tobytes().decode().split("\n")


class Prediction(NamedTuple):
    probabilities: NDArray[np.floating]  # of hawkish, dovish and neither
    forward_looking: NDArray[np.bool_]
    uncertain: NDArray[np.bool_]

    @property
    def stance(self) -> NDArray[np.int32]:
        return _SIGNS[self.probabilities.argmax(axis=1)]


class SentenceModel:
    def __init__(self, stored: Mapping[str, NDArray]) -> None:
        self._vocabulary = pa.array(decode_words(stored["vocabulary"]))
        self._arrays = {name: np.ascontiguousarray(stored[name], np.float32) for name in stored}
        arrays = self._arrays
        self._inputs = (
            arrays["embedding"] @ arrays["input_weights"] + arrays["input_biases"][:, None]
        )

    def predict(self, sentences: DictionaryEncoded) -> Prediction:
        """Return the prediction for each of `sentences`, which are rows of tokens."""
        logits = self.compute_logits(self.encode_tokens(sentences))
        classes = np.exp(logits[:, :4] - logits[:, :4].max(axis=1, keepdims=True))
        classes[:, 2] += classes[:, 3]  # neutral and irrelevant
        probabilities = classes[:, :3] / classes[:, :3].sum(axis=1, keepdims=True)
        return Prediction(probabilities, logits[:, 4] > 0, logits[:, 5] > 0)

    def encode_tokens(self, sentences: DictionaryEncoded) -> Ragged:
        ids = pc.index_in(sentences.distinct, self._vocabulary).fill_null(UNKNOWN).to_numpy()
        return Ragged(ids[sentences.rows.values], sentences.rows.offsets)

    def compute_logits(self, sentences: Ragged) -> NDArray[np.float32]:
        """Return the logits; in the built-in model, of hawkish, dovish, neutral, irrelevant,
        forward-looking and uncertain.
        """
        from cbtext_spark.measures.compact.recurrence import pool_states

        arrays = self._arrays
        lengths = np.minimum(sentences.lengths, MAX_TOKENS).astype(np.int64)
        order = np.argsort(-lengths.astype(np.int8), kind="stable")
        logits = np.empty((len(order), len(arrays["output_biases"])), np.float32)
        for block in np.array_split(order, len(order) // _BLOCK_SENTENCES + 1):
            firsts = sentences.offsets[block].astype(np.int64)
            features = [
                pool_states(
                    sentences.values,
                    starts,
                    lengths[block],
                    step,
                    self._inputs[direction],
                    arrays["state_weights"][direction],
                    arrays["state_biases"][direction],
                )
                for direction, (starts, step) in enumerate(
                    [(firsts, 1), (firsts + lengths[block] - 1, -1)]
                )
            ]
            hidden = np.hstack(features) @ arrays["hidden_weights"] + arrays["hidden_biases"]
            logits[block] = hidden.clip(0) @ arrays["output_weights"] + arrays["output_biases"]
        return logits

    def list_reasons(self, sentences: list[str], signs: NDArray) -> list[str | None]:
        """Return the words without which each of `sentences` would have least of its sign.

        Each word is left out in turn. A sentence whose sign is 0 gets None.
        """
        reasons: list[str | None] = [None] * len(sentences)
        signed = np.flatnonzero(signs)
        blocks = np.array_split(signed, len(signed) // 1000 + 1) if len(signed) else []

        def rank_block(block: NDArray) -> list[list[str]]:
            return self._rank_words(tokenize_sentences([sentences[n] for n in block]), signs[block])

        with ThreadPoolExecutor(_THREAD_COUNT) as executor:
            ranked = chain.from_iterable(executor.map(rank_block, blocks))
            for index, words in zip(signed, ranked, strict=True):
                mark = "(+)" if signs[index] > 0 else "(-)"
                reasons[index] = "; ".join(f"{word} {mark}" for word in words) or None
        return reasons

    def _rank_words(self, tokens: DictionaryEncoded, signs: NDArray) -> list[list[str]]:
        rows = self.encode_tokens(tokens)
        sentences = rows.get_row_indices()
        positions = np.arange(len(sentences)) - rows.offsets[sentences]
        words = tokens.distinct.take(tokens.rows.values)
        is_function_word = pc.is_in(words, pa.array(_FUNCTION_WORDS.split())).to_numpy(False)
        candidates = np.flatnonzero(~is_function_word & (positions < MAX_TOKENS))
        owners = sentences[candidates]
        copies = Ragged.from_slices(
            rows.values, rows.offsets[owners], rows.lengths.clip(max=MAX_TOKENS)[owners]
        )
        is_kept = np.ones(len(copies.values), bool)
        is_kept[copies.offsets[:-1] + positions[candidates]] = False
        effects = self._compute_margins(rows, signs)[owners]
        effects -= self._compute_margins(copies.filter_values(is_kept), signs[owners])
        ranked = []
        bounds = np.searchsorted(owners, np.arange(len(signs) + 1))
        for start, end in zip(bounds[:-1], bounds[1:], strict=True):
            strongest = start + np.argsort(-effects[start:end])[:_MAX_WORDS]
            threshold = _MIN_EFFECT_RATIO * effects[strongest].max(initial=0)
            selected = np.sort(strongest[effects[strongest] > threshold])
            ranked.append(words.take(candidates[selected]).to_pylist())
        return ranked

    def _compute_margins(self, sentences: Ragged, signs: NDArray) -> NDArray[np.float32]:
        """Return the log odds of each sentence's class in `signs`."""
        logits = self.compute_logits(sentences)
        selected = np.where(signs > 0, logits[:, 0], logits[:, 1])
        opposite = np.where(signs > 0, logits[:, 1], logits[:, 0])
        return selected - np.logaddexp.reduce([opposite, logits[:, 2], logits[:, 3]])


@cache
def load_sentence_model() -> SentenceModel:
    return SentenceModel(dict(np.load(MODEL_PATH)))
