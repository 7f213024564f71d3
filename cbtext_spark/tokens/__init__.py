"""The `tokenize` stage: from `documents` to `tokens`."""
