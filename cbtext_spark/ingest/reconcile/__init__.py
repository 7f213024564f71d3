"""Comparison of new and stored documents, which gives a change of the corpus."""
