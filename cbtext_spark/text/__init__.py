"""Rules about text, free of Spark."""
