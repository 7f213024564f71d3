"""File systems, file formats and databases."""
