import numpy as np
import pytest
from support.motions import arcs, rmse, spread, step_lengths, wiping

from esgp_ros import EsgpError, Skill

AHEAD = np.arange(1000)


@pytest.fixture(scope="module")
def skill():
    rng = np.random.default_rng(0)
    motions = [wiping(range(110), 27.3 + 0.4 * i, rng.random()) for i in (-1, 0, 1)]
    return Skill.learn([m + rng.normal(0, 0.001, m.shape) for m in motions], rhythmic=True)


@pytest.mark.parametrize("phase", [0.0, 0.2, 0.5, 0.85])
def test_it_goes_on_for_a_thousand_steps_without_fading(skill, phase):
    forecast = skill.forecast(wiping([-3, -2, -1], phase=phase), horizon=50)
    assert forecast.status == "ok"
    assert forecast.mean.shape == (1000, 2)
    assert rmse(forecast.mean, wiping(AHEAD[:27], phase=phase)) < 0.025
    np.testing.assert_allclose(np.ptp(forecast.mean[-60:], axis=0), [0.4, 0.16], rtol=0.05)
    assert spread(forecast)[0] < spread(forecast)[-1] < 0.6


def test_the_tempo_is_taken_from_the_prefix(skill):
    forecast = skill.forecast(wiping(range(-50, 0), period=33), horizon=5)
    assert rmse(forecast.mean, wiping(AHEAD[:100], period=33)) < 0.015


def test_a_walk_keeps_travelling():
    def walking(steps):
        return wiping(steps) + np.outer(steps, [0.03, 0])

    skill = Skill.learn([walking(range(90))], rhythmic=True)
    forecast = skill.forecast(walking(range(480, 500)), horizon=50)
    assert forecast.status == "ok"
    assert rmse(forecast.mean, walking(500 + AHEAD[:50])) < 0.03
    assert forecast.mean[-1, 0] == pytest.approx(45, rel=0.02)


def test_one_cycle_that_ends_a_little_off_is_no_travel():
    drifting = wiping(range(56)) + np.outer(np.arange(56), [0.001, 0.001])
    mean = Skill.learn([drifting], rhythmic=True).forecast(drifting[:10], horizon=50).mean
    assert np.abs(mean).max() < 0.3


def test_a_joint_does_not_wind_up_while_the_body_travels():
    steps = np.arange(56)
    walking = wiping(steps) + np.outer(steps, [0.03, 0.0005])
    mean = Skill.learn([walking], rhythmic=True).forecast(walking[:10], horizon=50).mean
    assert mean[-1, 0] == pytest.approx(30.3, rel=0.03)
    assert np.abs(mean[:, 1]).max() < 0.12


def resting(points, at, steps=40):
    return np.insert(points, [at] * steps, points[at], axis=0)


@pytest.mark.parametrize("at", [0, 68, 135])
def test_a_rest_in_a_demonstration_is_no_part_of_the_cycle(at):
    shown = resting(wiping(range(136)), at)
    noise = np.random.default_rng(0).normal(0, 0.0005, shown.shape)
    forecast = Skill.learn([shown + noise], rhythmic=True).forecast(wiping(range(-20, 0)))
    assert forecast.status == "ok"
    assert rmse(forecast.mean, wiping(AHEAD[:50])) < 0.01


@pytest.mark.parametrize("step", [0, 3, 7, 12])
def test_a_hand_that_waits_on_the_cycle_is_familiar(skill, step):
    assert skill.forecast(wiping([step] * 3)).status == "ok"


@pytest.mark.parametrize("at", [0, 20])
def test_a_rest_in_the_prefix_holds_the_phase(skill, at):
    prefix = resting(wiping(range(-30, 0)), at)
    assert skill.forecast(prefix[: at + 40]).status == "ok"
    forecast = skill.forecast(prefix)
    assert forecast.status == "ok"
    assert rmse(forecast.mean, wiping(AHEAD[:27])) < 0.015


@pytest.mark.parametrize(
    ("period", "shape"),
    [
        (6.3, lambda angles: np.hstack([np.cos(angles), np.sin(angles)])),
        (45, lambda angles: np.sin(3 * angles) + 0.2 * np.sin(angles)),
        (40, lambda angles: np.exp(8 * (np.cos(angles - 4.5) - 1))),
    ],
    ids=["quick", "strong third harmonic", "a tap between rests"],
)
def test_other_shapes_go_on_as_they_were(period, shape):
    points = shape(2 * np.pi * np.arange(7 * period)[:, None] / period)
    shown = int(5 * period)
    skill = Skill.learn([points[:shown]], rhythmic=True)
    forecast = skill.forecast(points[:shown])
    assert np.abs(forecast.mean[: int(period)] - points[shown:][: int(period)]).max() < 0.08


def test_the_way_back_from_a_last_via_point_is_no_jump(skill):
    mean = skill.forecast(wiping(range(10)), via=[(10, [0.3, 0.2])]).mean
    assert step_lengths(mean).max() < 1.5 * step_lengths(wiping(AHEAD)).max()


def test_one_closed_cycle_is_enough():
    skill = Skill.learn([wiping(range(30), period=30)], rhythmic=True)
    forecast = skill.forecast(wiping(range(-9, 0), period=30), horizon=5)
    assert rmse(forecast.mean, wiping(AHEAD[:100], period=30)) < 0.03


def test_it_is_calibrated_saved_and_steered(skill):
    prefix = wiping(range(10))
    assert skill.report.coverage > 0.8
    loaded = Skill.from_bytes(skill.to_bytes())
    np.testing.assert_array_equal(loaded.forecast(prefix).mean, skill.forecast(prefix).mean)
    steered = skill.forecast(prefix, via=[(4.0, [0.1, 0.1])], speed=0.5, horizon=20)
    np.testing.assert_allclose(steered.mean[79], [0.1, 0.1])
    assert len(steered.times) == 400
    assert skill.forecast(prefix + 1).status == "unfamiliar"


def test_what_a_rhythm_cannot_do_is_an_error(skill):
    with pytest.raises(EsgpError, match="no end"):
        skill.forecast(wiping(range(3)), goal=[0, 0])
    with pytest.raises(EsgpError, match="do not repeat"):
        Skill.learn(arcs(), rhythmic=True)
