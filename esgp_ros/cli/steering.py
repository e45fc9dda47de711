"""What `esgp forecast` and `esgp plan` share: the steering flags, and the printed table."""

import argparse
import csv
import sys
from typing import Any

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry.space import Space


def add_steering_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--goal", type=float, nargs="+", metavar="X", help="where to end")
    parser.add_argument(
        "--via",
        type=float,
        nargs="+",
        action="append",
        default=[],
        metavar=("SECONDS", "X"),
        help="a point to pass, that long after the prefix; may be repeated",
    )
    parser.add_argument("--speed", type=float, default=1.0, help="0.5 takes twice as long")
    parser.add_argument("--horizon", type=float, metavar="SECONDS", help="how far to go")


def read_steering(arguments: argparse.Namespace) -> dict[str, Any]:
    via = [(seconds, point) for seconds, *point in arguments.via]
    return {"via": via} | {name: getattr(arguments, name) for name in ("goal", "speed", "horizon")}


def print_path(space: Space, times: Array, points: Array, covariance: Array) -> None:
    spread = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
    # A spreadsheet would run a name that begins as a formula does.
    names = ["'" * name.lstrip().startswith(tuple("=+-@")) + name for name in space.names]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["time", *names, *(f"std_{name}" for name in space.tangent_names)])
    for row in np.column_stack([times, points, spread]):
        writer.writerow(f"{value:.12g}" for value in row)
