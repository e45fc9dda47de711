"""Poses, a gripper, several markers, joints and rhythms: taught live, then forecast live."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.reaches import reach, typical
from support.ros import running_graph
from support.streams import Outputs, Player

# isort: split
from geometry_msgs.msg import PointStamped, PoseArray, PoseStamped, PoseWithCovarianceStamped
from sensor_msgs.msg import JointState

from esgp_ros import Skill
from esgp_ros.nodes.conversions import messages
from esgp_ros.nodes.conversions.forecast_messages import from_cloud, from_path


@pytest.fixture
def graph(tmp_path):
    with running_graph(tmp_path) as running:
        yield running


def connect(graph, kind, build, source, learner=None, generator=None, **shared):
    shared["source"] = source
    graph.start("learner", {"model": str(graph.folder / "skill.esgp"), **shared, **(learner or {})})
    graph.start("generator", {**shared, **(generator or {})})
    return Player(graph.publisher(kind, source, listeners=2), build)


def teach(graph, player, motions, **options):
    outputs = Outputs(graph)
    graph.meet("learner")
    for motion in motions:
        assert graph.call("learner/start").success
        player.begin(motion, **options)
        assert graph.call("learner/stop").success
    reply = graph.call("learner/train")
    assert reply.success, reply.message
    outputs.wait_until("skills", "skill")
    return Skill.load(graph.folder / "skill.esgp"), outputs


def pour(person):
    """A turn of 200 degrees, with quaternions whose sign flips at every step."""
    points = reach(person)
    progress = (points[:, 1] - points[0, 1]) / np.ptp(points[:, 1])
    turns = Rotation.from_rotvec(np.outer(progress, [0, 0, np.radians(200)])).as_quat()
    return np.column_stack([points, turns * (-1) ** np.arange(len(points))[:, None], progress / 20])


def test_a_pose_with_a_gripper_beside_it(graph):
    def build(header, point):
        fingers.publish(
            JointState(header=header, name=["arm", "jaw"], position=[0.0, float(point[7])])
        )
        return PoseStamped(header=header, pose=messages.to_pose(point[:7]))

    hand = connect(graph, PoseStamped, build, "pose", gripper="jaw")
    fingers = graph.publisher(JointState, "joint_states", listeners=2)
    skill, outputs = teach(graph, hand, map(pour, range(3)))
    for person, shown in enumerate(skill.demonstrations):
        np.testing.assert_allclose(shown.points[:, 7], pour(person)[:, 7], atol=0.003)
    stamp = hand.begin(pour(0)[:3])
    poses = from_path(outputs.at(stamp, outputs.paths))[1]
    jaw = outputs.at(stamp, outputs.joints)
    error = Rotation.from_quat(poses[-1, 3:]) * Rotation.from_quat(pour(0)[-1, 3:7]).inv()
    assert error.magnitude() < np.radians(5)
    assert jaw.joint_names == ["jaw"]
    assert jaw.points[-1].positions[0] == pytest.approx(0.05, abs=0.005)


def test_several_markers(graph):
    def arm(points):
        return np.hstack([points, points / 2 + [0, 0, 0.2]])

    def build(header, point):
        return PoseArray(header=header, poses=list(map(messages.to_pose, point.reshape(-1, 3))))

    markers = connect(graph, PoseArray, build, "markers", learner={"names": ["hand", "elbow"]})
    skill, outputs = teach(graph, markers, [arm(reach(person)) for person in range(3)])
    assert skill.space.names[3] == "elbow.x"
    markers.send(reach(0)[:1])
    prefix = arm(typical(reach))[:3]
    cloud = outputs.at(markers.begin(prefix), outputs.clouds)
    assert "1 markers, but 2 are needed" in graph.logs()
    rows = np.frombuffer(cloud.data, "<f4").reshape(cloud.height, cloud.width, -1)[..., :3]
    np.testing.assert_allclose(np.hstack(rows), skill.forecast(prefix).mean, atol=1e-6)


def test_joints_are_matched_by_name(graph):
    names, rng = np.array(["shoulder", "elbow", "wrist", "wheel"]), np.random.default_rng(0)

    def build(header, point):
        order = rng.permutation(4)
        positions = np.append(point, rng.normal())[order].tolist()
        return JointState(header=header, name=names[order].tolist(), position=positions)

    arm = connect(graph, JointState, build, "joint_states", learner={"names": names[:3].tolist()})
    skill, outputs = teach(graph, arm, [4 * reach(person) for person in range(3)], frame="")
    prefix = 4 * typical(reach)[:3]
    trajectory = outputs.at(arm.begin(prefix, frame=""), outputs.joints)
    assert trajectory.joint_names == ["shoulder", "elbow", "wrist"]
    positions = [point.positions for point in trajectory.points]
    np.testing.assert_allclose(positions, skill.forecast(prefix).mean, atol=1e-9)


def test_the_trackers_covariance_reaches_the_session(graph):
    noise = np.diag([1e-6, 1e-6, 1e-4])

    def build(header, point):
        return messages.to_pose_with_covariance(header, point, noise)

    hand = connect(graph, PoseWithCovarianceStamped, build, "marker/pose")
    skill, outputs = teach(graph, hand, map(reach, range(3)))
    prefix, session = typical(reach)[:5], skill.session()
    expected = [session.observe(step / 20, point, noise) for step, point in enumerate(prefix)][-1]
    cloud = outputs.at(hand.begin(prefix), outputs.clouds)
    np.testing.assert_allclose(from_cloud(cloud).covariance, expected.covariance, atol=1e-12)


def test_a_rhythm_goes_on_for_the_horizon(graph):
    angles = np.arange(150) * 2 * np.pi / 30
    wiping = 0.1 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    hand = connect(
        graph,
        PointStamped,
        messages.to_point_stamped,
        "marker",
        {"rhythmic": True},
        {"horizon": 20},
    )
    _, outputs = teach(graph, hand, [wiping])
    times, poses = from_path(outputs.at(hand.begin(wiping[:5]), outputs.paths))
    assert times[-1] == pytest.approx(20)
    np.testing.assert_allclose(np.ptp(poses[-30:, :2], axis=0), 0.2, atol=0.02)
