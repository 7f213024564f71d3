"""The `classify` command: sentence classifiers."""
