"""A picture of recordings against time, with what would be learned from them marked."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from esgp_ros.errors import EsgpError
from esgp_ros.evaluation.plots import literal
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.space import Kind
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.io.cutting import Mark
from esgp_ros.live.segmentation import CutSettings

MAX_PANELS = 100
_MAX_CHANNELS = 8
_TAKE, _LEFT_OUT = "#009E73", "#999999"
# A span of less than this share of the panel has its label upright.
_NARROW = 0.05


def draw_takes(marked: Sequence[tuple[Demonstration, list[Mark]]]) -> bytes:
    """A PNG with a panel for each kind of channel of each recording."""
    panels = [
        (one, marks, kind) for one, marks in marked for kind in dict.fromkeys(one.space.kinds)
    ]
    if not 0 < len(panels) <= MAX_PANELS:
        raise EsgpError(f"a plot holds 1 to {MAX_PANELS} panels, not {len(panels)}")
    figure = Figure(figsize=(12, 0.4 + 2.6 * len(panels)))
    for axes, (stream, marks, kind) in zip(
        figure.subplots(len(panels), squeeze=False)[:, 0], panels, strict=True
    ):
        _channels(axes, stream, kind)
        for mark in marks:
            _mark(axes, mark)
    figure.tight_layout()
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()


def _channels(axes: Axes, stream: Demonstration, kind: Kind) -> None:
    points = stream.points.copy()
    for quaternion in stream.space.quaternions:
        points[:, quaternion] = quaternions.continuous(points[:, quaternion])
    # A line across a gap would show a motion that nobody saw.
    gaps = np.flatnonzero(np.diff(stream.times) > CutSettings.max_gap) + 1
    times = np.insert(stream.times, gaps, np.nan)
    by_range = sorted(stream.space.columns(kind), key=lambda column: -np.ptp(points[:, column]))
    columns = sorted(by_range[:_MAX_CHANNELS])
    lines = axes.plot(times, np.insert(points[:, columns], gaps, np.nan, axis=0), linewidth=1.2)
    names = [literal(stream.space.names[column]) for column in columns]
    axes.legend(lines, names, loc="center left", bbox_to_anchor=(1, 0.5), fontsize="small")
    axes.set_title(literal(stream.name), loc="left", fontsize="medium")
    axes.set(xlabel="time (s)", ylabel=f"{kind.value} ({kind.unit})" if kind.unit else kind.value)
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + 0.25 * (high - low))


def _mark(axes: Axes, mark: Mark) -> None:
    axes.axvspan(mark.first, mark.last, color=_TAKE if mark.is_kept else _LEFT_OUT, alpha=0.2)
    low, high = axes.get_xlim()
    axes.text(
        (mark.first + mark.last) / 2,
        0.97,
        literal(mark.text),
        transform=axes.get_xaxis_transform(),
        rotation=90 if mark.last - mark.first < _NARROW * (high - low) else 0,
        horizontalalignment="center",
        verticalalignment="top",
        fontsize="small",
    )
