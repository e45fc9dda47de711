"""Reservoirs, kernels and Gaussian processes. Needs only NumPy and SciPy."""

from esgp_ros.core.latent import LatentInputGP
from esgp_ros.core.mixture import MixtureGP

__all__ = ["LatentInputGP", "MixtureGP"]
