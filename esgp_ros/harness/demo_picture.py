"""The demo's picture: the reach seen from the side, and each coordinate against time."""

import io
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from scipy.spatial import ConvexHull
from scipy.stats import chi2

from esgp_ros.arrays import Array
from esgp_ros.harness.demo import DemoResult

_Style = dict[str, Any]
_CM = 100.0
_SIDE_VIEW = [1, 2]
_BAND = "#cfe2f7"
_TAUGHT: _Style = {"color": "#a9afb7", "linewidth": 0.9}
_FORECAST: _Style = {"color": "#1668c1", "linewidth": 2.6}
_TRUTH: _Style = {"color": "#1c1f24", "linewidth": 1.5, "linestyle": (0, (4, 2))}
_SEEN: _Style = {"color": "#e8590c", "edgecolor": "white", "linewidth": 0.6, "zorder": 5}


def draw(outcome: DemoResult, summary: str) -> bytes:
    """As a PNG."""
    figure = Figure(figsize=(10, 4.7), dpi=110)
    grid = figure.add_gridspec(
        3, 2, width_ratios=(2.1, 1), left=0.06, right=0.98, top=0.83, bottom=0.19, wspace=0.16
    )
    side = figure.add_subplot(grid[:, 0])
    _draw_side_view(side, outcome)
    for axis, name in enumerate("xyz"):
        panel = figure.add_subplot(grid[axis, 1])
        _draw_coordinate(panel, outcome, axis)
        panel.set_ylabel(f"{name} (cm)")
        panel.tick_params(labelbottom=name == "z")
    panel.set_xlabel("time (s)")
    for axes in figure.axes:
        axes.spines["top"].set_visible(False)
        axes.spines["right"].set_visible(False)
    figure.align_ylabels(figure.axes[1:])
    figure.text(0.06, 0.93, "Three points in, the whole reach out", fontsize=15, weight="bold")
    figure.text(0.06, 0.875, f"Simulated people and stereo cameras. {summary}.", color="#555b63")
    figure.legend(*side.get_legend_handles_labels(), loc="lower center", ncol=5, frameon=False)
    png = io.BytesIO()
    figure.savefig(png, format="png")
    return png.getvalue()


def _draw_side_view(axes: Axes, outcome: DemoResult) -> None:
    for number, shown in enumerate(outcome.demonstrations):
        label = None if number else f"{len(outcome.demonstrations)} demonstrations"
        axes.plot(*_CM * shown[:, _SIDE_VIEW].T, label=label, **_TAUGHT)
    along, up = _CM * outcome.prefix[:, _SIDE_VIEW].T
    axes.scatter(along, up, s=70, label="3 points seen", **_SEEN)
    axes.plot(*_CM * outcome.mean[:, _SIDE_VIEW].T, label="forecast", **_FORECAST)
    for number, outline in enumerate(_swept_ellipses(outcome)):
        label = None if number else "95% band"
        axes.add_patch(Polygon(_CM * outline, color=_BAND, label=label, zorder=0))
    axes.plot(*_CM * outcome.truth[:, _SIDE_VIEW].T, label="what the hand then did", **_TRUTH)
    axes.set(xlabel="y, along the table (cm)", ylabel="z, height (cm)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.autoscale_view()


def _swept_ellipses(outcome: DemoResult) -> list[Array]:
    """The outline around each two successive 95% ellipses."""
    variances, directions = np.linalg.eigh(outcome.covariance[:, _SIDE_VIEW][:, :, _SIDE_VIEW])
    radii = np.sqrt(chi2.ppf(0.95, 2) * np.maximum(variances, 1e-12))
    angles = np.linspace(0, 2 * np.pi, 48)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    rims = np.einsum("nij,nj,kj->nki", directions, radii, circle)
    rims += outcome.mean[:, None, _SIDE_VIEW]
    pairs = np.concatenate([rims[:-1], rims[1:]], axis=1)
    return [pair[ConvexHull(pair).vertices] for pair in pairs]


def _draw_coordinate(axes: Axes, outcome: DemoResult, axis: int) -> None:
    def curve(points: Array, first: int = 0) -> tuple[Array, Array]:
        return (first + np.arange(len(points))) / outcome.rate, _CM * points[:, axis]

    seen = len(outcome.prefix)
    times, mean = curve(outcome.mean, seen)
    half_width = _CM * np.sqrt(chi2.ppf(0.95, 1) * outcome.covariance[:, axis, axis])
    axes.fill_between(times, mean - half_width, mean + half_width, color=_BAND, linewidth=0)
    axes.plot(times, mean, **_FORECAST)
    axes.plot(*curve(outcome.truth, seen), **_TRUTH)
    axes.scatter(*curve(outcome.prefix), s=24, **_SEEN)
