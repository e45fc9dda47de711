"""Each numerical routine of the model, against something independent."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.interpolate import interp1d
from support.motions import arc, arcs, pick_and_place

from esgp_ros.model import smoothing, variations
from esgp_ros.model.alignment import align
from esgp_ros.model.calibration import Calibration, Trial
from esgp_ros.model.curves import at_steps, each_at_steps
from esgp_ros.model.density import student_density
from esgp_ros.model.features import Features
from esgp_ros.model.parameters import Parameters
from esgp_ros.model.warping import FINENESS, warps

RNG = np.random.default_rng(0)
TAKES = align([8 * motion for motion in arcs()], np.ones(3, bool), Parameters()).even


def test_interpolation_agrees_with_scipy():
    paths, steps = RNG.normal(size=(2, 9, 3)), RNG.uniform(0, 8, (2, 5))
    expected = [
        interp1d(range(9), *own[:1], axis=0)(own[1]) for own in zip(paths, steps, strict=True)
    ]
    np.testing.assert_allclose(each_at_steps(paths, steps), expected)
    np.testing.assert_allclose(at_steps(paths, steps[0])[0], expected[0])


def test_noise_is_measured_on_each_axis_and_a_step_is_none():
    takes = [pick_and_place(seed, noise=0.002) for seed in range(8)]
    np.testing.assert_allclose(smoothing.noise_variance(takes) ** 0.5, [0.002] * 3 + [0], rtol=0.15)


def test_the_smoother_solves_its_least_squares_and_the_filter_ends_where_it_does():
    motion = arc(0) + RNG.normal(0, 0.003, arc(0).shape)
    bends = np.diff(np.eye(len(motion)), 2, axis=0)
    expected = np.linalg.solve(np.eye(len(motion)) + 5 * bends.T @ bends, motion)
    np.testing.assert_allclose(smoothing.smoothed(motion, np.full(3, 5.0)), expected)
    state = smoothing.KalmanState(motion[0], np.zeros(3), np.diag([5.0, 1e9]))
    for point in motion[1:]:
        state = state.after(point, 5.0, 1.0)
    np.testing.assert_allclose(state.position, expected[-1], atol=1e-8)


def test_warping_finds_the_cheapest_of_all_warps():
    path, reference = RNG.normal(size=(4 * FINENESS + 1, 2)), RNG.normal(size=(5, 2))
    own, wanted = (
        np.hstack([m, 0.05 * len(m) * np.gradient(m, axis=0)]) for m in (path, reference)
    )

    def cost(strides):
        misses = np.linalg.norm(own[np.cumsum(strides)] - wanted[1:], axis=1)
        return misses.sum() + 0.3 * np.sum((np.divide(strides, FINENESS) - 1) ** 2)

    best = min((s for s in product(range(13), repeat=4) if sum(s) == len(path) - 1), key=cost)
    np.testing.assert_allclose(np.diff(warps(path[None], reference[None], 0.3)[0]) * 16, best)


def test_variations_are_centred_on_the_takes_and_spread_a_little_wider():
    drawn = variations.draw(TAKES, *np.ones((2, 3), bool), Parameters(), np.random.default_rng(1))
    np.testing.assert_allclose(drawn.coefficients.sum(axis=1), 1)
    np.testing.assert_allclose(drawn.shapes.mean(axis=0), TAKES.shapes.mean(axis=0), atol=0.005)
    assert 1 < np.sqrt(drawn.shapes.var(axis=0).sum() / TAKES.shapes.var(axis=0).sum()) < 1.7
    assert np.median(drawn.clocks[:, -1]) == pytest.approx(TAKES.duration, rel=0.03)


def test_the_reservoir_is_the_same_in_training_and_live_and_a_first_rest_changes_nothing():
    features, motion = (
        Features.random(TAKES, np.ones(3, bool), 8.0, None, Parameters(), RNG),
        8 * arc(7),
    )
    echo = features.begin(motion[0])
    for point in [motion[0]] * 5 + list(motion[1:21]):
        echo = features.step(echo, point)
    batch = features.at_steps(motion[None], np.array([[20]]))
    np.testing.assert_allclose(features.of(echo), batch[0], atol=1e-3)


def test_the_density_is_students():
    points, shape = RNG.normal(size=(5, 3)), np.diag([1.0, 2, 3])
    ours = student_density((points**2 / [1, 2, 3]).sum(axis=1), np.log(6), 3)
    assert np.ptp(ours - stats.multivariate_t(shape=shape, df=4).logpdf(points)) < 1e-9


@pytest.mark.parametrize("squares", [stats.chi2(3, scale=2), stats.f(3, 6, scale=3)])
def test_calibration_recovers_the_quantiles_of_known_errors(squares):
    takes = [
        [Trial(None, squares.rvs(20, random_state=RNG), progress) for progress in (0, 0.2, 0.5)]
        for _ in range(400)
    ]
    calibration, shares = Calibration.of(takes, 3), np.array([0.5, 0.8, 0.95])
    found = calibration.scale(0.3) * calibration.radius(shares) ** 2
    np.testing.assert_allclose(found, squares.ppf(shares), rtol=0.12)
    assert 3 * calibration.scale(0.3) == pytest.approx(squares.mean(), rel=0.08)
