import numpy as np
import pytest
from support.motions import arcs, rmse, spread, wiping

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
