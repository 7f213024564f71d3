"""Reading of files and DataFrames as raw records."""
