"""Speed and quality, measured side by side. See docs/benchmarks.md."""
