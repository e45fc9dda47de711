import numpy as np
import pytest
from support.motions import arc, arcs, spread, step_lengths

from esgp_ros import EsgpError, Skill

NEW = arc(100)
PREFIX = NEW[:3]


@pytest.fixture(scope="module")
def skill():
    return Skill.learn(arcs())


@pytest.fixture(scope="module")
def free(skill):
    return skill.forecast(PREFIX)


def test_a_goal_is_met_and_the_shape_is_kept(skill, free):
    goal = [0.33, 0.0, 0.06]
    forecast = skill.forecast(PREFIX, goal=goal)
    np.testing.assert_allclose(forecast.samples[:, -1], np.tile(goal, (64, 1)), atol=1e-6)
    np.testing.assert_allclose(forecast.mean[-1], goal, atol=1e-9)
    assert spread(forecast)[-1] < 0.1 * spread(free)[-1]
    assert forecast.mean[:, 1].max() == pytest.approx(free.mean[:, 1].max(), rel=0.1)


def test_a_much_nearer_goal_has_no_overshoot_and_keeps_the_swing(skill):
    mean = skill.forecast(PREFIX, goal=[0.05, 0, 0]).mean
    assert mean[:, 0].max() < 0.053
    assert mean[:, 1].max() == pytest.approx(0.08, abs=0.01)


def test_a_goal_chooses_among_demonstrated_ends():
    high = [arc(seed, swing=-0.1, end=(0.3, 0, 0.2)) for seed in range(3, 6)]
    skill = Skill.learn([*arcs(3), *high])
    assert skill.forecast(np.zeros((3, 3)), goal=[0.3, 0, 0.2]).mean[:, 1].min() < -0.08
    assert skill.forecast(np.zeros((3, 3)), goal=[0.3, 0, 0.0]).mean[:, 1].max() > 0.06


def test_a_goal_that_moves_makes_no_jump_and_stays_familiar(skill):
    session, hand, path = skill.session(), NEW[0], []
    for step in range(100):
        if step == 20:
            session.steer(goal=[0.3, -0.12, 0.1])
        forecast = session.observe(step / 20, hand)
        path.append(hand)
        hand = NEW[step + 1] if step < 20 else forecast.mean[0]
        assert forecast is None or forecast.status == "ok"
    assert np.linalg.norm(hand - [0.3, -0.12, 0.1]) < 0.005
    assert step_lengths(np.diff(path, axis=0)).max() < 0.008


def test_a_goal_after_the_end_is_reached_at_a_demonstrated_speed(skill):
    mean = skill.forecast(NEW, goal=[0.3, 0.2, 0]).mean
    assert step_lengths(np.vstack([NEW[-1], mean])).max() < 1.5 * step_lengths(NEW).max()


@pytest.mark.parametrize("seconds", [0.8, 0.83])
def test_a_via_point_is_met_and_the_spread_shrinks_there(skill, free, seconds):
    point = free.mean[15] + [0, 0, 0.03]
    forecast = skill.forecast(PREFIX, via=[(seconds, point)])
    met = [np.interp(seconds, forecast.times, column) for column in forecast.mean.T]
    np.testing.assert_allclose(met, point, atol=1e-9)
    assert spread(forecast)[15] < 0.25 * spread(free)[15]
    np.testing.assert_allclose(forecast.mean[[0, -1]], free.mean[[0, -1]], atol=1e-3)


def test_goal_via_points_and_speed_together(skill):
    vias = [(2.4, [0.25, 0.02, 0.05]), (1.0, [0.04, 0.05, 0.0])]
    mean = skill.forecast(PREFIX, goal=[0.3, 0, 0.05], via=vias, speed=0.5).mean
    np.testing.assert_allclose(
        mean[[47, 19, -1]], [vias[0][1], vias[1][1], [0.3, 0, 0.05]], 0, 1e-9
    )


def test_a_sessions_via_point_keeps_its_moment(skill, free):
    session, point = skill.session(), free.mean[15] + [0, 0, 0.03]
    session.steer(via=[(0.8, point)])
    forecasts = [session.observe(step / 20, hand) for step, hand in enumerate(NEW[:25])]
    np.testing.assert_allclose([forecasts[2].mean[15], forecasts[12].mean[5]], [point, point])
    np.testing.assert_array_equal(forecasts[-1].mean, skill.forecast(NEW[:25]).mean)


@pytest.mark.parametrize("speed", [0.5, 2])
def test_speed_changes_the_time_and_not_the_path(skill, free, speed):
    forecast = skill.forecast(PREFIX, speed=speed)
    assert len(forecast.times) == pytest.approx(len(free.times) / speed, abs=1)
    np.testing.assert_allclose(forecast.mean[round(20 / speed) - 1], free.mean[19], atol=0.003)


def test_a_horizon_cuts_or_holds(skill, free):
    np.testing.assert_allclose(skill.forecast(PREFIX, horizon=0.5).mean, free.mean[:10])
    held = skill.forecast(PREFIX, horizon=10).mean
    assert len(held) == 200
    np.testing.assert_allclose(held[-100:], np.tile(free.mean[-1], (100, 1)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal": [0, 0]}, "the goal has 2 numbers, not 3"),
        ({"goal": [0, np.nan, 0]}, "NaN"),
        ({"goal": [300, 0, 0]}, "check its units"),
        ({"goal": [1e300, 0, 0]}, "over the limit"),
        ({"via": [(0, [0, 0, 0])]}, "must be above 0"),
        ({"via": [(60, [0, 0, 0])]}, "comes too late"),
        ({"via": [(1, [0, 0, 0]), (1, [0.1, 0, 0])]}, "each other"),
        ({"via": [(0.1, [1, 0, 0])]}, "times the fastest demonstrated speed"),
        ({"via": [(1, [0, 0, 0])], "horizon": 0.5}, "past the horizon"),
        ({"via": [0.1, 0.2, 0.3]}, "pairs"),
        ({"speed": 0}, "the speed is 0"),
        ({"horizon": -1}, "the horizon is -1"),
        ({"horizon": 1e9}, "the horizon is 1e"),
    ],
)
def test_what_cannot_be_met_is_an_error(skill, options, message):
    with pytest.raises(EsgpError, match=message):
        skill.forecast(PREFIX, **options)
