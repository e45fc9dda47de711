"""Recordings as timed streams."""
