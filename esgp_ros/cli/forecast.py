"""`esgp forecast`: print the rest of a motion as CSV."""

import argparse
import csv
import sys
import warnings
from pathlib import Path

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.cli.inputs import add_input_arguments, read_inputs
from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.forecast import Forecast, Status
from esgp_ros.imitation.library import SkillLibrary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model, or a folder of them")
    add_input_arguments(parser)
    parser.add_argument(
        "--observe", type=int, default=3, metavar="N", help="points to show (default: 3); 0 is all"
    )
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
    parser.add_argument("--horizon", type=float, metavar="SECONDS", help="how far to forecast")


def run(arguments: argparse.Namespace) -> None:
    library = SkillLibrary.load(arguments.model)
    prefix = _prefix(arguments, library)
    via = [(seconds, point) for seconds, *point in arguments.via]
    forecast = library.forecast(prefix, arguments.goal, via, arguments.speed, arguments.horizon)
    if len(library) > 1:
        ranked = sorted(library.recognize(prefix).items(), key=lambda entry: -entry[1])
        print(", ".join(f"{name} {chance:.0%}" for name, chance in ranked), file=sys.stderr)
    if forecast.status is Status.UNFAMILIAR:
        warnings.warn("unfamiliar: these points fit no demonstration", EsgpWarning, stacklevel=1)
    _write(forecast, library.space)


def _prefix(arguments: argparse.Namespace, library: SkillLibrary) -> Array:
    motion, *others = read_inputs(arguments, library.rate)
    if others:
        message = f"the input holds {len(others) + 1} motions; this is the first, {motion.name}"
        warnings.warn(message, EsgpWarning, stacklevel=1)
    points = library.space.take(motion.points, motion.space)
    if not 0 <= arguments.observe <= len(points):
        raise EsgpError(
            f"cannot observe {arguments.observe} points: "
            f"{motion.name} has {len(points)} at {library.rate:g} Hz"
        )
    return points[: arguments.observe or None]


def _write(forecast: Forecast, space: Space) -> None:
    spread = np.sqrt(np.diagonal(forecast.covariance, axis1=1, axis2=2))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["time", *space.names, *(f"std_{name}" for name in space.tangent_names)])
    for row in np.column_stack([forecast.times, forecast.mean, spread]):
        writer.writerow(f"{value:.12g}" for value in row)
