"""Stage freshness, incremental transforms, the run log and progress. It imports no feature."""
