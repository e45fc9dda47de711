"""`esgp plan`: print the whole motion that a robot would make, as CSV."""

import argparse
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.cli import scene
from esgp_ros.cli.steering import add_steering_arguments, print_path, read_steering
from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.files import write_atomically
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.forecast import Status
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.imitation.skill import Skill


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model, or a folder of them")
    parser.add_argument("--skill", metavar="NAME", help="which of a folder's skills")
    parser.add_argument(
        "--start",
        type=float,
        nargs="+",
        metavar="X",
        help="every observed channel, or the positions alone (default: the most central take's)",
    )
    scene.add_object_argument(parser)
    scene.add_obstacle_arguments(parser)
    add_steering_arguments(parser)
    parser.add_argument("--plot", type=Path, metavar="PNG", help="draw it over the demonstrations")


def run(arguments: argparse.Namespace) -> None:
    if arguments.plot and arguments.plot.suffix.lower() != ".png":
        raise EsgpError(f"--plot writes a picture; name a .png file, not {arguments.plot}")
    skill = _skill(SkillLibrary.load(arguments.model), arguments.skill)
    objects, obstacles = scene.read_objects(arguments), scene.read_obstacles(arguments)
    if missing := [name for name in skill.needed_objects if name not in objects]:
        posed = {use.name for use in skill.report.objects if use.turns and use.was_turned}
        flags = [f"--object {name} X Y Z{' QX QY QZ QW' * (name in posed)}" for name in missing]
        raise EsgpError(f"the skill follows objects; say where they are: {' '.join(flags)}")
    takes = skill.demonstrations_for(objects)
    start = _start(takes, skill.observed_space, arguments.start)
    options = read_steering(arguments) | {"clearance": arguments.clearance}
    plan = skill.plan(start[None], objects=objects, obstacles=obstacles, **options)
    if plan.status is Status.UNFAMILIAR:
        warnings.warn("unfamiliar: no demonstration starts near there", EsgpWarning, stacklevel=1)
    if arguments.plot:
        # Matplotlib takes a second to import.
        from esgp_ros.evaluation.plan_plot import plan_picture

        picture = plan_picture(skill, takes, start, plan, obstacles)
        write_atomically(arguments.plot, picture)
    print_path(skill.space, plan.times, plan.points, plan.covariance)


def _skill(library: SkillLibrary, name: str | None) -> Skill:
    if name is None and len(library) == 1:
        return next(iter(library.values()))
    if name is None or name not in library:
        raise EsgpError(f"give --skill, with one of {', '.join(map(repr, library))}")
    return library[name]


def _start(takes: Sequence[Demonstration], space: Space, given: list[float] | None) -> Array:
    """What is not given comes from the nearest start of a demonstration."""
    if given is not None and len(given) == len(space.names):
        return np.array(given)
    starts = np.array([space.take(one.points[0], one.space) for one in takes])
    columns = space.columns(Kind.POSITION) or list(range(len(space.names)))
    if given is not None and len(given) != len(columns):
        sizes = " or ".join(map(str, sorted({len(columns), len(space.names)})))
        raise EsgpError(f"--start has {len(given)} numbers, not {sizes}: {', '.join(space.names)}")
    wanted = starts[:, columns].mean(axis=0) if given is None else given
    start: Array = starts[np.linalg.norm(starts[:, columns] - wanted, axis=1).argmin()]
    if given is not None:
        start[columns] = given
    return start
