import numpy as np
import pytest
from support.motions import arc, arcs, progress, rmse, spread

from esgp_ros import EsgpError, Skill

NEW = arc(100)


@pytest.fixture(scope="module")
def skill():
    return Skill.learn(arcs())


def stream(session, points, rate=20, start=1.7e9, covariance=None):
    return [session.observe(start + i / rate, point, covariance) for i, point in enumerate(points)]


def test_streaming_equals_batch(skill):
    forecasts = stream(skill.session(), NEW[:25])
    assert forecasts[:2] == [None, None]
    for seen in (3, 4, 11, 25):
        batch = skill.forecast(NEW[:seen])
        np.testing.assert_array_equal(forecasts[seen - 1].mean, batch.mean)
        np.testing.assert_array_equal(forecasts[seen - 1].covariance, batch.covariance)


def test_many_points_at_once_give_the_last_forecast(skill):
    forecast = skill.session().observe_all((i / 20, p, None) for i, p in enumerate(NEW[:12]))
    np.testing.assert_array_equal(forecast.mean, skill.forecast(NEW[:12]).mean)


def test_the_warm_up_can_be_longer(skill):
    assert [bool(f) for f in stream(skill.session(5), NEW[:5])] == [False] * 4 + [True]


@pytest.mark.parametrize("rate", [30, 500])
def test_input_at_another_rate(skill, rate):
    session = skill.session()
    forecast = stream(session, arc(100, 2 * rate + 1)[:rate], rate, start=0)[-1]
    seen = round(session.time * 20) + 1
    assert rmse(forecast.mean, skill.forecast(arc(100, 41)[:seen]).mean) < 0.002


def test_a_rest_before_the_start_holds_the_phase(skill):
    rest = np.tile(NEW[0], (40, 1))
    forecasts = stream(skill.session(), np.vstack([rest, NEW[:20]]))
    np.testing.assert_allclose(forecasts[39].mean, forecasts[2].mean, atol=1e-9)
    assert rmse(forecasts[-1].mean, skill.forecast(NEW[:20]).mean) < 0.001


def test_a_pause_on_the_way_holds_the_phase(skill):
    paused = np.vstack([NEW[:18], np.tile(NEW[17], (60, 1))])
    session = skill.session()
    forecasts = stream(session, paused)
    assert not session.finished
    assert forecasts[-1].status == "ok"
    assert len(forecasts[-1].mean) == len(forecasts[35].mean)
    assert np.linalg.norm(forecasts[-1].mean[-1] - NEW[-1]) < 0.01


def test_it_knows_when_the_motion_is_over(skill):
    session = skill.session()
    stream(session, NEW[:25], start=0)
    assert not session.finished
    stream(session, NEW[25:], start=25 / 20)
    assert session.finished


def test_a_sensors_noise_is_smoothed_and_widens_the_band(skill):
    truth = progress(41) * [0.3, 0, 0] + np.sin(np.pi * progress(41)) * [0, 0.08, 0.02]
    errors, widths = np.zeros((2, 2))
    for seed in range(8):
        noisy = truth[:5] + np.random.default_rng(seed).normal(0, 0.006, (5, 3))
        for told, covariance in enumerate([None, 0.006**2 * np.eye(3)]):
            forecast = stream(skill.session(), noisy, covariance=covariance)[-1]
            errors[told] += rmse(forecast.mean, truth[5:15])
            widths[told] += spread(forecast)[0]
    assert errors[1] < errors[0]
    assert widths[1] > 1.5 * widths[0]


@pytest.mark.parametrize(
    ("time", "point", "covariance", "message"),
    [
        (0.25, [0, np.nan, 0], None, "NaN"),
        (0.25, [0, 0], None, r"shape \(3\)"),
        (np.inf, NEW[5], None, "NaN or infinity"),
        (0.2, NEW[5], None, "must rise"),
        (1e4, NEW[5], None, "a new motion needs a new session"),
        (0.25, NEW[5], np.eye(2), "covariance has shape"),
        (0.25, NEW[5], -np.eye(3), "negative variance"),
    ],
)
def test_a_refused_point_changes_nothing(skill, time, point, covariance, message):
    session = skill.session()
    stream(session, NEW[:5], start=0)
    with pytest.raises(EsgpError, match=message):
        session.observe(time, point, covariance)
    np.testing.assert_array_equal(session.observe(0.25, NEW[5]).mean, skill.forecast(NEW[:6]).mean)


def test_any_stream_gives_finite_forecasts_or_clear_errors(skill):
    rng, session, time, accepted = np.random.default_rng(0), skill.session(), 0.0, 0
    for _ in range(150):
        time += rng.choice([0.05, 0.05, 0.001, 0.4, 0.0, -0.03])
        point = rng.normal(size=3) * rng.choice([0, 0.01, 1, 1e9, 1e300, np.nan])
        try:
            forecast = session.observe(time, point, rng.choice([0, 1e-6, 1e12]) * np.eye(3))
        except EsgpError:
            continue
        accepted += 1
        assert forecast is None or np.isfinite(forecast.covariance).all()
    assert accepted > 30


def test_the_points_before_a_refused_one_are_forecast(skill):
    session = skill.session()
    stream(session, NEW[:3], start=0)
    with pytest.raises(EsgpError, match="NaN"):
        session.observe_all([(0.15, NEW[3], None), (0.2, [np.nan] * 3, None)])
    np.testing.assert_array_equal(session.observe_all([]).mean, skill.forecast(NEW[:4]).mean)
