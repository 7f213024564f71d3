"""Read-only commands: `show`, `export`, `register`, `explain` and the label check."""
