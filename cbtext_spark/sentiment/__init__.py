"""Lexicon sentiment of documents."""
