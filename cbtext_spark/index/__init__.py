"""From scored and labelled documents to the index."""
