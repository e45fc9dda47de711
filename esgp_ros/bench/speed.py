"""`esgp bench speed`: learning, forecasting and tracking on one core, side by side in one run.

Ratios compare processor time, which other work on the machine hardly changes. The percentiles are
wall time, since that is what a robot waits for.
"""

import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from esgp_ros.arrays import Array
from esgp_ros.bench import handover, tracking
from esgp_ros.bench.imitation.datasets import RATE, Split, at_rate, rail
from esgp_ros.bench.imitation.peers.promp import promp
from esgp_ros.bench.imitation.protocol import chosen, shortened
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.geometry.obstacles import Box, Cylinder, Obstacle, Sphere
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.skill import Skill
from esgp_ros.model.curves import travelled

_OURS, _PEER = "esgp", "promp"
_WARM_UP = 3
_GROWTH = 10
_REPEATS = 3
_OBSTACLES = 10
Result = TypeVar("Result")


def run(settings: BenchSettings) -> list[Row]:
    methods = chosen(dict.fromkeys([_OURS, _PEER]), settings)
    split = shortened(rail()[0]) if settings.quick else rail()[0]
    with threadpool_limits(1):
        figures = {_OURS: (ours := _our_speed(split, split.train))}
        # Before the peer runs, or the peak of memory would be the peer's.
        scaling = _rows("scaling", _OURS, _scaling(split, ours)) if _OURS in methods else []
        if _PEER in methods:
            figures[_PEER] = peer = _peer_speed(split)
            ours["update_speedup"] = peer["update_ms"] / ours["update_ms"]
        rows = [row for name in methods for row in _rows("speed", name, figures[name])]
        scaling += _rows("features", _OURS, _feature_speed(split)) if _OURS in methods else []
    return rows + scaling + ([] if settings.methods else tracking.time_rows(settings))


def _our_speed(split: Split, motions: list[Array]) -> dict[str, float]:
    runs = [_timed(partial(Skill.learn, motions, rate=RATE)) for _ in range(_REPEATS)]
    skill = runs[0][0]
    waits, seconds = _timed(lambda: [w for motion in split.test for w in _updates(skill, motion)])
    starts = [motion[:1] for motion in split.test]
    scenes = [(start, _obstacles(skill.plan(start).points)) for start in starts]
    bending = _timed(lambda: [skill.plan(start, obstacles=solids) for start, solids in scenes])[1]
    return {
        "points": sum(len(motion) for motion in motions),
        "learning_s": float(np.median([seconds for _, seconds in runs])),
        "update_ms": 1e3 * seconds / len(waits),
        "update_p99_ms": float(np.percentile(waits, 99)),
        "plan_ms": 1e3 * _timed(lambda: list(map(skill.plan, starts)))[1] / len(starts),
        "plan_obstacles_ms": 1e3 * bending / len(starts),
    }


def _feature_speed(split: Split) -> dict[str, float]:
    """A plan with an object at each motion's end, and a response beside a plain skill of both."""
    space = Space.position()
    takes = [
        Demonstration(np.arange(len(one)) / RATE, one, space, objects={"goal": one[-1]})
        for one in split.train
    ]
    placed = Skill.learn(takes, RATE)
    planning = _timed(
        lambda: [placed.plan(one[0], objects={"goal": one[-1]}) for one in split.test]
    )
    train, test = ([np.hstack([one, -one]) for one in own] for own in (split.train, split.test))
    plain, response = Skill.learn(train, RATE), handover.learn(train, 0)
    ratios = [
        _timed(partial(_updates, response, one[:, :3]))[1]
        / _timed(partial(_updates, plain, one))[1]
        for one in test
    ]
    return {
        "plan_objects_ms": 1e3 * planning[1] / len(split.test),
        "response_update_ratio": float(np.median(ratios)),
    }


def _obstacles(path: Array) -> list[Obstacle]:
    """Spheres, boxes and cylinders 4 cm wide, along the middle of `path`: each is in the way."""
    stations = travelled(path)
    middle = np.searchsorted(stations, np.linspace(0.35, 0.65, _OBSTACLES) * stations[-1])
    kinds: list[Callable[[Array], Obstacle]] = [
        partial(Sphere, radius=0.02),
        partial(Box, size=[0.04] * 3),
        partial(Cylinder, radius=0.02, height=0.04),
    ]
    return [kinds[at % 3](centre) for at, centre in enumerate(path[middle])]


def _scaling(split: Split, ours: dict[str, float]) -> dict[str, float]:
    random = np.random.default_rng(0)
    more = _our_speed(split, [_varied(motion, random) for motion in split.train * _GROWTH])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return more | {
        "learning_ratio": more["learning_s"] / ours["learning_s"],
        "update_ratio": more["update_ms"] / ours["update_ms"],
        "peak_memory_mb": peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
    }


def _peer_speed(split: Split) -> dict[str, float]:
    """The ProMP is conditioned anew on every prefix, for a mean and a covariance like ours."""
    forecast, learning = _timed(partial(promp, split.train, 0))
    prefixes = [one[:seen] for one in split.test for seen in range(_WARM_UP, len(one) + 1)]
    seconds = _timed(lambda: [forecast(prefix).mean[-1] for prefix in prefixes])[1]
    return {"learning_s": learning, "update_ms": 1e3 * seconds / len(prefixes)}


def _updates(skill: Skill, motion: Array) -> list[float]:
    """The wall time in ms from each point to its forecast's mean and covariance."""
    session, waits = skill.session(_WARM_UP), []
    for step, point in enumerate(motion):
        start = time.perf_counter()
        forecast = session.observe(step / RATE, point)
        if forecast and len(forecast.covariance):
            waits.append(1e3 * (time.perf_counter() - start))
    return waits


def _varied(motion: Array, random: np.random.Generator) -> Array:
    """A copy that is a little faster or slower and bent by a centimetre or so."""
    times = np.arange(len(motion)) / RATE * random.uniform(0.95, 1.05)
    waves = np.sin(np.outer(np.linspace(np.pi, 0, len(motion)), [0.5, 1, 2]))
    return at_rate(times, motion + waves @ random.normal(0, 0.007, (3, motion.shape[1])))


def _timed(work: Callable[[], Result]) -> tuple[Result, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def _rows(task: str, method: str, figures: dict[str, float]) -> list[Row]:
    return [Row(task, method, metric, value) for metric, value in figures.items()]
