"""`esgp forecast`: print the rest of a motion as CSV."""

import argparse
import sys
import warnings
from dataclasses import replace
from pathlib import Path

from esgp_ros.arrays import Array
from esgp_ros.cli.inputs import add_input_arguments, read_inputs
from esgp_ros.cli.scene import add_object_argument, read_objects
from esgp_ros.cli.steering import add_steering_arguments, print_path, read_steering
from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.forecast import Status
from esgp_ros.imitation.library import SkillLibrary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model, or a folder of them")
    add_input_arguments(parser)
    parser.add_argument(
        "--observe", type=int, default=3, metavar="N", help="points to show (default: 3); 0 is all"
    )
    add_object_argument(parser)
    add_steering_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    library = SkillLibrary.load(arguments.model)
    given = read_objects(arguments)
    wanted = [name for name in library.objects if name not in given]
    motion = _first(read_inputs(arguments, library.rate, wanted, library.space.names))
    objects = {name: motion.objects[name] for name in wanted if name in motion.objects} | {**given}
    prefix = _prefix(motion, library, arguments.observe)
    forecast = library.forecast(prefix, objects=objects, **read_steering(arguments))
    if len(library) > 1:
        chances = library.recognize(prefix, objects=objects)
        ranked = sorted(chances.items(), key=lambda entry: -entry[1])
        print(", ".join(f"{name} {chance:.0%}" for name, chance in ranked), file=sys.stderr)
    if forecast.status is Status.UNFAMILIAR:
        warnings.warn("unfamiliar: these points fit no demonstration", EsgpWarning, stacklevel=1)
    print_path(library.space, forecast.times, forecast.mean, forecast.covariance)


def _first(motions: list[Demonstration]) -> Demonstration:
    motion, *others = motions
    if others:
        message = f"the input holds {len(others) + 1} motions; this is the first, {motion.name}"
        warnings.warn(message, EsgpWarning, stacklevel=1)
    return motion


def _prefix(motion: Demonstration, library: SkillLibrary, count: int) -> Array:
    wanted, given = library.observed_space, motion.space
    # A recording of the partner alone has x where the skill has person.x.
    if given.names == tuple(name.rpartition(".")[2] for name in wanted.names):
        given = replace(given, names=wanted.names)
    points = wanted.take(motion.points, given)
    if not 0 <= count <= len(points):
        raise EsgpError(
            f"cannot observe {count} points: {motion.name} has {len(points)} at {library.rate:g} Hz"
        )
    return points[: count or None]
