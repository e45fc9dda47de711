"""Playing a recorded motion through a live session, and scoring its forecasts on the way."""

import time
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.evaluation import metrics
from esgp_ros.evaluation.baselines import trivial_forecasts
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.imitation.forecast import Forecast, Status
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.imitation.skill import Skill

OURS = "esgp"
_PERCENTAGES = (10, 25, 40, 50, 60, 75, 90)


@dataclass(frozen=True, eq=False)
class ScoredForecast:
    """The forecast that the session gave after `shown` points, and how it fared.

    Attributes:
        levels: for each later point, the probability of the smallest band that holds it.
        scores: the metrics of this forecast, under `OURS`, and of each baseline.
    """

    shown: int
    skill: str
    status: Status
    mean: Array
    covariance: Array
    levels: Array
    scores: dict[str, dict[str, float]]


@dataclass(frozen=True, eq=False)
class Episode:
    """One motion. `trials` go by their prefix: a count of points first, then percentages.

    `plan_errors` say how far the plan from its first point passes from each of its agreed stops.
    Errors are measured in the channels of `response`.
    """

    motion: Demonstration
    trials: dict[str, ScoredForecast]
    latencies: Array
    plan_errors: Array
    response: Space

    @property
    def space(self) -> Space:
        return self.motion.space


def scorable(motions: Sequence[Demonstration], observe: int) -> list[Demonstration]:
    """The motions that go on after `observe` points. Each of the others gets a warning."""
    kept = [motion for motion in motions if len(motion.points) > observe]
    if not kept:
        longest = max((len(motion.points) for motion in motions), default=0)
        raise EsgpError(
            f"nothing is left to score after {observe} points: the longest motion has {longest}"
        )
    for motion in motions:
        if len(motion.points) <= observe:
            message = f"{motion.name} is not scored: it has only {len(motion.points)} points"
            warnings.warn(message, EsgpWarning, stacklevel=2)
    return kept


def play(library: SkillLibrary, motion: Demonstration, observe: int = 3) -> Episode:
    """Show `motion`, which is at the library's rate and longer than `observe`, point by point."""
    try:
        points = library.space.take(motion.points, motion.space)
        objects = {name: own for name, own in motion.objects.items() if name in library.objects}
        session = library.session(observe, objects=objects)
    except EsgpError as error:
        raise EsgpError(f"{motion.name}: {error}") from error
    motion = Demonstration(motion.times, points, library.space, motion.name, objects)
    shares = {f"{share}%": max(observe, len(points) * share // 100) for share in _PERCENTAGES}
    prefixes = {str(observe): observe, **shares}
    observed, trials, latencies = library.observed_space.take(points, library.space), {}, []
    for shown, (stamp, point) in enumerate(zip(motion.times, observed, strict=True), start=1):
        start = time.perf_counter()
        forecast = session.observe(stamp, point)
        if forecast is None:
            continue
        latencies.append(time.perf_counter() - start)
        if shown in prefixes.values():
            trials[shown] = _trial(library, session.skill_name, forecast, motion, shown)
    return Episode(
        motion,
        {prefix: trials[shown] for prefix, shown in prefixes.items()},
        np.array(latencies),
        library[session.skill_name].plan_errors(points, objects=objects),
        metrics.response_space(library.space, library.observed_space),
    )


def leave_one_out(
    motions: Sequence[Demonstration], settings: SkillSettings, observe: int = 3
) -> Iterator[Episode]:
    """Play each motion to a skill that was taught all the others."""
    if len(motions) < 2:
        raise EsgpError(
            "leaving one out takes at least 2 demonstrations, but there is 1; "
            "name a model first, give more, or split a long recording with --cut"
        )
    for motion in motions:
        others = [other for other in motions if other is not motion]
        skill = Skill.learn(others, **asdict(settings))
        yield play(SkillLibrary({"left-out": skill}), motion, observe)


def _trial(
    library: SkillLibrary, name: str, forecast: Forecast, motion: Demonstration, shown: int
) -> ScoredForecast:
    skill, space = library[name], library.space
    prefix, truth = np.split(motion.points, [shown])
    mean, covariance = forecast.mean, forecast.covariance
    if skill.settings.rhythmic:
        # Neither has an end of its own, so they are compared for as long as both last.
        steps = min(len(mean), len(truth))
        mean, covariance, truth = mean[:steps], covariance[:steps], truth[:steps]
    takes = skill.demonstrations_for(motion.objects)
    paths = {OURS: mean, **trivial_forecasts(takes, prefix, skill.settings.rhythmic)}
    response = metrics.response_space(space, skill.observed_space)
    scores = {
        method: metrics.score(
            response.take(path, space), None, response.take(truth, space), response
        )
        for method, path in paths.items()
    }
    # A forecast's radius is for all its channels at once.
    fit = metrics.gaussian_fit(metrics.residuals(mean, truth, space), covariance, forecast.radius)
    scores[OURS] |= fit.scores
    return ScoredForecast(shown, name, forecast.status, mean, covariance, fit.levels, scores)
