"""Conversion, distribution and execution of Hugging Face models."""
