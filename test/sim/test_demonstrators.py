import numpy as np
import pytest

from esgp_ros.sim.icub.demonstrators import Demonstrator
from esgp_ros.sim.scenes import RATE, REACHES


@pytest.mark.parametrize("scene", REACHES.values(), ids=REACHES)
def test_people_differ_in_start_and_pace_but_agree_on_the_target_and_approach(scene):
    rng = np.random.default_rng(0)
    reaches = [Demonstrator.random(rng).perform(scene, rng) for _ in range(20)]
    starts, ends = np.array([reach[[0, -1]] for reach in reaches]).swapaxes(0, 1)
    assert np.ptp([len(reach) for reach in reaches]) / RATE > 0.7
    assert np.ptp(starts[:, :2], axis=0).min() > 0.03
    assert np.linalg.norm(ends - scene.target, axis=1).max() < 0.02
    for reach in reaches:
        way = reach[-1] - reach[np.linalg.norm(reach - reach[-1], axis=1) > 0.015][-1]
        assert way @ scene.approach > 0.8 * np.linalg.norm(way)
        assert not scene.via_is_waypoint or np.linalg.norm(reach - scene.via, axis=1).min() < 0.035
