"""Training of the built-in sentence model. docs/stance-model.md describes it."""
