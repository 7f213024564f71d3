"""The `similar` command: nearest words and documents."""
