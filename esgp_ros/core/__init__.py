"""Reservoirs, kernels and Gaussian processes. Needs only NumPy and SciPy."""
