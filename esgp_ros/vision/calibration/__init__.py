"""Calibrating the cameras, and the files that hold the result."""
