"""Settings: their schema, presets and loading."""
