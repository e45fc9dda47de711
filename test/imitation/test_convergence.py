"""From any finite prefix, a forecast is finite, goes on from the hand, and ends."""

import numpy as np
import pytest
from support.motions import arc, arcs, step_lengths

from esgp_ros import Skill

ENDS = np.array([motion[-1] for motion in arcs()])


@pytest.fixture(scope="module")
def skill():
    return Skill.learn(arcs())


def smooth_prefix(rng):
    count = int(rng.integers(3, 60))
    start, velocity = rng.normal(size=(2, 3)) * 10 ** rng.uniform([[-3], [-4]], [[1], [-1]])
    return arc(int(rng.integers(100)), 60)[:count] + start + np.outer(range(count), velocity)


def wild_prefix(rng):
    points = rng.normal(size=(int(rng.integers(3, 40)), 3)) * 10 ** rng.uniform(-6, 12)
    return points.cumsum(axis=0) if rng.random() < 0.5 else points


@pytest.mark.parametrize("draw", [smooth_prefix, wild_prefix])
def test_every_forecast_is_finite_and_ends_near_a_demonstrated_end(skill, draw):
    rng = np.random.default_rng(0)
    for prefix in (draw(rng) for _ in range(40)):
        forecast = skill.forecast(prefix)
        assert np.isfinite(forecast.samples).all()
        variances = np.linalg.eigvalsh(forecast.covariance)
        assert variances.min() > -1e-9 * variances.max()
        assert len(forecast.mean) < 15 * 45
        rounding = 1e-12 * np.abs(prefix).max()
        assert np.linalg.norm(forecast.mean[-1] - ENDS, axis=1).min() < 0.05 + rounding


def test_there_is_no_jump_in_position_or_velocity(skill):
    rng = np.random.default_rng(1)
    for prefix in (smooth_prefix(rng) for _ in range(40)):
        path = np.vstack([prefix[-2:], skill.forecast(prefix).mean])
        changes = step_lengths(np.diff(path, axis=0))
        assert changes[0] <= 1.5 * changes[1:].max() + 1e-3


def test_a_familiar_motion_goes_on_at_its_velocity_and_comes_to_rest(skill):
    motion = arc(100)
    for seen in range(3, len(motion)):
        mean = skill.forecast(motion[:seen]).mean
        assert np.linalg.norm(mean[0] - motion[seen]) < 0.002
        assert step_lengths(mean)[-1] < 0.002
