"""The `measure` command: readability, polarity and term frequencies."""
