"""The `embed` command: document and word vectors."""
