"""Themes, tone and stance of sentences."""
