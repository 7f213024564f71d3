"""Delta tables, the manifest, migrations and the writer lock."""
