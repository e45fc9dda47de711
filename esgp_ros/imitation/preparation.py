"""Demonstrations as a skill keeps them: cleaned, checked, named, in one space and at one rate."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import LARGEST, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import angles
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.cleaning import cleaned
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.plausibility import check_plausible
from esgp_ros.model.protocol import WARM_UP

MAX_DEMONSTRATIONS = 2_000
MAX_STEPS = 50_000
MAX_VALUES = 10_000_000


def prepared(given: Iterable[Demonstration | ArrayLike], rate: float) -> tuple[Demonstration, ...]:
    """A plain array (n, d) is taken to be at `rate` already."""
    motions = [_as_demonstration(one, number, rate) for number, one in enumerate(given, 1)]
    if not motions:
        raise EsgpError("a skill needs at least one demonstration")
    space = _common_space(motions)
    check_size([(one.times[-1] - one.times[0]) * rate for one in motions], space, rate)
    names = _distinct([one.name for one in motions])
    fitted = [_fitted(*named, space, rate) for named in zip(motions, names, strict=True)]
    return _in_one_turn(fitted)


def listed(given: Iterable[Demonstration | ArrayLike]) -> list[Demonstration | ArrayLike]:
    """The demonstrations, unless `given` is one motion, or the name of a file."""
    if isinstance(given, str | PathLike):
        raise EsgpError("a skill takes demonstrations, not a path; use read_demonstrations(path)")
    is_table = isinstance(given, np.ndarray) and given.ndim == 2
    if is_table or isinstance(given, Demonstration):
        raise EsgpError("a skill takes a list of demonstrations; put a single one in a list")
    return list(given)


def check_size(steps: list[float], space: Space, rate: float) -> None:
    """`steps` has the length of each demonstration."""
    if len(steps) > MAX_DEMONSTRATIONS:
        raise EsgpError(
            f"{len(steps):,} demonstrations are over the limit of {MAX_DEMONSTRATIONS:,}"
        )
    if max(steps) > MAX_STEPS or sum(steps) * len(space.names) > MAX_VALUES:
        raise EsgpError(
            f"at {rate:g} Hz the demonstrations are over the limit of {MAX_STEPS:,} steps each, or "
            f"of {MAX_VALUES:,} numbers in all; cut them into motions, or lower the rate"
        )


def _as_demonstration(given: Demonstration | ArrayLike, number: int, rate: float) -> Demonstration:
    if isinstance(given, Demonstration):
        return given
    points = finite_array(given, f"demonstration {number}", (None, None))
    return Demonstration(np.arange(len(points)) / rate, points)


def _common_space(motions: list[Demonstration]) -> Space:
    space = next((one.space for one in motions if not one.space.is_bare), motions[0].space)
    return replace(space, frame=next((one.space.frame for one in motions if one.space.frame), ""))


def _distinct(names: list[str]) -> list[str]:
    """A motion with no name gets a number, and a name that is taken gets one after it."""
    taken, result = set(names), []
    for index, name in enumerate(names):
        if not name or name in result:
            numbers = count(2 if name else index + 1)
            options = (f"{name} ({number})" if name else str(number) for number in numbers)
            name = next(option for option in options if option not in taken)
        taken.add(name)
        result.append(name)
    return result


def _in_one_turn(takes: list[Demonstration]) -> tuple[Demonstration, ...]:
    """A joint that starts at π in one take and at -π in the next starts in the same place."""
    starts = np.array([take.points[0] for take in takes])
    usual = np.sort(starts, axis=0)[len(takes) // 2]
    shifts = angles.unwrapped_to(starts, usual, takes[0].space) - starts
    return tuple(
        replace(take, points=take.points + shift) if shift.any() else take
        for take, shift in zip(takes, shifts, strict=True)
    )


def _fitted(motion: Demonstration, name: str, space: Space, rate: float) -> Demonstration:
    try:
        points = space.take(motion.points, motion.space)
        named = replace(motion, points=points, space=space, name=name)
        clean = cleaned(named, f"demonstration {name!r}")
        check_plausible(clean)
        fitted = clean.resampled(rate)
    except EsgpError as error:
        raise EsgpError(f"demonstration {name!r}: {error}") from error
    if len(fitted.points) <= WARM_UP:
        raise EsgpError(
            f"demonstration {name!r} is too short: it has {len(fitted.points)} points at "
            f"{rate:g} Hz, and needs at least {WARM_UP + 1}"
        )
    if np.abs(fitted.points).max() > LARGEST:
        raise EsgpError(f"demonstration {name!r} holds a number over the limit of {LARGEST:g}")
    return fitted
