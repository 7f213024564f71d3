"""Bottom-k MinHash sketches of five-word shingles, and near-duplicate search on them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from cbtext_spark.jit import compile_lazily

SKETCH_SIZE = 256
SHINGLE_WORDS = 5
MAX_DAYS_APART = 3  # a bank's decisions repeat their wording, but come further apart than this
MIN_CONTAINMENT = 0.7  # share of the shorter text's shingles
MIN_LENGTH_RATIO = 0.25
# A press conference reads out the statement, and minutes quote it; neither is its copy.
MIN_LENGTH_RATIO_ACROSS_KINDS = 0.8
_MAX_COPIES = 128  # of one text within `MAX_DAYS_APART`; it bounds the pairs for a common shingle
_BLOCK_SIZE = 256  # documents whose sketches are sorted together: they fit the CPU cache

Sketch = NDArray[np.uint64]


@compile_lazily()
def _hash_shingles(text: NDArray[np.uint8]) -> Sketch:
    """Return the hash of each shingle of `text`. A word is a run of ASCII letters and digits."""
    words = np.empty(len(text) // 2 + 1, np.uint64)
    word_count = 0
    word = np.uint64(0)
    for byte in text:
        if 97 <= (byte | 32) <= 122 or 48 <= byte <= 57:
            word = (word ^ np.uint64(byte | 32)) * np.uint64(0x100000001B3) + np.uint64(1)
        elif word:
            words[word_count] = word
            word_count = word_count + 1
            word = np.uint64(0)
    hashes = np.zeros(max(word_count - SHINGLE_WORDS + 1, 0), np.uint64)
    for start in range(len(hashes)):
        for word in words[start : start + SHINGLE_WORDS]:
            mixed = (hashes[start] ^ word) * np.uint64(0x9E3779B97F4A7C15)
            hashes[start] = mixed ^ (mixed >> np.uint64(29))
    return hashes


def compute_sketch(text: str) -> Sketch:
    """Return the `SKETCH_SIZE` smallest distinct shingle hashes of `text`, ascending."""
    hashes = np.sort(_hash_shingles(np.frombuffer(f"{text} ".encode(), np.uint8)))
    return hashes[np.append(True, hashes[1:] != hashes[:-1])[: len(hashes)]][:SKETCH_SIZE]


@compile_lazily()
def _find_candidate_pairs(
    hashes: Sketch, days: NDArray[np.int64], document_indices: NDArray[np.int64]
) -> NDArray:
    """Return a key for each pair of entries with equal hashes at most `MAX_DAYS_APART` apart.

    The entries are sorted by hash, then by day.
    """
    keys = [np.int64(0) for _ in range(0)]
    for first in range(len(hashes)):
        for second in range(first + 1, min(first + _MAX_COPIES, len(hashes))):
            if hashes[second] != hashes[first] or days[second] - days[first] > MAX_DAYS_APART:
                break
            keys.append(document_indices[first] << 32 | document_indices[second])
    return np.array(keys)


def _count_shared_shingles(
    sketches: list[Sketch], days: NDArray[np.int64]
) -> Iterator[tuple[int, int, int]]:
    """Yield two document indices and their number of shared hashes, in blocks of whole days."""
    by_day = np.argsort(days, kind="stable")
    days = np.sort(days)
    start = 0
    while start < len(days):
        last_day = days[start : start + _BLOCK_SIZE][-1]
        end, block_end = np.searchsorted(days, [last_day, last_day + MAX_DAYS_APART], side="right")
        block = [sketches[n] for n in by_day[start:block_end]]
        hashes = np.concatenate(block)
        order = np.argsort(hashes, kind="stable")
        document_indices = np.repeat(np.arange(start, block_end), list(map(len, block)))[order]
        keys = _find_candidate_pairs(hashes[order], days[document_indices], document_indices)
        keys, counts = np.unique(keys[keys >> 32 < end], return_counts=True)
        yield from zip(by_day[keys >> 32], by_day[keys & 0xFFFFFFFF], counts, strict=True)
        start = end


def find_near_duplicates(
    sketches: list[Sketch],
    days: NDArray[np.int64],
    lengths: NDArray[np.int64],
    kinds: list[str],
    include_stubs: bool = False,
) -> Iterator[tuple[int, int]]:
    """Yield the index pairs of near-duplicates among one bank's documents."""
    same_kind_ratio = 0 if include_stubs else MIN_LENGTH_RATIO
    for first, second, count in _count_shared_shingles(sketches, days):
        a = sketches[first]
        b = sketches[second]
        min_ratio = (
            same_kind_ratio if kinds[first] == kinds[second] else MIN_LENGTH_RATIO_ACROSS_KINDS
        )
        if min(lengths[first], lengths[second]) < min_ratio * max(lengths[first], lengths[second]):
            continue
        # Below the lower of the two cut-offs, both sketches hold every shingle of their text.
        cutoff = min((s[-1] for s in (a, b) if len(s) == SKETCH_SIZE), default=np.uint64(2**64 - 1))
        # Short releases of different days may differ in one figure only.
        is_release = max(len(a), len(b)) < SKETCH_SIZE and days[first] != days[second]
        shingle_count = min(np.searchsorted(s, cutoff, side="right") for s in (a, b))
        allowed_misses = (1 - MIN_CONTAINMENT) * shingle_count
        if is_release and not include_stubs:
            allowed_misses = min(allowed_misses, 1)  # a copy may end in a cut word
        if count >= shingle_count - allowed_misses:
            yield first, second
