"""What learning found out about a skill."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ObjectUse:
    """
    Attributes:
        steps: the first and last step, of a typical take, of each stretch that follows the object.
        turns: whether the motion turns with it.
        was_moved, was_turned: whether the takes had it in different places, and turned differently.
    """

    name: str
    steps: tuple[tuple[int, int], ...]
    turns: bool
    was_moved: bool
    was_turned: bool

    def __str__(self) -> str:
        name = f"`{self.name}`"
        spans = " and ".join(f"{first}-{last}" for first, last in self.steps)
        found = f"steps {spans} follow {name}" if spans else f"no step follows {name}"
        if self.turns:
            found += ", and turn with it"
        elif spans and self.was_turned:
            found += ", but ignore its turn"
        if not self.was_moved:
            found += "; it never moved in the takes, so that goes by nearness and the gripper"
        if self.turns and not self.was_turned:
            found += "; it never turned in the takes, so they could not show whether that matters"
        return found


@dataclass(frozen=True)
class Report:
    """
    Attributes:
        expected_error: the RMSE of forecasts of left-out demonstrations from three points, in
            `unit`. None if there were too few demonstrations to tell.
        coverage: the share of left-out points inside the 95% region, or None likewise.
        misfits: the names of demonstrations that the others do not explain.
        unit: that of the positions or, if there are none, of the joints; "" for plain channels.
        plan_errors: for each place at which the demonstrations stop together, in order, how far the
            plan from a demonstration's start passes from its stop, on average.
        objects: how the motion goes with each.
    """

    expected_error: float | None = None
    coverage: float | None = None
    misfits: tuple[str, ...] = ()
    unit: str = ""
    plan_errors: tuple[float, ...] = ()
    objects: tuple[ObjectUse, ...] = ()

    @property
    def calibrated(self) -> bool:
        return self.coverage is not None

    def __str__(self) -> str:
        lines = [
            "too few demonstrations to calibrate on, so the uncertainty is a guess; "
            "teach at least three that differ"
        ]
        if self.expected_error is not None:
            error = with_unit(self.expected_error, self.unit)
            lines = [
                f"expected error from three points: {error} (RMSE, left out)",
                f"coverage of the 95% band: {self.coverage:.0%}",
            ]
        lines += [_describe_plan(self.plan_errors, self.unit)] if self.plan_errors else []
        lines += map(str, self.objects)
        lines += [f"{name} does not fit the other demonstrations" for name in self.misfits]
        return "\n".join(lines)


def _describe_plan(errors: tuple[float, ...], unit: str) -> str:
    places = "the place" if len(errors) == 1 else f"each of the {len(errors)} places"
    return f"the plan passes within {with_unit(max(errors), unit)} of {places} where the takes stop"


def with_unit(value: float, unit: str) -> str:
    return f"{round(value, 6):.3g} {unit or 'in the units of the channels'}"
