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
from esgp_ros.bench import tracking
from esgp_ros.bench.imitation.datasets import PREFIXES, RATE, Split, at_rate, rail
from esgp_ros.bench.imitation.peers.exact_stack import ExactStack
from esgp_ros.bench.imitation.protocol import chosen, shortened
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.imitation.skill import Skill

_OURS, _PEER = "esgp", "reservoirpy-sklearn"
_ROLLOUTS = 64
_WARM_UP = 3
_GROWTH = 10
_LEARNING_REPEATS, _FORECAST_REPEATS, _LATENCY_REPEATS = 3, 20, 5
Result = TypeVar("Result")


def run(settings: BenchSettings) -> list[Row]:
    methods = chosen(dict.fromkeys([_OURS, _PEER]), settings)
    split = shortened(rail()[0]) if settings.quick else rail()[0]
    with threadpool_limits(1):
        skill, ours = _our_speed(split)
        # Before the peer runs, or the peak of memory would be the peer's.
        scaling = _rows("scaling", _OURS, _scaling(split, ours)) if _OURS in methods else []
        figures = {_OURS: ours}
        if _PEER in methods:
            figures[_PEER] = peer = _peer_speed(split, skill)
            ours["learning_speedup"] = peer["learning_s"] / ours["learning_s"]
            ours["forecast_speedup"] = peer["forecast_ms"] / ours["forecast_ms"]
        rows = [row for name in methods for row in _rows("speed", name, figures[name])]
    return rows + scaling + ([] if settings.methods else tracking.time_rows(settings))


def _our_speed(split: Split) -> tuple[Skill, dict[str, float]]:
    runs = [_timed(partial(Skill.learn, split.train, rate=RATE)) for _ in range(_LEARNING_REPEATS)]
    skill = runs[0][0]
    latencies = [latency for motion in split.test for latency in _live_latencies(skill, motion)]
    prefixes = [seen for prefix in PREFIXES for seen, _ in split.trials(prefix)] * _LATENCY_REPEATS
    whole = [_waited_ms(partial(skill.forecast, seen)) for seen in prefixes]
    return skill, {
        "points": sum(len(motion) for motion in split.train),
        "learning_s": float(np.median([seconds for _, seconds in runs])),
        "forecast_ms": _forecast_ms(skill, split),
        "forecast_p99_ms": float(np.percentile(whole, 99)),
        "update_p50_ms": float(np.percentile(latencies, 50)),
        "update_p99_ms": float(np.percentile(latencies, 99)),
    }


def _scaling(split: Split, ours: dict[str, float]) -> dict[str, float]:
    random = np.random.default_rng(0)
    motions = [_varied(motion, random) for motion in split.train * _GROWTH]
    skill, seconds = _timed(partial(Skill.learn, motions, rate=RATE))
    forecast_ms = _forecast_ms(skill, split)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "points": sum(len(motion) for motion in motions),
        "learning_s": seconds,
        "forecast_ms": forecast_ms,
        "learning_ratio": seconds / ours["learning_s"],
        "forecast_ratio": forecast_ms / ours["forecast_ms"],
        "peak_memory_mb": peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
    }


def _peer_speed(split: Split, skill: Skill) -> dict[str, float]:
    stack, learning = _timed(partial(ExactStack, split.train))
    # Its rollouts are as long as our forecasts from the same prefixes.
    forecasts = [
        partial(stack.rollouts, seen, len(skill.forecast(seen).times), _ROLLOUTS)
        for seen in _prefixes(split)
    ]
    return {
        "points": sum(len(motion) for motion in split.train),
        "learning_s": learning,
        "forecast_ms": 1e3 * float(np.mean([_timed(forecast)[1] for forecast in forecasts])),
    }


def _prefixes(split: Split) -> list[Array]:
    """Three points from each of RAIL's three starts. These give the longest forecasts."""
    return [seen for seen, _ in split.trials("3")][:3]


def _forecast_ms(skill: Skill, split: Split) -> float:
    prefixes = _prefixes(split) * _FORECAST_REPEATS
    return 1e3 * _timed(lambda: [skill.forecast(seen) for seen in prefixes])[1] / len(prefixes)


def _live_latencies(skill: Skill, motion: Array) -> list[float]:
    observe = skill.session(_WARM_UP).observe
    waits = [_waited_ms(partial(observe, step / RATE, point)) for step, point in enumerate(motion)]
    return waits[_WARM_UP - 1 :]


def _varied(motion: Array, random: np.random.Generator) -> Array:
    """A copy that is a little faster or slower and bent by a centimetre or so."""
    times = np.arange(len(motion)) / RATE * random.uniform(0.95, 1.05)
    waves = np.sin(np.outer(np.linspace(np.pi, 0, len(motion)), [0.5, 1, 2]))
    return at_rate(times, motion + waves @ random.normal(0, 0.007, (3, motion.shape[1])))


def _timed(work: Callable[[], Result]) -> tuple[Result, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def _waited_ms(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1e3 * (time.perf_counter() - start)


def _rows(task: str, method: str, figures: dict[str, float]) -> list[Row]:
    return [Row(task, method, metric, value) for metric, value in figures.items()]
