"""The flags that say where the objects and the obstacles are."""

import argparse
from collections.abc import Callable, Sequence

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.objects import Objects, checked_objects
from esgp_ros.geometry.obstacles import CLEARANCE, Box, Cylinder, Obstacle, Sphere

_SHAPES: dict[str, tuple[str, Callable[..., Obstacle]]] = {
    "sphere": ("RADIUS", Sphere),
    "box": ("LENGTH WIDTH HEIGHT", lambda pose, *size: Box(pose, size)),
    "cylinder": ("RADIUS HEIGHT", Cylinder),
}
_FORMS = ", ".join(f"{shape} X Y Z {sizes}" for shape, (sizes, _) in _SHAPES.items())
_POSE = "a quaternion may follow X Y Z"


def add_object_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--object",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "X"),
        help=f"where one of the skill's objects is: NAME X Y Z; {_POSE}; may be repeated",
    )


def add_obstacle_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--obstacle",
        nargs="+",
        action="append",
        default=[],
        metavar=("SHAPE", "X"),
        help=f"a solid, by its centre: {_FORMS}; {_POSE}; may be repeated",
    )
    parser.add_argument(
        "--clearance",
        type=float,
        default=CLEARANCE,
        metavar="METRES",
        help="how far the tool keeps from each obstacle (default: %(default)s)",
    )


def read_objects(arguments: argparse.Namespace) -> Objects:
    places = {}
    for name, *words in arguments.object:
        if name in places:
            raise EsgpError(f"--object {name} is given twice")
        places[name] = _numbers(f"--object {name}", words)
    return checked_objects(places)


def read_obstacles(arguments: argparse.Namespace) -> list[Obstacle]:
    return [_obstacle(shape, words) for shape, *words in arguments.obstacle]


def _obstacle(shape: str, words: Sequence[str]) -> Obstacle:
    if shape not in _SHAPES:
        raise EsgpError(f"--obstacle has no shape {shape!r}; give one of {_FORMS}")
    sizes, make = _SHAPES[shape]
    numbers = _numbers(f"--obstacle {shape}", words)
    placing = len(numbers) - len(sizes.split())
    if placing not in (3, 7):
        raise EsgpError(
            f"--obstacle {shape} has {len(numbers)} numbers; give X Y Z {sizes}; {_POSE}"
        )
    return make(numbers[:placing], *numbers[placing:])


def _numbers(flag: str, words: Sequence[str]) -> list[float]:
    try:
        return [float(word) for word in words]
    except ValueError as error:
        raise EsgpError(f"{flag} takes numbers, not {' '.join(words)!r}") from error
