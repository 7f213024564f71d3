"""Exact counts of the sliding windows that contain a word or a pair of words."""

import numpy as np
from numpy.typing import NDArray

from cbtext_spark.jit import compile_lazily


@compile_lazily()
def count_windows(
    codes: NDArray[np.int32],
    offsets: NDArray[np.int64],
    slot_by_code: NDArray[np.int32],
    size: int,
    joint: NDArray[np.int32],
) -> int:
    """Add these documents' windows to `joint`, and return how many windows they have.

    A word is in a run of consecutive windows, and two words share the overlap of their runs, which
    is added when the first of the two runs ends. So a pair's count is joint[a, b] + joint[b, a],
    and a word's own is joint[a, a]. Codes whose slot is negative only occupy a position.
    A document shorter than `size`, even an empty one, is one window.
    """
    occurrences = np.zeros(len(joint), np.int32)
    active_index = np.zeros(len(joint), np.uint32)
    active = np.empty(size + 1, np.uint32)
    first_window = np.empty(size + 1, np.int32)
    window_count = 0
    for document in range(len(offsets) - 1):
        slots = slot_by_code[codes[offsets[document] : offsets[document + 1]]]
        last = max(len(slots) - size + 1, 1)
        window_count += last
        active_count = 0
        for position in range(len(slots) + size):
            window = min(max(position - size + 1, 0), last)
            entering = slots[position] if position < len(slots) else -1
            if entering >= 0:
                occurrences[entering] += 1
                if occurrences[entering] == 1:
                    active_index[entering] = active_count
                    active[active_count] = entering
                    first_window[active_count] = window
                    active_count += 1
            leaving = slots[position - size] if position >= size else -1
            if leaving >= 0:
                occurrences[leaving] -= 1
                if occurrences[leaving] == 0:
                    index = active_index[leaving]
                    row = joint[leaving]
                    start = first_window[index]
                    for other in range(active_count):
                        row[active[other]] += window - max(start, first_window[other])
                    active_count -= 1
                    active[index] = active[active_count]
                    first_window[index] = first_window[active_count]
                    active_index[active[index]] = index
    return window_count
