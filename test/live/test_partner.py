"""A partner's points and the robot's, paired by stamp."""

import numpy as np
import pytest

from esgp_ros import Space
from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.live.partner import Pairing, parts_of
from esgp_ros.live.stream import Reading

HAND, JOINT = Space.position("base"), Space.joints(["wrist"])


def paired(robot, partner, wanted=None):
    """Readings in the order of their arrival."""
    pairing, found = Pairing(max_gap=0.5), []
    for reading in robot:
        pairing.add_robot(reading)
    for reading in partner:
        pairing.add_partner(reading)
        found += pairing.pairs(wanted)
    return pairing, found


def hand_at(time):
    return Reading(time, np.full(3, time), HAND)


def test_the_robot_is_interpolated_across_a_wrap_and_may_come_late():
    robot = [Reading(t, np.array([angle]), JOINT) for t, angle in ((0, 3.1), (0.1, -3.1))]
    pairing, [first] = paired(robot, [hand_at(0.025), hand_at(0.15)])
    assert first.space.names == ("wrist", "partner.x", "partner.y", "partner.z")
    np.testing.assert_allclose(first.point, [3.1 + (2 * np.pi - 6.2) / 4, *[0.025] * 3])
    pairing.add_robot(Reading(0.2, np.array([-3.0]), JOINT))
    [second] = pairing.pairs(None)
    np.testing.assert_allclose([second.time, *second.point], [0.15, -3.05, *[0.15] * 3])


def test_a_saved_skills_names_are_kept():
    both = Space.markers(["person", "robot"], "base")
    robot = [Reading(0.0, np.ones(3), HAND)]
    _, [reading] = paired(robot, [hand_at(0.0)], parts_of(both, ("person",)))
    np.testing.assert_array_equal(reading.matched_to(both).point, [0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize(
    "times", [[0, 9], [100, 101], [-101, -100]], ids=["gap", "ahead", "behind"]
)
def test_a_point_with_no_match_is_dropped_and_said_to_be(times):
    robot = [Reading(time, np.zeros(1), JOINT) for time in times]
    with pytest.warns(EsgpWarning, match="one clock"):
        assert not paired(robot, [hand_at(1.0), hand_at(7.0)])[1]


def test_two_frames_are_not_mixed():
    with pytest.raises(EsgpError, match="the partner is in frame 'base', but the robot in 'arm'"):
        paired([Reading(0.0, np.zeros(3), Space.position("arm"))], [hand_at(0.0)])
