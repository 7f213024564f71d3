"""Further measures of documents: readability, frequencies, classes, entities and similarity."""
