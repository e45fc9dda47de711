"""`esgp bench handover`: a robot's part of a real handover, from the person's hand alone."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.datasets import RATE, Split, handovers
from esgp_ros.bench.imitation.peers.promp import ConditionedProMP
from esgp_ros.bench.imitation.peers.tuning import Forecaster, PeerForecast
from esgp_ros.bench.imitation.protocol import CENTIMETRES, chosen, seeds, shortened
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.evaluation.metrics import held, rmse, score
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.skill import Skill

SHOWN = {"25%": 0.25, "50%": 0.5, "75%": 0.75}
_SPACE, _PERSON, _ROBOT = Space.markers(["person", "robot"]), slice(0, 3), slice(3, 6)
# The ProMP's observation noise, and the deviation added to each weight, in spreads of the data.
_GRID = list(product((0.03, 0.1, 0.3, 1.0), (0.003, 0.03, 0.1)))


def run(settings: BenchSettings) -> list[Row]:
    splits = [shortened(handovers()[0])] if settings.quick else handovers()
    scores = {"esgp": _ours, "interaction-promp": _promp, "blind": _blind}
    return [
        Row("handover", name, metric, float(value), {"prefix": prefix})
        for name, measure in chosen(scores, settings).items()
        for metric, values in measure(splits, settings).items()
        for prefix, value in zip(SHOWN, values, strict=True)
    ]


def learn(motions: list[Array], seed: int) -> Skill:
    takes = [Demonstration(np.arange(len(one)) / RATE, one, _SPACE) for one in motions]
    return Skill.learn(takes, RATE, seed, observed=["person"])


def _ours(splits: list[Split], settings: BenchSettings) -> dict[str, Array]:
    def forecaster(seed: int, motions: list[Array]) -> Forecaster:
        skill = learn(motions, seed)
        return lambda seen: PeerForecast((f := skill.forecast(seen)).mean, f.covariance, f.radius)

    runs = [_scores(partial(forecaster, seed), splits) for seed in seeds(settings)]
    return {metric: np.mean([one[metric] for one in runs], axis=0) for metric in runs[0]}


def _promp(splits: list[Split], settings: BenchSettings) -> dict[str, Array]:
    """It alone has its settings chosen on the tested takes, in its favour."""
    runs = [_scores(partial(ConditionedProMP, *setting), splits) for setting in _GRID]
    return min(runs, key=lambda scores: scores["rmse"].mean())


def _blind(splits: list[Split], settings: BenchSettings) -> dict[str, Array]:
    """The mean of the takes, by the clock."""

    def forecaster(motions: list[Array]) -> Forecaster:
        mean = np.mean([held(one, 2 * max(map(len, motions))) for one in motions], axis=0)
        return lambda seen: PeerForecast(mean[len(seen) :])

    return _scores(forecaster, splits)


def _scores(learner: Callable[[list[Array]], Forecaster], splits: list[Split]) -> dict[str, Array]:
    """For each of `SHOWN`: the RMSE of the robot's hand in cm, and the coverage of both hands."""
    trials = []
    for split in splits:
        forecast = learner(split.train)
        for motion, share in product(split.test, SHOWN.values()):
            seen, rest = np.split(motion, [int(share * len(motion))])
            mean, covariance, radius = forecast(seen[:, _PERSON])
            both = score(mean, covariance, rest, radius=radius)
            coverages = {name: both[name] for name in both if name.startswith("coverage")}
            trials.append(
                {"rmse": CENTIMETRES * rmse(mean[:, _ROBOT], rest[:, _ROBOT]), **coverages}
            )
    return {
        metric: np.reshape([one[metric] for one in trials], (-1, len(SHOWN))).mean(axis=0)
        for metric in trials[0]
    }
