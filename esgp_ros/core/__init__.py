"""Reservoirs, kernels and Gaussian processes. Needs only NumPy and SciPy."""

from esgp_ros.core.latent.continuous import LatentInputGP
from esgp_ros.core.latent.mixture import MixtureGP

__all__ = ["LatentInputGP", "MixtureGP"]
