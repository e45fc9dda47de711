import numpy as np
from scipy.interpolate import CubicSpline
from support.robots import UR5E_HOME, ur5e

from esgp_ros.execution.joint_path import JointPath
from esgp_ros.execution.settings import ExecutorSettings


def test_a_joint_that_runs_into_its_limit_does_not_swing_past_it():
    chain, phases = ur5e(), np.arange(7) / 20
    poses = UR5E_HOME + phases[:, None] ** 2
    poses[:, 2] = chain.upper[2] - [0.6, 0.4, 0.2, 0.005, 0.005, 0.005, 0.005]
    path, smooth = JointPath(phases, poses, chain, ExecutorSettings()), CubicSpline(phases, poses)
    assert smooth(np.linspace(0, 0.3, 100))[:, 2].max() > chain.upper[2]
    assert path.poses[:, 2].max() < chain.upper[2]
    np.testing.assert_allclose(path.at(phases), poses)
    timed = np.vstack([poses[0], path.timed(0.0, 0.0, path.end, np.inf).poses])
    assert np.abs(np.diff(timed, 2, axis=0)).max() * 20**2 < ExecutorSettings.max_joint_acceleration
