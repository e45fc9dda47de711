"""Left-to-right HMMs whose states emit mixtures of Gaussians or of Student's t, on hmmlearn."""

from typing import Any

import numpy as np
from hmmlearn.base import BaseHMM
from scipy.special import gammaln, softmax
from sklearn.cluster import KMeans

from esgp_ros.arrays import Array

_ITERATIONS = 8


class MixtureHMM(BaseHMM):  # type: ignore[misc]
    """hmmlearn has no Student's t. With infinite `freedom` this is its GMMHMM.

    A component has some fifty frames to learn from, so its covariance is drawn towards its state's,
    which counts as `prior_frames` more.
    """

    def __init__(
        self, n_components: int, n_mix: int, freedom: float, prior_frames: float, random_state: int
    ) -> None:
        super().__init__(
            n_components, n_iter=_ITERATIONS, params="t", init_params="", random_state=random_state
        )
        self.n_mix, self.freedom, self.prior_frames = n_mix, freedom, prior_frames
        # With a prior, the likelihood may dip, which hmmlearn's monitor would report as a fault.
        self.monitor_.report = lambda _: None

    def _init(self, X: Array, lengths: list[int]) -> None:
        """Each sequence is cut into equal parts, one a state, and each state into clusters."""
        self._check_and_set_n_features(X)
        size = self.n_components
        self.startprob_ = np.eye(size)[0]
        links = 4 * np.eye(size) + np.eye(size, k=1)
        self.transmat_ = links / links.sum(axis=1, keepdims=True)
        states = np.concatenate([np.arange(length) * size // length for length in lengths])
        shares = np.zeros((len(X), size, self.n_mix))
        for state in range(size):
            clusters = KMeans(self.n_mix, n_init=1, random_state=self.random_state)
            shares[states == state, state, clusters.fit_predict(X[states == state])] = 1
        self._estimate(X, shares, shares)

    def _estimate(self, X: Array, shares: Array, pulls: Array) -> None:
        """`shares` (n, states, mix) are responsibilities; in `pulls`, outliers count for less."""
        counts = shares.sum(axis=0) + 1e-9
        self.weights_ = counts / counts.sum(axis=1, keepdims=True)
        self.means_ = np.einsum("nsm,nd->smd", pulls, X) / (pulls.sum(axis=0) + 1e-9)[..., None]
        offsets = X - self.means_[:, :, None]
        scatter = (offsets * pulls.transpose(1, 2, 0)[..., None]).swapaxes(2, 3) @ offsets
        pooled = scatter.sum(axis=1) / counts.sum(axis=1)[:, None, None] + 1e-6 * np.eye(X.shape[1])
        totals = (counts + self.prior_frames)[..., None, None]
        self.covars_ = (scatter + self.prior_frames * pooled[:, None]) / totals
        self._whiteners = np.linalg.inv(np.linalg.cholesky(self.covars_))

    def _components(self, X: Array) -> tuple[Array, Array]:
        """Each component's weighted log density and squared distance, both (n, states, mix)."""
        whitened = (X - self.means_[:, :, None]) @ self._whiteners.swapaxes(2, 3)
        squares = np.sum(whitened**2, axis=3).transpose(2, 0, 1)
        scales = np.log(np.diagonal(self._whiteners, axis1=2, axis2=3)).sum(axis=2)
        size, nu = X.shape[1], self.freedom
        if np.isinf(nu):
            shapes = -(squares + size * np.log(2 * np.pi)) / 2
        else:
            shapes = gammaln((nu + size) / 2) - gammaln(nu / 2) - size / 2 * np.log(nu * np.pi)
            shapes = shapes - (nu + size) / 2 * np.log1p(squares / nu)
        return np.log(self.weights_) + scales + shapes, squares

    def _compute_log_likelihood(self, X: Array) -> Array:
        return np.asarray(np.logaddexp.reduce(self._components(X)[0], axis=2))

    def _accumulate_sufficient_statistics(
        self, stats: dict[str, Any], X: Array, lattice: Array, posteriors: Array, *passes: Array
    ) -> None:
        super()._accumulate_sufficient_statistics(stats, X, lattice, posteriors, *passes)
        stats.setdefault("frames", []).append(X)
        stats.setdefault("states", []).append(posteriors)

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        super()._do_mstep(stats)
        X = np.vstack(stats["frames"])
        densities, squares = self._components(X)
        shares = np.vstack(stats["states"])[..., None] * softmax(densities, axis=2)
        trust = (1 + X.shape[1] / self.freedom) / (1 + squares / self.freedom)
        self._estimate(X, shares, shares * trust)

    def _get_n_fit_scalars_per_param(self) -> dict[str, int]:
        return {"t": self.n_components - 1}
