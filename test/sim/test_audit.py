import numpy as np
import pytest

from esgp_ros.execution.chain import Chain, Joint
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.sim.audit import peak_loads


def test_each_load_is_that_of_a_known_motion_and_passes_one_where_a_limit_is_broken():
    rail = Joint("rail", np.eye(4), np.array([1.0, 0, 0]), True, -0.2, 0.6, max_speed=0.5)
    settings = ExecutorSettings(workspace_min=(-0.6, -1.0, -1.0), workspace_max=(0.6, 1.0, 1.0))
    swing = 0.3 * np.sin(2 * np.arange(0, 4, 0.001))[:, None]
    expected = {
        "joint_range": 0.5 / 0.4,
        "joint_speed": 0.6 / 0.5,
        "joint_acceleration": 1.2 / settings.max_joint_acceleration,
        "hand_speed": 0.6 / settings.max_speed,
        "workspace": 0.3 / 0.6,
    }
    loads = peak_loads(swing, 0.001, Chain.of("floor", [rail]), settings)
    assert loads == pytest.approx(expected, rel=1e-4)
