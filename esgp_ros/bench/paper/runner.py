"""Runs tasks: chooses each method's settings by validation, then tests it on every reservoir."""

import io
import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from esgp_ros.arrays import Array
from esgp_ros.bench.paper.task import RESERVOIRS, Learner, Task, TunedMethod
from esgp_ros.bench.results import BenchSettings, Row
from esgp_ros.errors import EsgpError
from esgp_ros.files import write_atomically

_PANELS_WIDTH = 13.0  # inches


class MethodRun(NamedTuple):
    """One method with one seed, on all the cases."""

    scores: dict[str, Array]
    answers: list[Array]  # to the first case


def run_tasks(tasks: Sequence[Task], settings: BenchSettings) -> list[Row]:
    check_methods(tasks, settings.methods)
    if not settings.jobs:
        raise EsgpError("jobs is 0; give a number of workers, or -1 for one a core")
    if settings.plots:
        Path(settings.plots).mkdir(parents=True, exist_ok=True)
    return [row for task in tasks for row in _run_task(task, settings)]


def check_methods(tasks: Sequence[Task], names: Sequence[str]) -> None:
    known = dict.fromkeys(name for task in tasks for name in task.methods)
    for name in names:
        if name not in known:
            raise EsgpError(f"this benchmark has no method {name!r}; it has {', '.join(known)}")


def choose(task: Task, method: TunedMethod, settings: BenchSettings) -> str:
    """The candidate with the least loss on the task's validation cases, with the first seed."""
    names = list(method.candidates)[: 2 if settings.quick else None]
    if len(names) == 1:
        return names[0]
    calls = [(task, method.candidates[name]) for name in names]
    losses = _in_parallel(_validate, calls, settings.jobs, f"{task.name}: tuning")
    return names[int(np.argmin(np.nan_to_num(losses, nan=np.inf)))]


def learn_and_test(task: Task, learn: Learner, seed: int) -> tuple[list[Any], MethodRun]:
    """A model for each case. On one thread, so that `seconds` compares methods under any load."""
    models, outcomes = [], []
    with threadpool_limits(1):
        for case in task.tests:
            start = time.thread_time()
            models.append(learn(case.train, seed))
            seconds = time.thread_time() - start
            outcomes.append(task.measure(models[-1], case))
            outcomes[-1].scores["seconds"] = np.array([seconds])
    scores = {
        metric: np.concatenate([outcome.scores[metric] for outcome in outcomes])
        for metric in outcomes[0].scores
    }
    return models, MethodRun(scores, outcomes[0].answers)


def _run_task(task: Task, settings: BenchSettings) -> list[Row]:
    names = [name for name in task.methods if name in (settings.methods or task.methods)]
    if not names:
        return []
    wanted = settings.seeds or (1 if settings.quick else RESERVOIRS)
    chosen = {name: choose(task, task.methods[name], settings) for name in names}
    plan = [
        (name, seed)
        for name in names
        for seed in range(min(wanted, task.methods[name].most_seeds or wanted))
    ]
    calls = [(task, task.methods[name].candidates[chosen[name]], seed) for name, seed in plan]
    runs: dict[str, list[MethodRun]] = {name: [] for name in names}
    for (name, _), run in zip(
        plan, _in_parallel(_test, calls, settings.jobs, task.name), strict=True
    ):
        runs[name].append(run)

    print(f"{task.name}, against the paper: {task.differences}", file=sys.stderr)
    for name in names:
        if handicap := task.methods[name].handicap:
            print(f"{task.name}, {name}: {handicap}", file=sys.stderr)
    if settings.plots:
        _plot(task, runs, Path(settings.plots) / f"{task.name}.png")
    measured = [row for name in names for row in _rows(task, name, chosen[name], runs[name])]
    return [*measured, *_published(task)]


def _in_parallel(
    function: Callable[..., Any], calls: Sequence[tuple[Any, ...]], jobs: int, title: str
) -> list[Any]:
    # Not every cluster back end can hand results over as they come, so the bar counts dispatches.
    progress = tqdm(calls, title, disable=None, leave=False)
    return list(Parallel(jobs)(delayed(function)(*arguments) for arguments in progress))


def _validate(task: Task, learn: Learner) -> float:
    with threadpool_limits(1):
        return float(np.mean([task.loss(learn(case.train, 0), case) for case in task.validation]))


def _test(task: Task, learn: Learner, seed: int) -> MethodRun:
    return learn_and_test(task, learn, seed)[1]


def _rows(task: Task, name: str, chosen: str, runs: list[MethodRun]) -> Iterator[Row]:
    remarks = {"settings": chosen, "handicap": task.methods[name].handicap}
    groups = np.array([group for case in task.tests for group in case.names])
    for metric in runs[0].scores:
        values = np.array([run.scores[metric] for run in runs], dtype=float)
        notes: dict[str, str | float] = {key: text for key, text in remarks.items() if text}
        notes["seeds"] = len(runs)
        if len(runs) > 1:
            notes["spread"] = float(values.mean(axis=1).std(ddof=1))
        if metric == task.criterion:
            for group in dict.fromkeys(groups):
                notes[f"on {group}"] = float(values[:, groups == group].mean())
        yield Row(task.name, name, metric, float(values.mean()), notes=notes)


def _published(task: Task) -> list[Row]:
    notes: dict[str, str | bool] = {"published": True, "differences": task.differences}
    return [
        Row(task.name, f"published {name}", metric, value, notes=notes)
        for name, figures in task.published.items()
        for metric, value in figures.items()
    ]


def _plot(task: Task, runs: Mapping[str, list[MethodRun]], path: Path) -> None:
    """A panel for each method, with the first reservoir on the first case."""
    width, height = task.panel_size
    lines = math.ceil(len(runs) / (_PANELS_WIDTH // width))
    columns = math.ceil(len(runs) / lines)
    figure = Figure((columns * width, lines * height + 0.4), constrained_layout=True)
    figure.suptitle(task.caption)
    for number, (name, (first, *_)) in enumerate(runs.items(), start=1):
        axes = figure.add_subplot(lines, columns, number, title=name)
        task.draw(axes, task.tests[0], first.answers)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=90)
    write_atomically(path, picture.getvalue())
