"""`esgp bench orientation`: RoboTasks9 as whole poses, beside movement_primitives' CartesianDMP."""

from functools import partial

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.datasets import PREFIXES, RATE, Split, robotasks_poses
from esgp_ros.bench.imitation.methods import predict
from esgp_ros.bench.imitation.peers.dmp import PoseDMP, dmp
from esgp_ros.bench.imitation.peers.tuning import Forecaster
from esgp_ros.bench.imitation.protocol import CENTIMETRES, Method, Scores, compare
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.evaluation.metrics import orientation_error, score
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.skill import Skill


def run(settings: BenchSettings) -> list[Row]:
    methods = {
        "cartesian-dmp": Method(partial(dmp, loss=_angle, kind=PoseDMP)),
        "esgp": Method(_pose_skill, random=True),
    }
    return compare({"robotasks-poses": robotasks_poses()}, methods, settings, _pose_scores)


def _pose_skill(motions: list[Array], seed: int) -> Forecaster:
    poses = [Demonstration(np.arange(len(path)) / RATE, path, Space.pose()) for path in motions]
    return partial(predict, Skill.learn(poses, rate=RATE, seed=seed))


def _angle(forecast: Forecaster, seen: Array, rest: Array) -> float:
    return orientation_error(forecast(seen).mean[:, 3:], rest[:, 3:])


def _pose_scores(forecast: Forecaster, split: Split) -> Scores:
    trials = []
    for prefix in PREFIXES:
        for seen, rest in split.trials(prefix):
            mean, covariance, radius = forecast(seen)
            scores = score(mean, covariance, rest, Space.pose(), radius)
            trials.append(
                {
                    "prefix": prefix,
                    "orientation_error": np.degrees(scores["orientation_error"]),
                    "rmse": scores["rmse"] * CENTIMETRES,
                    "coverage_95": scores.get("coverage_95", np.nan),
                }
            )
    return trials
