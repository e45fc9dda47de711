"""`esgp bench all`: every experiment of the paper, in its order."""

from collections.abc import Callable

from esgp_ros.bench.paper.figure8 import Figure8
from esgp_ros.bench.paper.grasp import Grasp
from esgp_ros.bench.paper.henon import Henon
from esgp_ros.bench.paper.mackey_glass import MackeyGlass
from esgp_ros.bench.paper.mocap import Mocap
from esgp_ros.bench.paper.runner import run_tasks
from esgp_ros.bench.paper.task import Task
from esgp_ros.bench.paper.vowels import Vowels
from esgp_ros.bench.results import BenchSettings, Row

TASKS: dict[str, Callable[[bool], Task]] = {
    task.name: task for task in (MackeyGlass, Henon, Figure8, Grasp, Vowels, Mocap)
}


def run(settings: BenchSettings) -> list[Row]:
    return run_tasks([make(settings.quick) for make in TASKS.values()], settings)
