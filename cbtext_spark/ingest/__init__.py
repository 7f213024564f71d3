"""The `ingest` stage: from input files to `documents` and `rejections`."""
