"""The forecasting model, in chart coordinates: demonstrations blended onto the prefix."""

from dataclasses import dataclass

import numpy as np

from esgp_ros.arrays import Array


@dataclass(frozen=True, eq=False)
class Model:
    motions: tuple[Array, ...]

    def predict(self, seen: Array) -> tuple[Array, Array, Array, float]:
        """Mean, covariance and samples of the rest of the motion, and the prefix's misfit."""
        futures, misfits = [], []
        longest = max(len(motion) for motion in self.motions)
        for motion in self.motions:
            distances = np.linalg.norm(motion[: 2 * len(seen)] - seen[-1], axis=1)
            here = int(distances.argmin())
            steps = np.arange(1, longest + 1)
            fade = np.clip(1 - steps / max(len(motion) - here, 2), 0, 1)[:, None] ** 2
            ahead = motion[np.minimum(here + steps, len(motion) - 1)]
            futures.append(ahead + fade * (seen[-1] - motion[here]))
            misfits.append(distances[here])
        samples = np.array(futures)
        moving = np.abs(samples - samples[:, -1:]).max(axis=(0, 2)) > 0
        samples = samples[:, : moving.sum() + 1]
        spread = samples - samples.mean(axis=0)
        covariance = np.einsum("sni,snj->nij", spread, spread) / len(samples)
        return (
            samples.mean(axis=0),
            covariance + 1e-3 * np.eye(seen.shape[1]),
            samples,
            min(misfits),
        )
