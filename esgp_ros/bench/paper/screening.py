"""One method on one task, to be watched step by step."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.bench.paper.every_task import TASKS
from esgp_ros.bench.paper.runner import check_methods, choose, learn_and_test
from esgp_ros.bench.paper.task import Trace
from esgp_ros.bench.results import BenchSettings
from esgp_ros.errors import EsgpError

_DEVIATIONS_95 = 1.96
# The chart is drawn in metres, upright, about as large as a walk.
_CHART_STEPS, _CHART_WIDTH, _CHART_HEIGHT = 80, 4.0, 2.0


class AnimationFrame(NamedTuple):
    values: dict[str, Array]  # (n_dims,) for truth, forecast, lower and upper
    lines: dict[str, Array]  # segments (n, 2, 3) that draw each of those, with z up


class Screening:
    def __init__(self, task: str, method: str, seed: int, quick: bool) -> None:
        if task not in TASKS:
            raise EsgpError(f"task is {task!r}; choose one of {', '.join(TASKS)}")
        self.task = TASKS[task](quick)
        check_methods([self.task], [method])
        self._method, self._seed, self._quick = self.task.methods[method], seed, quick

    def run(self) -> tuple[dict[str, float], Iterator[Trace]]:
        """The scores that `esgp bench` gives this seed, and test sequences of each case in turn."""
        chosen = choose(self.task, self._method, BenchSettings(quick=self._quick))
        models, tested = learn_and_test(self.task, self._method.candidates[chosen], self._seed)
        turns = zip_longest(
            *(
                [(model, case, index) for index in range(len(case.truths))]
                for model, case in zip(models, self.task.tests, strict=True)
            )
        )
        scores = {metric: float(values.mean()) for metric, values in tested.scores.items()}
        return scores, (self.task.trace(*each) for turn in turns for each in turn if each)


def frames(trace: Trace) -> Iterator[AnimationFrame]:
    """A body is drawn as a skeleton, and anything else as a moving chart of each channel."""
    reach = _DEVIATIONS_95 * trace.deviation
    curves = {
        "truth": trace.truth,
        "forecast": trace.forecast,
        "lower": trace.forecast - reach,
        "upper": trace.forecast + reach,
    }
    heights = {name: _heights(curve, trace.truth) for name, curve in curves.items()}
    for step in range(len(trace.truth)):
        if trace.bodies:
            lines = {name: bones[step] for name, bones in trace.bodies.items()}
        else:
            lines = {name: _chart(each[: step + 1]) for name, each in heights.items()}
        yield AnimationFrame({name: curve[step] for name, curve in curves.items()}, lines)


def _heights(curve: Array, truth: Array) -> Array:
    """Each channel has a strip of its own, whose middle half the truth fills."""
    span = np.ptp(truth, axis=0)
    shares = np.clip(0.25 + 0.5 * (curve - truth.min(axis=0)) / np.where(span, span, 1), 0, 1)
    return np.asarray((shares + np.arange(len(span))[::-1]) * _CHART_HEIGHT / len(span))


def _chart(heights: Array) -> Array:
    recent = heights[-_CHART_STEPS:]
    across = (np.arange(len(recent))[:, None] / _CHART_STEPS - 0.5) * _CHART_WIDTH
    points = np.stack(np.broadcast_arrays(across, 0.0, recent), axis=-1)
    return np.stack([points[:-1], points[1:]], axis=2).reshape(-1, 2, 3)
