"""Models that continue a sequence, behind one interface: the ESGP and the trivial ones."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.bench.paper.task import Case, Learner, TunedMethod
from esgp_ros.core.esgp import ESGP, FittedESGP
from esgp_ros.core.regression import GaussianProcess

BAND_SAMPLES = 24


class SequenceForecaster(ABC):
    @abstractmethod
    def means(self, prefixes: list[Array], steps: int) -> Array:
        """The continuation of each of several prefixes: (n_prefixes, steps, n_dims)."""

    def samples(self, prefix: Array, steps: int, count: int) -> Array:
        """Plausible continuations (count, steps, n_dims); all alike, if it has no uncertainty."""
        return self.means([prefix], steps).repeat(count, axis=0)

    def deviation(self, prefix: Array, steps: int) -> Array:
        return np.asarray(self.samples(prefix, steps, BAND_SAMPLES).std(axis=0))

    def answers(self, case: Case) -> list[Array]:
        """A continuation of each prefix, as long as its truth."""
        means = self.means(case.shown, max(map(len, case.truths)))
        return [mean[: len(truth)] for mean, truth in zip(means, case.truths, strict=True)]


@dataclass(frozen=True, eq=False)
class FreeRun(SequenceForecaster):
    """The paper's generative mode: each predicted mean is the next input."""

    model: FittedESGP

    def means(self, prefixes: list[Array], steps: int) -> Array:
        return self.model.generate(prefixes, steps).mean

    def samples(self, prefix: Array, steps: int, count: int) -> Array:
        return self.model.sample(prefix, steps, count, self.model.settings.seed)


@dataclass(frozen=True, eq=False)
class Constant(SequenceForecaster):
    point: Array | None  # None holds the last point of the prefix

    def means(self, prefixes: list[Array], steps: int) -> Array:
        points = [prefix[-1] if self.point is None else self.point for prefix in prefixes]
        return np.array(points)[:, None].repeat(steps, axis=1)


def free_run(model: ESGP, kind: type[FreeRun] = FreeRun) -> Learner:
    return lambda train, seed: kind(replace(model, seed=seed).fit(train))


def table_one(
    neurons: int, spectral_radius: float, connectivity: float, washout: int, retention: float
) -> ESGP:
    """A column of the paper's Table I: standard Gaussian input weights, raw inputs, no bias."""
    return ESGP(
        neurons=neurons,
        spectral_radius=spectral_radius,
        connectivity=connectivity,
        washout=washout,
        retention=retention,
        standardize=False,
        readout=GaussianProcess(evidence_points=400),
    )


TRIVIAL = {
    "hold": TunedMethod.fixed(lambda train, seed: Constant(None), 1),
    "mean": TunedMethod.fixed(lambda train, seed: Constant(np.vstack(train).mean(axis=0)), 1),
}
