import numpy as np
import pytest

from esgp_ros.errors import EsgpError
from esgp_ros.sim.controller import TrajectoryController


@pytest.fixture
def controller():
    return TrajectoryController(["hip", "knee"], np.array([1.0, 2.0]))


def test_points_with_velocities_are_joined_by_cubics_from_where_the_joints_are(controller):
    controller.follow(10.0, ["knee", "hip"], [11.0], [[4.0, 0.0]], [[0.0, 0.0]])
    phase = np.linspace(0, 1, 9)[:, None]
    positions, velocities = controller.sample(10 + phase[:, 0])
    np.testing.assert_allclose(positions, [1, 2] + (3 * phase**2 - 2 * phase**3) * [-1, 2])
    np.testing.assert_allclose(velocities, 6 * phase * (1 - phase) * [-1, 2], atol=1e-12)


def test_bare_points_are_joined_by_lines_and_other_joints_stay(controller):
    controller.follow(0.0, ["knee"], [1.0, 3.0], [[3.0], [2.0]], None)
    positions, velocities = controller.sample([0.5, 2.0, 9.0])
    np.testing.assert_allclose(positions, [[1, 2.5], [1, 2.5], [1, 2]])
    np.testing.assert_allclose(velocities, [[0, 1], [0, -0.5], [0, 0]])


def test_a_trajectory_that_has_begun_is_joined_part_way(controller):
    controller.follow(0.5, ["hip"], [0.0, 1.0], [[1.0], [2.0]], None)
    np.testing.assert_allclose(controller.sample(0.5)[0], [1.5, 2.0])


@pytest.mark.parametrize(
    ("names", "times", "positions", "message"),
    [
        (["ankle"], [6.0], [[0.0]], "the joints are hip, knee"),
        (["hip", "hip"], [6.0], [[0.0, 1.0]], "the joints are hip, knee"),
        (["hip"], [7.0, 6.0], [[0.0], [0.0]], "rising times"),
        (["hip"], [4.0], [[0.0]], "ended 1 s ago"),
        (["hip"], [6.0], [[np.nan]], "NaN"),
        (["hip"], [6.0], [[0.0, 0.0]], "shape"),
    ],
)
def test_a_bad_trajectory_changes_nothing(controller, names, times, positions, message):
    with pytest.raises(EsgpError, match=message):
        controller.follow(5.0, names, times, positions, None)
    np.testing.assert_array_equal(controller.sample(9.0)[0], [1, 2])
