"""`esgp sim`: the five nodes teach a simulated robot, which then does the task for new people."""

import argparse
import tempfile
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from esgp_ros.cli.flags import add_flags, read_flags
from esgp_ros.errors import EsgpError
from esgp_ros.sim.settings import ShowSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_flags(parser, ShowSettings)
    parser.add_argument(
        "--mode",
        choices=("auto", "follow", "complete"),
        default="auto",
        help="the generator's mode, in a reach; auto is follow (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    show = read_flags(arguments, ShowSettings)
    if show.animation:
        # The nodes run in a folder of their own.
        show = replace(show, animation=str(Path(show.animation).expanduser().absolute()))
    if find_spec("rclpy") is None:
        raise EsgpError("the simulation needs rclpy: source ROS 2, or run: pip install '.[ros]'")
    from esgp_ros.harness.local_graph import LocalGraph
    from esgp_ros.harness.sim_graph import run_show

    with tempfile.TemporaryDirectory(prefix="esgp-sim-") as own, LocalGraph(Path(own)) as graph:
        run_show(graph, show, arguments.mode, lambda line: print(line, flush=True))
