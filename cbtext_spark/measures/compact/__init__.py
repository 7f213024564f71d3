"""The compact network: the built-in sentence model, and classifiers that are tuned from it."""
