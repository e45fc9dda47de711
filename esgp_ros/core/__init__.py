"""Reservoirs, kernels and Gaussian processes. Needs only NumPy and SciPy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from esgp_ros.core.latent.continuous import LatentInputGP
    from esgp_ros.core.latent.mixture import MixtureGP

__all__ = ["LatentInputGP", "MixtureGP"]

# Loaded on first use, since a skill needs neither.
_HOMES = {"LatentInputGP": "continuous", "MixtureGP": "mixture"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.latent.{_HOMES[name]}"), name)
