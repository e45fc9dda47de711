"""The experiments of Chatzis and Demiris, "Echo State Gaussian Process" (2011)."""
