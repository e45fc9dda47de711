"""What an experiment is: its data, its methods, its measures and the published figures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from matplotlib.axes import Axes

from esgp_ros.arrays import Array

RESERVOIRS = 10
TRUTH_COLOUR, FORECAST_COLOUR = "0.65", "tab:blue"

Learner: TypeAlias = Callable[[Any, int], Any]
"""Takes a case's `train` and a seed, and gives the model that the task measures."""


@dataclass(frozen=True, eq=False)
class Case:
    """What one model learns from, what it is then shown, and the right answer to each of those."""

    train: Any
    shown: list[Array]
    truths: list[Array]
    names: Sequence[str] = ()  # of each of `shown`, if the table lists them one by one


@dataclass(frozen=True)
class TunedMethod:
    """Of the `candidates`, which are named by their settings, validation picks one."""

    candidates: Mapping[str, Learner]
    most_seeds: int | None = None
    handicap: str = ""  # what it was denied to save time

    @classmethod
    def fixed(
        cls, learn: Learner, most_seeds: int | None = None, handicap: str = ""
    ) -> "TunedMethod":
        return cls({"": learn}, most_seeds, handicap)


class ScoredAnswers(NamedTuple):
    scores: dict[str, Array]  # each metric, for each sequence
    answers: list[Array]  # what the figure draws


class Trace(NamedTuple):
    """One test sequence, to be watched. Each array is (n_steps, n_dims)."""

    truth: Array
    forecast: Array
    deviation: Array
    bodies: Mapping[str, Array] | None = None  # the bones (n_steps, n_bones, 2, 3) of each, if any


class Task(ABC):
    """Constructed with `quick`, which asks for small sizes."""

    name: str
    criterion: str  # the main metric
    caption: str  # of the figure
    differences: str  # from the paper's data and protocol
    published: Mapping[str, Mapping[str, float]]  # by method, then metric
    tests: list[Case]
    validation: list[Case]  # made of training data alone
    methods: dict[str, TunedMethod]
    panel_size = (3.2, 2.6)  # inches
    channels: Sequence[str]  # of a trace

    @abstractmethod
    def measure(self, model: Any, case: Case) -> ScoredAnswers: ...

    def loss(self, model: Any, case: Case) -> float:
        """What settings are chosen by."""
        return float(self.measure(model, case).scores[self.criterion].mean())

    @abstractmethod
    def draw(self, axes: Axes, case: Case, answers: list[Array]) -> None:
        """One method's panel of the figure."""

    def trace(self, model: Any, case: Case, index: int) -> Trace:
        prefix, truth = case.shown[index], case.truths[index]
        forecast = model.means([prefix], len(truth))[0]
        return Trace(truth, forecast, model.deviation(prefix, len(truth)))
