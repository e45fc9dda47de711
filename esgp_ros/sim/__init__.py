"""Simulated cameras, demonstrators and robots."""
