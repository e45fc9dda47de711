"""A pick-and-place, taught by guiding and played by real nodes with their default limits.

`ESGP_PICKS=20` plays it that many times at each speed.
"""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.cell import connect, esgp_run, exit_code
from support.guided import FACING, GRASP, HOME, JOINTS, POSE, RELEASE, guided_skill, take_of
from support.ros import running_graph
from support.streams import Player

# isort: split
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState
from visualization_msgs.msg import MarkerArray

from esgp_ros import EsgpError, Robot, SkillLibrary
from esgp_ros.harness.local_graph import lossless
from esgp_ros.nodes.conversions.messages import to_header, to_pose
from esgp_ros.sim.ideal_arm import GRIPPER

PICKS = int(os.environ.get("ESGP_PICKS", 1))


def misses(cell):
    """The furthest from its taught place that the gripper closed, and opened."""
    grips, cell.grips = cell.grips, []
    return [
        max(np.linalg.norm(tip - place) for is_closing, tip in grips if is_closing == closes)
        for closes, place in ((True, GRASP), (False, RELEASE))
    ]


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """The model that a learner makes of five guided takes."""

    def build(header, point):
        return JointState(header=header, name=JOINTS.names, position=point.tolist())

    folder, rng = tmp_path_factory.mktemp("teaching"), np.random.default_rng(0)
    with running_graph(folder) as graph:
        model = {"model": str(folder / "pick.esgp"), "source": "joint_states"}
        graph.start("learner", model | lossless("joint_states"))
        arm = Player(graph.publisher(JointState, "joint_states"), build)
        graph.meet("learner")
        for _ in range(5):
            assert graph.call("learner/start").success
            arm.begin(take_of("pick_and_place", JOINTS, rng), frame="")
            assert graph.call("learner/stop").success
        assert graph.call("learner/train").success
    return model


@pytest.mark.parametrize("limits", [{}, {"max_speed": 0.05}], ids=str)
def test_the_gripper_closes_and_opens_at_the_taught_places(taught, tmp_path, limits):
    with running_graph(tmp_path) as graph:
        cell, worst = connect(graph, taught, **limits), []
        cell.enable()
        cell.run(40)
        assert not cell.commands
        for _ in range(PICKS):
            for service in ("generator/run", "executor/wait"):
                reply = cell.call(service)
                assert reply.success, reply.message
            worst.append(misses(cell))
    print(f"{PICKS} runs; the worst misses, in m: {np.max(worst, axis=0)}")
    assert np.max(worst) < 0.005
    assert (cell.status["result"], float(cell.status["progress"])) == ("succeeded", 1)
    cell.assert_within_limits(**limits)


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("poses")
    SkillLibrary({name: guided_skill(name, POSE) for name in ("pick", "place")}).save(folder)
    with running_graph(folder) as graph:
        yield connect(graph, {"model": str(folder), "source": "pose", "gripper": GRIPPER})


def test_rviz_shows_the_plan_before_it_is_played(cell):
    drawings = cell.graph.record(MarkerArray, "trajectory/markers")
    cell.run_until(lambda: drawings, "the preview")
    [line] = [marker.points for marker in drawings[-1].markers if marker.ns == "plan"]
    assert min(point.z for point in line) == pytest.approx(GRASP[2], abs=0.003)


def test_esgp_run_plays_each_skill_and_exits_1_at_the_first_failure(cell):
    cell.graph.call("executor/stop")
    refused = esgp_run(cell, "pick", "place")
    assert exit_code(cell, refused) == 1
    assert refused.output.startswith(
        "esgp: pick: the arm cannot play 'pick': the executor is disabled"
    )
    cell.enable()
    misspelt = esgp_run(cell, "pick", "plcae")
    assert exit_code(cell, misspelt) == 1
    assert misspelt.output.startswith("esgp: there is no skill 'plcae'")
    assert not cell.commands
    program = esgp_run(cell, "pick", "place")
    assert (exit_code(cell, program), program.output) == (0, "pick: done\nplace: done\n")
    assert max(misses(cell)) < 0.005


def test_a_goal_keeps_the_taught_orientation_and_stays_with_its_skill(cell, monkeypatch):
    def run(skill):
        done = pool.submit(robot.run, skill)
        cell.run_until(done.done, f"{skill} to end")
        done.result()
        return cell.chain.forward(cell.arm.pose)

    monkeypatch.setenv("ROS_DOMAIN_ID", str(cell.graph.domain))
    goals, before = cell.graph.publisher(PoseStamped, "goal"), cell.chain.forward(cell.arm.pose)
    goal = GRASP + np.array([0.02, 0, 0.1])
    cell.graph.meet("generator")
    cell.enable()
    with Robot(timeout=60) as robot, ThreadPoolExecutor(1) as pool:
        goals.publish(PoseStamped(header=to_header(0, "elsewhere"), pose=to_pose(goal)))
        with pytest.raises(EsgpError, match="the goal was refused"):
            run("pick")
        goals.publish(PoseStamped(header=to_header(0, "base_link"), pose=to_pose(goal)))
        reached = run("pick")
        np.testing.assert_allclose(reached[:3, 3], goal, atol=0.003)
        np.testing.assert_allclose(reached[:3, :3], before[:3, :3], atol=0.01)
        np.testing.assert_allclose(run("place")[:3, 3], HOME, atol=0.01)

        turned = [*goal, *(Rotation.from_rotvec([0, 0, 0.3]) * FACING).as_quat()]
        goals.publish(PoseStamped(header=to_header(0, "base_link"), pose=to_pose(turned)))
        turn = Rotation.from_matrix(run("pick")[:3, :3]) * FACING.inv()
        np.testing.assert_allclose(turn.as_rotvec(), [0, 0, 0.3], atol=0.01)
        assert cell.arm.opening < 0.002
        run("place")
    assert cell.graph.call("generator/reset").success


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=str)
def test_a_signal_stops_the_arm_and_wait_gives_the_reason(cell, how):
    cell.enable()
    program, start = esgp_run(cell, "pick"), cell.arm.tip
    cell.run_until(lambda: np.linalg.norm(cell.arm.tip - start) > 0.01, "the arm to set off")
    waiting = cell.graph.request("executor/wait")
    assert program.stop(how) == 128 + how
    cell.run_until(waiting.done, "the reply")
    assert (waiting.result().success, waiting.result().message) == (False, "it was stopped")
    cell.run(20)
    cell.assert_within_limits()
