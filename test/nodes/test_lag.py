"""When a node counts as having fallen behind its input."""

import pytest

from esgp_ros.nodes.common.lag import Lag


def lag_after(seconds_a_message, stamps, ticks_a_message=1):
    now = 1000.0
    lag = Lag(lambda: now)
    for stamp in stamps:
        for _ in range(ticks_a_message):
            now += seconds_a_message / ticks_a_message
            lag.tick()
        lag.count(stamp)
    return lag


@pytest.mark.parametrize(("cost", "is_behind"), [(0.005, False), (0.05, False), (0.07, True)])
def test_only_a_node_that_is_slower_than_the_stamps_is_behind(cost, is_behind):
    assert lag_after(cost, [step / 20 for step in range(30)]).is_large == is_behind


def test_a_stall_between_two_ticks_is_a_lag():
    assert lag_after(1.0, [0.0, 0.05], ticks_a_message=2).is_large


def test_neither_a_rewind_nor_a_slow_publisher_is_a_lag():
    assert not lag_after(0.05, [50.0, 50.05, 0.0, 0.05]).is_large
    assert not lag_after(1.0, [0.0, 0.05, 0.1], ticks_a_message=20).is_large
