"""Content hashes, which identify stage results."""

import hashlib
import json


def compute_digest(*parts: object) -> str:
    """Return 16 hexadecimal digits of the SHA-256 of `parts` as JSON."""
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
