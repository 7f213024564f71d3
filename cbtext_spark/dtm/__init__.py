"""From tokens to a vocabulary and a document-term matrix."""
