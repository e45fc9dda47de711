"""A picture of a plan over the demonstrations that it comes from."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from esgp_ros.arrays import Array
from esgp_ros.evaluation.metrics import response_space
from esgp_ros.evaluation.plots import COLOURS, MAX_CHANNELS, draw_objects, literal, main_plane, png
from esgp_ros.geometry.obstacles import Obstacle
from esgp_ros.geometry.space import Kind
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.plan import Plan
from esgp_ros.imitation.skill import Skill

_ACROSS, _MOST_TAKES = 3, 30
_VIEWS = ((0, 1), (0, 2), (1, 2))


def plan_picture(
    skill: Skill,
    takes: Sequence[Demonstration],
    start: Array,
    plan: Plan,
    obstacles: Sequence[Obstacle] = (),
) -> bytes:
    """A PNG of the path, and of each channel against time. `takes` hold the plan's objects."""
    space, objects, first = skill.space, takes[0].objects, plan.points[0].copy()
    first[[space.names.index(name) for name in skill.observed_space.names]] = start
    # The time is the last column.
    tables = [np.column_stack([np.vstack([first, plan.points]), np.append(0, plan.times)])]
    tables += [np.column_stack([t.points, t.times - t.times[0]]) for t in takes[:_MOST_TAKES]]
    # Rounding error in a channel that stays still would fill its panel.
    planned, *taught = (table.round(9) for table in tables)
    units = [f" ({kind.unit})" if kind.unit else "" for kind in space.kinds]
    labels = [literal(name) + unit for name, unit in zip(space.names, units, strict=True)]
    labels.append("time (s)")

    sizes = np.ptp(planned[:, :-1], axis=0)
    by_size = np.argsort(-sizes, kind="stable").tolist()
    plane = main_plane(sizes, space, response_space(space, skill.observed_space))
    position = space.columns(Kind.POSITION)
    # One view may hide a fork, or make a path that passes over a solid seem to cross it.
    is_spatial = objects or obstacles or len(position) == 3
    views = [[position[a], position[b]] for a, b in _VIEWS] if is_spatial else [plane]
    panels = [view for view in views if len(view) == 2]
    panels += [[-1, column] for column in sorted(by_size[: MAX_CHANNELS + 1])]

    rows = math.ceil(len(panels) / _ACROSS)
    figure = Figure(figsize=(12, 3.2 * rows))
    for index, (across, up) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, _ACROSS, index)
        for table in taught:
            [shown] = axes.plot(table[:, across], table[:, up], color="0.75", linewidth=1)
        [line] = axes.plot(*planned[:, [across, up]].T, "o-", color=COLOURS[1], markevery=[0])
        axes.set(xlabel=labels[across], ylabel=labels[up])
        if across >= 0:
            axes.set_aspect("equal", adjustable="datalim")
            draw_objects(axes, takes[0], [across, up])
            for obstacle in obstacles:
                _draw_outline(axes, obstacle, [position.index(across), position.index(up)])
    names = ["moved takes" if objects else "takes", "plan"]
    figure.axes[-1].legend([shown, line], names, loc="lower right", bbox_to_anchor=(1, 1), ncol=2)
    return png(figure)


def _draw_outline(axes: Axes, obstacle: Obstacle, view: list[int]) -> None:
    """A convex solid's outline is where it is nearest to a far circle in the plane of the view."""
    angles = np.linspace(0, 2 * np.pi, 90)
    circle = np.tile(obstacle.pose.translation, (len(angles), 1))
    circle[:, view] += 1e4 * np.column_stack([np.cos(angles), np.sin(angles)])
    axes.fill(*(circle - obstacle.away(circle))[:, view].T, color=COLOURS[0], alpha=0.4)
