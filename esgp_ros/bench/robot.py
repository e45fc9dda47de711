"""`esgp bench robot`: the simulator's scenes in a closed loop, and random events.

`follow` and `complete` are the generator's modes, in the five reaches.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from esgp_ros.bench import robot_loop
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.bench.robot_events import run_sequences
from esgp_ros.bench.robot_loop import Performance
from esgp_ros.errors import EsgpError
from esgp_ros.sim.scenes import HANDOVER, PICK_AND_PLACE, REACHES

MODES = ("follow", "complete")
METHODS = (*MODES, PICK_AND_PLACE, HANDOVER, "events")
# Each method is taught five times: once in each reach, or else by five groups of people.
TEACHINGS, VISITORS = len(REACHES), 10
SEQUENCES, _BATCH = 10_000, 20
_QUICK_REACH = "across"


def run(settings: BenchSettings) -> list[Row]:
    methods = settings.methods or METHODS
    if not set(methods) <= set(METHODS):
        raise EsgpError(f"the methods here are {', '.join(METHODS)}")
    rows = _closed_loop(settings, [method for method in methods if method != "events"])
    return rows + (_events(settings) if "events" in methods else [])


def _in_parallel(settings: BenchSettings, jobs: Sequence[Any]) -> Iterator[Any]:
    done = Parallel(settings.jobs, return_as="generator")(jobs)
    return iter(tqdm(done, total=len(jobs), disable=None, leave=False))


def _events(settings: BenchSettings) -> list[Row]:
    firsts = range(0, _BATCH if settings.quick else SEQUENCES, _BATCH)
    jobs = [delayed(run_sequences)(range(first, first + _BATCH)) for first in firsts]
    counts: Counter[str] = Counter()
    for own in _in_parallel(settings, jobs):
        counts.update(own)
    return [Row("robot, random events", "events", name, count) for name, count in counts.items()]


def _closed_loop(settings: BenchSettings, methods: list[str]) -> list[Row]:
    seeds, modes = settings.seeds or 1, [method for method in methods if method in MODES]
    reaches = [_QUICK_REACH] if settings.quick else list(REACHES)
    trials = [(scene, seed, modes) for seed in range(seeds) for scene in reaches if modes]
    for scene in (method for method in methods if method not in MODES):
        trials += [
            (scene, seed, [scene]) for seed in range(1 if settings.quick else TEACHINGS * seeds)
        ]
    visitors = 1 if settings.quick else VISITORS
    done = list(_in_parallel(settings, [delayed(_trial)(*trial, visitors) for trial in trials]))
    return [
        row
        for method in methods
        for row in _rows(method, [trial[method] for trial in done if method in trial])
    ]


def _trial(scene: str, seed: int, methods: list[str], visitors: int) -> dict[str, Performance]:
    library = robot_loop.teach(scene, seed)
    modes = {method: method if method in MODES else "auto" for method in methods}
    return {
        method: robot_loop.perform(scene, seed, library, mode, visitors)
        for method, mode in modes.items()
    }


def _rows(method: str, performances: list[Performance]) -> list[Row]:
    outcomes = [outcome for one in performances for outcome in one.outcomes]
    misses = np.array([outcome.miss for outcome in outcomes])
    peaks = {name: max(one.loads[name] for one in performances) for name in performances[0].loads}
    accuracy = {
        "runs": len(outcomes),
        "successes": sum(outcome.is_success for outcome in outcomes),
        "mean_miss_cm": 100 * misses.mean(),
        "worst_miss_cm": 100 * misses.max(),
        "limits_broken": sum(peak > 1 for peak in peaks.values()),
        "collisions": sum(one.collisions for one in performances),
    }
    if method in MODES:
        accuracy["path_error_cm"] = 100 * np.mean([outcome.path_error for outcome in outcomes])
    return [
        Row(task, method, metric, float(value))
        for task, figures in (("robot", accuracy), ("robot, peak over limit", peaks))
        for metric, value in figures.items()
    ]
