"""Section V-E: tell nine speakers apart by one utterance of /ae/."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit
from sklearn.metrics import confusion_matrix

from esgp_ros.arrays import Array
from esgp_ros.bench.downloads import data_file
from esgp_ros.bench.paper.forecasters import table_one
from esgp_ros.bench.paper.hmm import MixtureHMM
from esgp_ros.bench.paper.runner import run_tasks
from esgp_ros.bench.paper.task import Case, ScoredAnswers, Task, Trace, TunedMethod
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.core.classifier import DivergenceClassifier, StateClassifier
from esgp_ros.core.regression import GaussianProcess

# Utterances of each speaker, in the order of the files.
_COUNTS = {"train": [30] * 9, "test": [31, 35, 88, 44, 29, 24, 40, 50, 29]}
_SPEAKERS = np.arange(9)
_FOLDS = 5
_HMM_SEEDS = 3
_TABLE_V = {"esgp": 0.0099, "ghmm": 0.0193, "shmm": 0.0156}

Scorer: TypeAlias = Callable[[list[Array]], Array]
"""Gives (n_utterances, n_speakers), in which the highest wins."""


class Labelled(NamedTuple):
    utterances: list[Array]
    speakers: Array

    def only(self, wanted: Array) -> "Labelled":
        return Labelled([self.utterances[i] for i in np.flatnonzero(wanted)], self.speakers[wanted])


def read(part: str) -> Labelled:
    """In this copy of the data, a row of ones ends each utterance."""
    rows = np.loadtxt(data_file(f"japanese_vowels/ae.{part}"))
    pieces = np.split(rows, np.flatnonzero((rows == 1).all(axis=1)) + 1)
    return Labelled([piece[:-1] for piece in pieces[:-1]], _SPEAKERS.repeat(_COUNTS[part]))


class Vowels(Task):
    name = "vowels"
    criterion = "error_rate"
    channels = ("speaker",)
    caption = "Japanese vowels: test utterances by true and chosen speaker"
    differences = "the same data and split; the paper does not say what its ESGPs predict"
    panel_size = (3.2, 3.2)

    def __init__(self, quick: bool) -> None:
        taught, tested = read("train"), read("test")
        if quick:
            taught, tested = (
                taught.only(np.arange(270) % 5 == 0),
                tested.only(np.arange(370) % 15 == 0),
            )
        self.tests = [_case(taught, tested)]
        # A speaker's neighbouring utterances are alike, so a fold is a run of them.
        each = len(taught.speakers) // len(_SPEAKERS)
        folds = np.tile(np.arange(each) * _FOLDS // each, len(_SPEAKERS))
        self.validation = [
            _case(taught.only(folds != fold), taught.only(folds == fold))
            for fold in range(1 if quick else _FOLDS)
        ]
        self.published = {name: {"error_rate": value} for name, value in _TABLE_V.items()}
        ours = {
            f"{moments} moments, duration weight {weight:g}": partial(_by_states, moments, weight)
            for moments, weight in product((8, 5), (2.0, 4.0))
        }
        self.methods = {
            "esgp": TunedMethod(ours),
            "esgp-paper": TunedMethod.fixed(_by_divergence),
            "ghmm": _hmms([np.inf]),
            "shmm": _hmms([5.0, 15.0]),
            "mean": TunedMethod.fixed(_by_nearest_mean, 1),
        }

    def measure(self, model: Scorer, case: Case) -> ScoredAnswers:
        chosen = model(case.shown).argmax(axis=1)
        return ScoredAnswers({"error_rate": chosen != case.truths[0]}, [chosen])

    def loss(self, model: Scorer, case: Case) -> float:
        """Errors are too few to choose by, so near misses count too: the loss of the margins."""
        scores = model(case.shown)
        right = case.truths[0][:, None] == _SPEAKERS
        margins = scores[right] - np.where(right, -np.inf, scores).max(axis=1)
        return float(np.mean(expit(-10 * margins / np.median(np.abs(margins)))))

    def draw(self, axes: Axes, case: Case, answers: list[Array]) -> None:
        counts = confusion_matrix(case.truths[0], answers[0], labels=_SPEAKERS)
        axes.imshow(np.sqrt(counts), cmap="Blues", vmax=15, extent=(0.5, 9.5, 9.5, 0.5))
        for true, chosen in np.argwhere(counts):
            colour = "black" if true == chosen else "tab:red"
            axes.text(
                chosen + 1, true + 1, counts[true, chosen], ha="center", va="center", c=colour
            )
        axes.set(xlabel="chosen", ylabel="true", xticks=_SPEAKERS + 1, yticks=_SPEAKERS + 1)

    def trace(self, model: Scorer, case: Case, index: int) -> Trace:
        """A step is an utterance, and its value is the speaker's number."""
        truth, chosen = (
            each[:, None] + 1.0 for each in (case.truths[0], *self.measure(model, case).answers)
        )
        return Trace(truth, chosen, np.zeros_like(truth))


def _case(taught: Labelled, tested: Labelled) -> Case:
    return Case(taught, tested.utterances, [tested.speakers])


def _by_states(moments: int, weight: float, train: Labelled, seed: int) -> Scorer:
    return StateClassifier(moments=moments, duration_weight=weight, seed=seed).fit(*train).scores


def _by_divergence(train: Labelled, seed: int) -> Scorer:
    readout = GaussianProcess(evidence_points=200, iterations=20)
    model = replace(table_one(5, 0.998, 0.1, 0, 0.0), seed=seed, readout=readout)
    return DivergenceClassifier(model).fit(*train).scores


def _hmms(freedoms: list[float]) -> TunedMethod:
    candidates = {
        f"ν {freedom:g}, prior of {prior:g} frames": partial(_by_hmms, freedom, prior)
        for freedom, prior in product(freedoms, (20.0, 200.0))
    }
    return TunedMethod(candidates, _HMM_SEEDS, f"{_HMM_SEEDS} seeds at most")


def _by_hmms(freedom: float, prior_frames: float, train: Labelled, seed: int) -> Scorer:
    """Three states of three components, as in the paper."""
    models = []
    for speaker in _SPEAKERS:
        own = train.only(train.speakers == speaker).utterances
        model = MixtureHMM(3, 3, freedom, prior_frames, seed)
        models.append(model.fit(np.vstack(own), [len(each) for each in own]))
    return lambda heard: np.array([[model.score(each) for model in models] for each in heard])


def _by_nearest_mean(train: Labelled, seed: int) -> Scorer:
    spoken = np.array([each.mean(axis=0) for each in train.utterances])
    means = np.array([spoken[train.speakers == speaker].mean(axis=0) for speaker in _SPEAKERS])
    return lambda heard: -np.array([np.sum((each.mean(axis=0) - means) ** 2, 1) for each in heard])


def run(settings: BenchSettings) -> list[Row]:
    return run_tasks([Vowels(settings.quick)], settings)
