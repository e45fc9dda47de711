import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline

from esgp_ros.errors import EsgpError
from esgp_ros.sim.controller import ControllerSettings, TrajectoryController


def controller(**settings):
    return TrajectoryController(
        ["hip", "knee"], np.array([1.0, 2.0]), ControllerSettings(**settings)
    )


def ramp(played, now, stamp):
    """The hip goes from 1 to 2 in a second."""
    played.send(now, stamp, ["hip"], [0.0, 1.0], [[1.0], [2.0]], None)
    return played


def hip(played, *times):
    return played.advance(times)[0][:, 0]


def test_points_with_velocities_are_joined_by_cubics_from_the_measured_state():
    played = controller(interpolate_from_desired_state=False)
    played.measured = np.array([0.9, 2.1]), np.array([0.3, -0.2])
    knots, slopes = np.array([[0.0, 4.0], [1.0, 3.0]]), np.array([[0.5, 1.0], [0.0, 0.0]])
    played.send(10.0, 0.0, ["knee", "hip"], [1.0, 1.5], knots[:, ::-1], slopes[:, ::-1])
    expected = CubicHermiteSpline(
        [10, 11, 11.5], [played.measured[0], *knots], [played.measured[1], *slopes]
    )
    times = np.linspace(10, 11.5, 13)
    positions, velocities = played.advance(times)
    np.testing.assert_allclose(positions, expected(times), atol=1e-12)
    np.testing.assert_allclose(velocities, expected(times, 1), atol=1e-12)


def test_or_else_from_the_last_setpoint():
    played = controller()
    played.measured = np.array([0.9, 2.1]), np.zeros(2)
    played.send(0.0, 0.0, ["hip"], [1.0], [[2.0]], None)
    np.testing.assert_allclose(played.advance([0.0, 0.5])[0], [[1, 2], [1.5, 2]])


def test_bare_points_are_joined_by_lines_and_other_joints_stay():
    played = controller()
    played.send(0.0, 0.0, ["knee"], [1.0, 3.0], [[3.0], [2.0]], None)
    positions, velocities = played.advance([0.5, 2.0, 9.0])
    np.testing.assert_allclose(positions, [[1, 2.5], [1, 2.5], [1, 2]])
    np.testing.assert_allclose(velocities, [[0, 1], [0, -0.5], [0, 0]])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [1.1, 1.3]),
        ({"delay": 0.2}, [1.0, 1.3]),
        ({"clock_offset": 0.2}, [1.3, 1.5]),
        ({"clock_offset": -0.2}, [1.0, 1.1]),
    ],
)
def test_a_stamped_trajectory_is_sampled_where_it_now_is(settings, expected):
    np.testing.assert_allclose(hip(ramp(controller(**settings), 5.0, 5.0), 5.1, 5.3), expected)


def test_one_with_no_stamp_begins_when_it_arrives():
    late = [hip(ramp(controller(delay=0.2, jitter=0.1, clock_offset=9), 5.0, 0.0), 5.5)]
    assert 1.2 < late[0][0] < 1.3


def test_the_slider_scales_time_only_between_messages():
    played = ramp(controller(speed_scale=0.1), 5.0, 5.0)
    np.testing.assert_allclose(hip(played, 5.5), 1.05)
    played.settings = ControllerSettings(speed_scale=0.0)
    np.testing.assert_allclose(hip(played, 5.6), 1.05)
    np.testing.assert_allclose(hip(ramp(played, 5.6, 5.0), 5.7), 1.6)


def test_a_trajectory_that_has_ended_is_rejected():
    played = ramp(controller(delay=1.5), 5.0, 5.0)
    np.testing.assert_array_equal(hip(played, 9.0), 1)
    assert played.rejected == 1


@pytest.mark.parametrize(
    ("names", "times", "positions", "velocities", "message"),
    [
        (["ankle"], [6.0], [[0.0]], None, "the joints are hip, knee"),
        (["hip", "hip"], [6.0], [[0.0, 1.0]], None, "the joints are hip, knee"),
        (["hip"], [7.0, 6.0], [[0.0], [0.0]], None, "rising times"),
        (["hip"], [6.0], [[np.nan]], None, "NaN"),
        (["hip"], [6.0], [[0.0, 0.0]], None, "shape"),
        (["hip"], [6.0], [[0.0]], [[1.0]], "end at rest"),
    ],
)
def test_a_bad_trajectory_changes_nothing(names, times, positions, velocities, message):
    played = controller()
    with pytest.raises(EsgpError, match=message):
        played.send(5.0, 0.0, names, times, positions, velocities)
    np.testing.assert_array_equal(played.advance([19.0])[0], [[1, 2]])
