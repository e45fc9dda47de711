"""A picture of a plan over the demonstrations that it comes from."""

import math

import numpy as np
from matplotlib.figure import Figure

from esgp_ros.arrays import Array
from esgp_ros.evaluation.metrics import distance_columns
from esgp_ros.evaluation.plots import COLOURS, MAX_CHANNELS, png
from esgp_ros.geometry.space import Kind
from esgp_ros.imitation.plan import Plan
from esgp_ros.imitation.skill import Skill

_ACROSS, _MOST_TAKES = 3, 30
_UNITS = {Kind.POSITION: " (m)", Kind.JOINT: " (rad)"}


def plan_picture(skill: Skill, start: Array, plan: Plan) -> bytes:
    """A PNG of the path in the plane where it moves most, and of each channel against time."""
    space, takes = skill.space, skill.demonstrations[:_MOST_TAKES]
    times, points = np.append(0, plan.times), np.vstack([start, plan.points])
    by_size = np.argsort(-np.ptp(points, axis=0), kind="stable").tolist()
    plane = sorted([column for column in by_size if column in distance_columns(space)][:2])
    # A dollar sign would start a formula.
    names = [name.replace("$", r"\$") for name in space.names]
    labels = [name + _UNITS.get(kind, "") for name, kind in zip(names, space.kinds, strict=True)]
    channels = sorted(by_size[: MAX_CHANNELS + 1])
    rows = math.ceil((len(channels) + (len(plane) == 2)) / _ACROSS)
    figure = Figure(figsize=(12, 3.2 * rows))
    # Column 0 is the time.
    panels = [[1 + column for column in plane]] * (len(plane) == 2) + [[0, 1 + c] for c in channels]
    labels.insert(0, "time (s)")
    for index, (across, up) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, _ACROSS, index)
        for take in takes:
            table = np.column_stack([take.times - take.times[0], take.points])
            [shown] = axes.plot(table[:, across], table[:, up], color="0.75", linewidth=1)
        table = np.column_stack([times, points])
        [planned] = axes.plot(table[:, across], table[:, up], "o-", color=COLOURS[1], markevery=[0])
        axes.set(xlabel=labels[across], ylabel=labels[up])
        if across:
            axes.set_aspect("equal", adjustable="datalim")
    figure.axes[0].legend([shown, planned], ["demonstrations", "plan"], frameon=False)
    return png(figure)
