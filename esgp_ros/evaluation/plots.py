"""The report's figures, as SVG. None of this touches pyplot, so it needs no screen."""

import io
import math
import warnings

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from scipy.special import chdtri, ndtri

from esgp_ros.arrays import Array
from esgp_ros.evaluation import metrics
from esgp_ros.evaluation.episodes import OURS, Episode, ScoredForecast
from esgp_ros.evaluation.summary import Evaluation
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.demonstration import Demonstration

# One for each main prefix. Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ("#E69F00", "#0072B2", "#009E73")
MAX_CHANNELS = 7
_PANELS_ACROSS = 4
_ELLIPSES = 10


def overview(evaluation: Evaluation) -> str:
    figure = Figure(figsize=(11, 3.8))
    errors, calibration = figure.subplots(1, 2)
    _error_against_prefix(errors, evaluation)
    _calibration(calibration, evaluation)
    return _svg(figure)


def episode_figure(episode: Episode, prefixes: list[str]) -> str:
    """The path, the channels that move the most, and the error in orientation if there is one."""
    space, sizes = episode.space, episode.motion.points.std(axis=0)
    drawn = dict(zip(COLOURS, (episode.trials[prefix] for prefix in prefixes), strict=True))
    by_size = np.argsort(-sizes, kind="stable").tolist()
    plane = main_plane(sizes, space, episode.response)
    plain = [column for column in by_size if space.kinds[column] != Kind.ORIENTATION]
    channels = sorted(plain[:MAX_CHANNELS])

    rows = math.ceil(((len(plane) == 2) + len(channels) + bool(space.quaternions)) / _PANELS_ACROSS)
    figure = Figure(figsize=(11, 2.6 * rows))

    def panel() -> Axes:
        return figure.add_subplot(rows, _PANELS_ACROSS, len(figure.axes) + 1)

    if len(plane) == 2:
        _path(panel(), episode, drawn, plane)
    for column in channels:
        _channel(panel(), episode, drawn, column)
    if space.quaternions:
        _orientation(panel(), episode, drawn)
    return _svg(figure)


def main_plane(sizes: Array, space: Space, response: Space) -> list[int]:
    """Up to two columns of `space`: the response's largest, and of positions, one marker's."""
    columns = [space.names.index(response.names[at]) for at in metrics.distance_columns(response)]
    if response.columns(Kind.POSITION):
        markers = [columns[at : at + 3] for at in range(0, len(columns), 3)]
        columns = max(markers, key=lambda own: float(sizes[own].sum()))
    return sorted(sorted(columns, key=lambda column: -sizes[column])[:2])


def _error_against_prefix(axes: Axes, evaluation: Evaluation) -> None:
    metric = evaluation.main_metric
    errors = evaluation.means[metric]
    for method, style in zip(errors.index.unique("method"), ("-", "--", ":"), strict=False):
        own = errors.xs(method, level="method")
        colour = "black" if method == OURS else "grey"
        axes.plot(list(own.index), own.to_numpy(), style, marker="o", color=colour, label=method)
    unit = evaluation.unit if metric == "rmse" else "rad"
    axes.set(
        title="Error against prefix length",
        xlabel="points shown, then share of the motion shown",
        ylabel=f"{metric} ({unit})" if unit else metric,
        ylim=(0, None),
    )
    axes.legend(frameon=False)


def _calibration(axes: Axes, evaluation: Evaluation) -> None:
    claimed = np.linspace(0, 0.99, 100)
    axes.plot([0, 1], [0, 1], "--", color="grey", label="ideal")
    for prefix, colour in zip(evaluation.main_prefixes, COLOURS, strict=True):
        levels = (episode.trials[prefix].levels for episode in evaluation.episodes)
        found = np.mean([np.mean(own[:, None] <= claimed, axis=0) for own in levels], axis=0)
        axes.plot(claimed, found, color=colour, label=f"prefix {prefix}")
    axes.set(title="Calibration", xlabel="probability of the band", ylabel="share of points inside")
    axes.legend(frameon=False)


def _path(axes: Axes, episode: Episode, drawn: dict[str, ScoredForecast], plane: list[int]) -> None:
    angles = np.linspace(0, 2 * np.pi, 32)
    circle = np.sqrt(chdtri(2, 0.05)) * np.array([np.cos(angles), np.sin(angles)])
    for colour, trial in drawn.items():
        means, covariances = trial.mean[:, plane], _covariances(episode, trial, plane)
        for step in np.unique(np.linspace(0, len(means) - 1, _ELLIPSES).astype(int)):
            variances, directions = np.linalg.eigh(covariances[step])
            outline = means[step] + (directions * np.sqrt(np.abs(variances)) @ circle).T
            axes.add_patch(Polygon(outline, color=colour, alpha=0.1, linewidth=0))
        axes.plot(*means.T, color=colour)
    axes.plot(*episode.motion.points[:, plane].T, color="black", marker="o", markevery=[0])
    draw_objects(axes, episode.motion, plane)
    axes.set(xlabel=_label(episode, plane[0]), ylabel=_label(episode, plane[1]))
    axes.set_aspect("equal", adjustable="datalim")


def _channel(axes: Axes, episode: Episode, drawn: dict[str, ScoredForecast], column: int) -> None:
    times = episode.motion.times - episode.motion.times[0]
    for colour, trial in drawn.items():
        # As in the scores, a forecast that ends sooner than the motion holds its last point.
        steps = max(len(trial.mean), len(trial.levels))
        later = (trial.shown + np.arange(steps)) * times[1]
        mean = metrics.held(trial.mean[:, column], steps)
        variance = metrics.held(_covariances(episode, trial, [column])[:, 0, 0], steps)
        band = ndtri(0.975) * np.sqrt(np.abs(variance))
        axes.fill_between(later, mean - band, mean + band, color=colour, alpha=0.18, linewidth=0)
        axes.plot(later, mean, color=colour)
    axes.plot(times, episode.motion.points[:, column], color="black")
    axes.set(xlabel="time (s)", ylabel=_label(episode, column))


def _orientation(axes: Axes, episode: Episode, drawn: dict[str, ScoredForecast]) -> None:
    times = episode.motion.times - episode.motion.times[0]
    for colour, trial in drawn.items():
        scored = slice(trial.shown, trial.shown + len(trial.levels))
        truth, mean = episode.motion.points[scored], metrics.held(trial.mean, len(trial.levels))
        for columns in episode.space.quaternions:
            turns = quaternions.difference(truth[:, columns], mean[:, columns])
            axes.plot(times[scored], np.linalg.norm(turns, axis=1), color=colour)
    axes.set(xlabel="time (s)", ylabel="orientation error (rad)", ylim=(0, None))


def _covariances(episode: Episode, trial: ScoredForecast, columns: list[int]) -> Array:
    space = episode.space
    axes = [space.tangent_names.index(space.names[column]) for column in columns]
    return trial.covariance[:, axes][:, :, axes]


def _label(episode: Episode, column: int) -> str:
    return literal(episode.space.names[column])


def literal(name: str) -> str:
    """Matplotlib would read a name between dollar signs as a formula."""
    return name.replace("$", r"\$")


def draw_objects(axes: Axes, motion: Demonstration, plane: list[int]) -> None:
    """`plane` is two columns of the motion's position."""
    for name, place in motion.objects.items():
        at = place[[motion.space.columns(Kind.POSITION).index(column) % 3 for column in plane]]
        axes.plot(*at, "s", color="black", fillstyle="none")
        axes.annotate(literal(name), (at[0], at[1]), (5, -10), textcoords="offset points")


def png(figure: Figure) -> bytes:
    figure.tight_layout()
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()


def _svg(figure: Figure) -> str:
    """An <svg> element whose text is text, which the browser draws in its own fonts."""
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        figure.tight_layout()
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    return text.getvalue()[text.getvalue().index("<svg") :]
