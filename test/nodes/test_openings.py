"""Which of a gripper's openings goes beside a point."""

import pytest
from support.needs import need_modules

from esgp_ros import EsgpError

need_modules("rclpy")

from esgp_ros.nodes.common.gripper import Openings  # noqa: E402

MS = 10**6


def fill(openings, milliseconds):
    for at in milliseconds:
        openings.add(at * MS, at)
    return openings


def test_a_point_that_is_half_a_minute_late_gets_its_own_opening_at_1_khz():
    assert fill(Openings(), range(31_000)).at(1000 * MS + 5) == 1000


def test_a_point_whose_opening_is_forgotten_is_refused():
    openings = fill(Openings(depth=100), range(3000))
    with pytest.raises(EsgpError, match="2 s late"):
        openings.at(1000 * MS)
    assert openings.at(2950 * MS) == 2950


def test_a_gripper_whose_clock_is_ahead_always_gives_its_latest():
    openings = Openings(depth=100)
    for now in range(0, 3000, 50):
        assert fill(openings, range(now + 1000, now + 1050)).at(now * MS) == now + 1049
