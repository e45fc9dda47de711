import numpy as np
from support.robots import IdealArm, least_jerk

from esgp_ros.execution.state_machine import State


def follow_then_lose_forecasts(seconds):
    """The generator's status keeps coming, and tells of forecasts that do not."""
    arm = IdealArm()
    times, points = least_jerk(arm.tip, arm.tip + np.array([0.05, -0.2, -0.1]), 3)
    arm.forecast(times, points, state="following")
    arm.run(0.7)
    for _ in range(round(20 * seconds)):
        arm.outlook = arm.outlook._replace(stamp=arm.now)
        arm.run(0.05)
    return arm


def test_a_few_lost_forecasts_do_not_stop_the_arm():
    assert follow_then_lose_forecasts(0.3).execution.state is State.MOVING


def test_the_arm_does_not_play_out_a_forecast_that_has_been_replaced():
    arm = follow_then_lose_forecasts(1.2)
    assert arm.execution.state is State.HOLDING
    assert "newer ones do not arrive" in arm.execution.reason
    assert arm.speeds()[-40:].max() < 1e-9
    arm.assert_within_limits()
