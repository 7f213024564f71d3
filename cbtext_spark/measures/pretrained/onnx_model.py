"""Inference with a converted transformer, on one core, in batches of similar length."""

import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import scipy
from numpy.typing import NDArray

FLOAT_MODEL_FILE = "float.onnx"
QUANTIZED_MODEL_FILE = "quantized.onnx"
TOKENIZER_FILE = "tokenizer.json"
METADATA_FILE = "metadata.json"
_TOKENS_PER_BATCH = 512
# Quantization shifts a logit by a few tenths; a smaller margin is recomputed in float32.
_MIN_LOGIT_MARGIN = 2.0


class OnnxModel:
    def __init__(self, directory: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self._metadata = json.loads((directory / METADATA_FILE).read_text())
        self.labels: list[str] = self._metadata["labels"]
        self._tokenizer = Tokenizer.from_file(str(directory / TOKENIZER_FILE))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # Without the post-processor, which would trim the offsets a second time.
        config = json.loads(self._tokenizer.to_str()) | {"post_processor": None}
        self._plain_tokenizer = Tokenizer.from_str(json.dumps(config))
        self._max_text_tokens = self._metadata[
            "max_tokens"
        ] - self._tokenizer.num_special_tokens_to_add(False)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._float_session, self._quantized_session = (  # an encoder has only the first
            (directory / name).exists() and onnxruntime.InferenceSession(directory / name, options)
            for name in (FLOAT_MODEL_FILE, QUANTIZED_MODEL_FILE)
        )

    def _encode_windows(self, texts: list[str]) -> tuple[list[Any], NDArray[np.int64]]:
        """Return encodings that fit the model and cover every token, and the text index of each."""
        windows = []
        text_indices = []
        for text_index, text in enumerate(texts):
            encoding = self._plain_tokenizer.encode(text)
            encoding.truncate(self._max_text_tokens)
            encoding = self._tokenizer.post_process(encoding)
            text_windows = [encoding, *encoding.overflowing]
            windows += text_windows
            text_indices += [text_index] * len(text_windows)
        return windows, np.array(text_indices, np.int64)

    def _run_session(self, session: Any, windows: list[Any]) -> Iterator[tuple[int, NDArray]]:
        """Yield each window's index and output, without padding."""
        pending = sorted(range(len(windows)), key=lambda n: len(windows[n]))
        while pending:
            width = len(windows[pending[-1]])
            batch = pending[-max(_TOKENS_PER_BATCH // width, 1) :]
            del pending[-len(batch) :]
            mask = np.arange(width) < np.array([[len(windows[n])] for n in batch])
            ids = np.full(mask.shape, self._metadata["padding"], np.int64)
            ids[mask] = np.concatenate([windows[n].ids for n in batch])
            outputs = session.run(None, {"ids": ids, "mask": mask.astype(np.int64)})[0]
            for n, output in zip(batch, outputs, strict=True):
                yield n, output[: len(windows[n])] if output.ndim > 1 else output

    def _compute_logits(self, windows: list[Any], selections: list[Any]) -> list[NDArray]:
        """Return the rows of each window's logits that its entry of `selections` indexes."""
        logits = {
            n: rows[selections[n]]
            for n, rows in self._run_session(self._quantized_session, windows)
        }
        uncertain = [
            n
            for n, rows in logits.items()
            if (np.diff(np.sort(rows)[..., -2:]) < _MIN_LOGIT_MARGIN).any()
        ]
        for n, rows in self._run_session(self._float_session, [windows[n] for n in uncertain]):
            logits[uncertain[n]] = rows[selections[uncertain[n]]]
        return [logits[n] for n in range(len(windows))]

    def predict_probabilities(self, sentences: pa.StringArray) -> NDArray:
        windows, text_indices = self._encode_windows(sentences.to_pylist())
        totals = np.zeros((len(sentences), len(self.labels)))
        for text_index, window, logits in zip(
            text_indices, windows, self._compute_logits(windows, [...] * len(windows)), strict=True
        ):
            totals[text_index] += len(window) * scipy.special.softmax(logits)
        return totals / totals.sum(axis=1, keepdims=True)

    def tag_words(self, sentences: list[str]) -> list[list[tuple[int, int, str]]]:
        """Return each word's offsets and the label of its first token."""
        windows, text_indices = self._encode_windows(sentences)
        words = [
            list_words(window, sentences[index])
            for window, index in zip(windows, text_indices, strict=True)
        ]
        first_tokens = [[word.token for word in window_words] for window_words in words]
        logits = self._compute_logits(windows, first_tokens)
        tagged: list[list[tuple[int, int, str]]] = [[] for _ in sentences]
        for text_index, window_words, rows in zip(text_indices, words, logits, strict=True):
            spans = tagged[text_index]
            for word, best in zip(window_words, rows.argmax(axis=1), strict=True):
                if spans and _continues_word(sentences[text_index], spans[-1][1], word.start):
                    spans[-1] = spans[-1][0], word.end, spans[-1][2]  # it spans two windows
                else:
                    spans.append((word.start, word.end, self.labels[best]))
        return tagged

    def embed_sentences(self, sentences: list[str], is_query: bool = False) -> NDArray:
        """Return each sentence's unit vector times its token count, summed over its windows."""
        prompt = self._metadata["query_prompt" if is_query else "document_prompt"]
        windows, text_indices = self._encode_windows([prompt + text for text in sentences])
        outputs = dict(self._run_session(self._float_session, windows))
        totals = np.zeros((len(sentences), len(outputs[0])), np.float32)
        for n, vector in outputs.items():
            totals[text_indices[n]] += len(windows[n]) * vector / np.linalg.norm(vector)
        return totals


class Word(NamedTuple):
    token: int  # the index of its first token
    start: int
    end: int


def list_words(window: Any, text: str) -> list[Word]:
    """Return the words of the encoding `window` of `text`, without spaces or adjoining punctuation.

    A SentencePiece tokenizer keeps both in its own words, and a byte-level one splits a letter.
    """
    words: list[Word] = []
    space_token = None  # a token that is only the space before a word
    for token, (start, end) in enumerate(window.offsets):
        if window.special_tokens_mask[token]:
            continue
        start = end - len(text[start:end].lstrip())
        if start == end:
            space_token = token
        elif words and _continues_word(text, words[-1].end, start):
            words[-1] = words[-1]._replace(end=end)
        else:
            words.append(Word(token - (space_token == token - 1), start, end))
    return words


def _continues_word(text: str, word_end: int, start: int) -> bool:
    """Return whether the token at `start` belongs to the word that ends at `word_end`."""
    return start < word_end or (start == word_end and text[start - 1 : start + 1].isalnum())


@lru_cache(maxsize=1)
def load_onnx_model(directory: Path) -> OnnxModel:
    return OnnxModel(directory)
