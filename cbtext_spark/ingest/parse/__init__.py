"""Conversion of a raw record to a document or a rejection, with no Spark."""
