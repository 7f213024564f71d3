"""Fitting, scoring and applying topic models."""
