"""Benchmarks of the latent-input GPs of Pfingsten, Kuss and Rasmussen (2006)."""
