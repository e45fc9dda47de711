"""Skills learned from demonstrations, and their forecasts. Needs only NumPy and SciPy."""
