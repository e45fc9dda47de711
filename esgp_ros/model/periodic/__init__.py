"""The model of a motion that repeats."""
