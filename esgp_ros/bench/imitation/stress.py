"""`esgp bench stress`: the same protocol on simulated sets, and on harder cuts of RAIL."""

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.datasets import Split, rail, rail_both_goals, rail_writing
from esgp_ros.bench.imitation.methods import OURS, PEERS
from esgp_ros.bench.imitation.protocol import compare
from esgp_ros.bench.imitation.simulated import TASKS, simulated
from esgp_ros.bench.results import BenchSettings, Row

# In metres.
_TRACKING_NOISE, _ONSET_DISTANCE = 0.005, 0.01


def run(settings: BenchSettings) -> list[Row]:
    tasks = {"rail-camera": [through_camera(split) for split in rail()]}
    if not settings.quick:
        tasks["rail-three"] = [three_taught(split) for split in rail()]
        tasks["rail-two-goals"] = rail_both_goals()
        tasks["rail-writing"] = rail_writing()
    for name in list(TASKS)[:1] if settings.quick else TASKS:
        tasks[f"simulated-{name}"] = [simulated(name)]
    return compare(tasks, PEERS | OURS, settings)


def through_camera(split: Split) -> Split:
    """Motions from their onset, taught and shown with tracking noise, but scored without it."""
    random = np.random.default_rng(list(split.name.encode()))

    def tracked(motions: list[Array]) -> list[Array]:
        return [motion + random.normal(0, _TRACKING_NOISE, motion.shape) for motion in motions]

    train, test = ([_from_onset(motion) for motion in part] for part in (split.train, split.test))
    return Split(split.name, tracked(train), test, tracked(test))


def three_taught(split: Split) -> Split:
    """Three people show one of the three starts each."""
    return Split(split.name, split.train[:9:4], split.test)


def _from_onset(motion: Array) -> Array:
    moved = np.linalg.norm(motion - motion[0], axis=1) > _ONSET_DISTANCE
    return motion[moved.argmax() :]
