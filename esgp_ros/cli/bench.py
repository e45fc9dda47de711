"""`esgp bench TASK`: run a benchmark, print its table and, if asked, store it as JSON."""

import argparse
import json
from importlib import import_module
from pathlib import Path

from esgp_ros.bench.results import BenchSettings, Row, format_table
from esgp_ros.cli.flags import add_flags, read_flags
from esgp_ros.errors import EsgpError
from esgp_ros.files import write_atomically

# Each module has `run(settings: BenchSettings) -> list[Row]`.
TASKS = {
    "imitation": "esgp_ros.bench.imitation.forecasting",
    "stress": "esgp_ros.bench.imitation.stress",
    "recognition": "esgp_ros.bench.imitation.recognition",
    "steering": "esgp_ros.bench.imitation.steering",
    "orientation": "esgp_ros.bench.imitation.orientation",
    "rhythms": "esgp_ros.bench.imitation.rhythms",
    "manipulation": "esgp_ros.bench.manipulation.success",
    "handover": "esgp_ros.bench.handover",
    "settings": "esgp_ros.bench.imitation.settings",
    "speed": "esgp_ros.bench.speed",
    "live": "esgp_ros.harness.live_bench",
    "mackey-glass": "esgp_ros.bench.paper.mackey_glass",
    "henon": "esgp_ros.bench.paper.henon",
    "figure8": "esgp_ros.bench.paper.figure8",
    "grasp": "esgp_ros.bench.paper.grasp",
    "vowels": "esgp_ros.bench.paper.vowels",
    "mocap": "esgp_ros.bench.paper.mocap",
    "all": "esgp_ros.bench.paper.every_task",
    "pendulum": "esgp_ros.bench.nonstationary.pendulum",
    "jumps": "esgp_ros.bench.nonstationary.jumps",
    "contact": "esgp_ros.bench.nonstationary.contact",
    "tracking": "esgp_ros.bench.tracking",
    "robot": "esgp_ros.bench.robot",
    "reading": "esgp_ros.bench.reading",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS, metavar="TASK", help=", ".join(TASKS))
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the rows here")
    add_flags(parser, BenchSettings)


def run(arguments: argparse.Namespace) -> None:
    settings = read_flags(arguments, BenchSettings)
    try:
        rows: list[Row] = import_module(TASKS[arguments.task]).run(settings)
    except ModuleNotFoundError as error:
        extra = "manipulation" if arguments.task == "manipulation" else "bench"
        raise EsgpError(
            f"this benchmark needs {error.name}; in the checkout, run: pip install '.[{extra}]'"
        ) from error
    print(format_table(rows))
    if arguments.json:
        records = [row.as_record() for row in rows]
        write_atomically(arguments.json, json.dumps(records, indent=1).encode())
