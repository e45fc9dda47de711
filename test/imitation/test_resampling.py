import numpy as np
import pytest

from esgp_ros import Space
from esgp_ros.imitation.resampling import resample

SPACE = Space.plain(1)


def test_input_at_the_rate_is_untouched_despite_jitter():
    rng = np.random.default_rng(0)
    times, points = np.arange(50) / 20 + rng.uniform(-0.001, 0.001, 50), rng.normal(size=(50, 1))
    np.testing.assert_array_equal(resample(times, points, 20, SPACE)[1], points)


@pytest.mark.parametrize("rate", [7, 30, 120, 1000])
def test_a_slow_motion_comes_through(rate):
    times = np.arange(3 * rate + 1) / rate
    ticks, points = resample(times, np.sin(times)[:, None], 20, SPACE)
    np.testing.assert_allclose(ticks, np.arange(61) / 20)
    np.testing.assert_allclose(points[:, 0], np.sin(ticks), atol=0.003)


def test_vibration_does_not_alias():
    times = np.arange(1500) / 500
    points = resample(times, np.sin(2 * np.pi * 41 * times)[:, None], 20, SPACE)[1]
    assert np.abs(points[1:-1]).max() < 0.03
