"""The property test of the two state machines, and proof that its judge can fail."""

import numpy as np
import pytest

from esgp_ros.bench.robot_events import FAULTS, run_sequences
from esgp_ros.execution import joint_path
from esgp_ros.execution.state_machine import Execution
from esgp_ros.execution.trail import Trail


@pytest.mark.parametrize("first", [0, 100])
def test_no_sequence_of_events_gives_unasked_motion_strays_or_breaks_a_limit(first):
    counts = run_sequences(range(first, first + 100))
    assert {fault: counts[fault] for fault in FAULTS} == dict.fromkeys(FAULTS, 0)
    assert counts["with_motion"] > 60


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(1043, id="an approach to a motion whose start was missed"),
        pytest.param(1054, id="a run from before the enabling is heard of after it"),
        pytest.param(2195, id="changes of speed in the middle of a plan"),
        pytest.param(2245, id="braking just after a start over a slow link"),
        pytest.param(2756, id="several changes of speed during a hold"),
        pytest.param(4782, id="a change of speed before the executor has answered"),
    ],
)
def test_a_sequence_that_once_had_a_fault_has_none(seed):
    counts = run_sequences(range(seed, seed + 1))
    assert not any(counts[fault] for fault in FAULTS), counts


def straight_back(self, pose, distances, within):
    return np.linspace(pose, self.poses[0], 20) if len(self.poses) > 5 else None


@pytest.mark.parametrize(
    ("fault", "owner", "name", "bug"),
    [
        ("unasked_motions", Execution, "disable", lambda *_: None),
        ("off_known_ground", Trail, "way_back", straight_back),
        ("limits_broken", joint_path, "_ACCELERATION_SHARE", 3.0),
    ],
)
def test_the_judge_sees_a_bug_that_is_put_in(monkeypatch, fault, owner, name, bug):
    monkeypatch.setattr(owner, name, bug)
    assert any(run_sequences(range(seed, seed + 1))[fault] for seed in range(200))
