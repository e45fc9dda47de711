"""`esgp bench jumps`: the latent-input GPs on made-up functions, with and without a jump."""

import numpy as np

from esgp_ros.bench.nonstationary.comparison import Fold, compare
from esgp_ros.bench.nonstationary.functions import FUNCTIONS, data_set
from esgp_ros.bench.results import BenchSettings, Row

TRAINING_POINTS, QUICK_POINTS = 400, 80
# Most of the error is at the few points beside a border, so it takes many to measure it.
TEST_POINTS = 5000


def run(settings: BenchSettings) -> list[Row]:
    names = ["line", "hills"] if settings.quick else list(FUNCTIONS)
    n_points = QUICK_POINTS if settings.quick else TRAINING_POINTS
    seeds = range(settings.seeds or 1)
    return compare({name: [_fold(name, n_points, s) for s in seeds] for name in names}, settings)


def _fold(name: str, n_points: int, seed: int) -> Fold:
    rng = np.random.default_rng([seed, *name.encode()])
    return Fold(data_set(name, n_points, rng), data_set(name, TEST_POINTS, rng))
