"""The split of the labelled sentences, which the benchmark shares."""

import hashlib


def assign_split(key: object) -> str:
    """Return `test` for a tenth of all keys, `validation` for a twentieth, and otherwise `train`."""
    bucket = int(hashlib.sha256(str(key).encode()).hexdigest(), 16) % 20
    return "test" if bucket < 2 else "validation" if bucket == 2 else "train"
