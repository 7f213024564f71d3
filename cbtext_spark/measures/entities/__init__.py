"""The `entities` command: named entities and speakers' roles."""
