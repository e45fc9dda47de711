"""Finding markers in one image."""
