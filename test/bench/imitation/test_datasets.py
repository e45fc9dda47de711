import numpy as np
import pytest
from support.needs import need_modules

need_modules("gmr", "movement_primitives", "pooch", "reservoirpy", "sklearn")

from esgp_ros.bench.imitation import datasets, simulated  # noqa: E402
from esgp_ros.bench.imitation.stress import through_camera  # noqa: E402


def test_each_rail_skill_has_one_goal_and_no_tested_motion_teaches(data_dir):
    splits = datasets.rail()
    assert [len(split.train) for split in splits] == [15] * 6
    assert sum(len(split.test) for split in splits) == 89
    for split in splits:
        ends = np.array([motion[-1] for motion in split.train + split.test])
        assert np.linalg.norm(ends - ends.mean(axis=0), axis=1).max() < 0.04
        assert not any(np.array_equal(one, other) for one in split.train for other in split.test)


def test_robotasks_are_five_seconds_in_metres_with_w_last(data_dir):
    raw = np.load(data_dir / "robotasks9" / "bottle2shelf.npy")[0, 0]
    splits = datasets.robotasks_poses()
    np.testing.assert_allclose(splits[0].train[0][0], [*raw[:3] / 100, *raw[4:], raw[3]], atol=1e-5)
    for split in splits:
        assert np.shape(split.train) == (6, 101, 7)
        assert np.shape(split.test) == (3, 101, 7)


@pytest.mark.parametrize("name", simulated.TASKS)
def test_a_simulated_set_is_repeatable_and_moves_as_a_hand_can(name):
    split = simulated.simulated(name)
    assert len(split.train) == simulated.TASKS[name].taught
    np.testing.assert_array_equal(split.test[-1], simulated.simulated(name).test[-1])
    for motion in split.train + split.test:
        speeds = np.linalg.norm(np.diff(motion, axis=0), axis=1) * datasets.RATE
        assert 0.1 < speeds.max() < 2
        assert max(speeds[0], speeds[-1]) < speeds.max() / 3


def test_a_camera_shows_noisy_points_from_the_onset_and_the_truth_stays_clean():
    motion = np.repeat(np.append(np.zeros(20), np.linspace(0.02, 1, 400))[:, None], 3, axis=1)
    split = through_camera(datasets.Split("line", [motion], [motion]))
    ((seen, rest),) = split.trials("50%")
    np.testing.assert_array_equal(rest, motion[220:])
    assert np.std(seen - motion[20:220]) == pytest.approx(0.005, rel=0.1)
    assert np.std(split.train[0] - motion[20:]) == pytest.approx(0.005, rel=0.1)
