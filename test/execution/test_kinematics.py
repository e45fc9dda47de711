from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.needs import need_modules
from support.robots import icub_urdf, ur5e_urdf

from esgp_ros.errors import EsgpError
from esgp_ros.execution import ik
from esgp_ros.execution.mapping import map_orientations, map_positions
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.execution.urdf import MAX_URDF_BYTES, parse_chain, read_chain

GANTRY = """<?xml version="1.0"?>
<robot name="gantry">
  <link name="floor"/> <link name="cart"/> <link name="boom"/> <link name="hook"/>
  <joint name="rail" type="prismatic">
    <parent link="floor"/> <child link="cart"/> <origin rpy="0.1 0.2 0.3" xyz="0 0 1"/>
    <axis xyz="0 2 0"/> <limit lower="-0.5" upper="0.5" velocity="0.3" effort="1"/>
  </joint>
  <joint name="slew" type="continuous"> <parent link="cart"/> <child link="boom"/> </joint>
  <joint name="mount" type="fixed">
    <parent link="boom"/> <child link="hook"/> <origin xyz="0 0.1 0.4"/>
  </joint>
</robot>"""

ROBOTS = {
    "icub": (lambda: icub_urdf().read_text(), "base_link", "l_hand_dh_frame"),
    "ur5e": (lambda: ur5e_urdf().read_text(), "base", "tool0"),
    "gantry": (lambda: GANTRY, "floor", "hook"),
}


@pytest.fixture(params=ROBOTS)
def robot(request):
    text, base, tip = ROBOTS[request.param]
    return text(), base, tip


def random_joints(chain, rng):
    return rng.uniform(np.maximum(chain.lower, -3), np.minimum(chain.upper, 3))


def mujoco_model(urdf):
    need_modules("mujoco")
    from esgp_ros.sim.engine import mujoco

    robot = ElementTree.fromstring(urdf.replace("drake:", ""))
    for link in robot.findall("link"):
        link[:] = []
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"))
    spec.compiler.fusestatic = False
    spec.compiler.boundmass = spec.compiler.boundinertia = 1.0
    return mujoco, spec.compile()


def test_poses_and_jacobians_agree_with_mujoco(robot):
    urdf, base, tip = robot
    chain, (mujoco, model) = parse_chain(*robot), mujoco_model(urdf)
    data, rng = mujoco.MjData(model), np.random.default_rng(0)
    columns = [model.joint(name).dofadr[0] for name in chain.names]
    joints = np.array([random_joints(chain, rng) for _ in range(10)])
    for positions, pose, jacobian in zip(joints, *chain.linearize(joints), strict=True):
        data.qpos[columns] = positions
        mujoco.mj_forward(model, data)
        to_base, body = data.body(base).xmat.reshape(3, 3).T, data.body(tip)
        expected = np.zeros((2, 3, model.nv))
        mujoco.mj_jacBody(model, data, *expected, body.id)
        offset = to_base @ (body.xpos - data.body(base).xpos)
        np.testing.assert_allclose(pose[:3, 3], offset, atol=1e-9)
        np.testing.assert_allclose(pose[:3, :3], to_base @ body.xmat.reshape(3, 3), atol=1e-9)
        np.testing.assert_allclose(jacobian, np.vstack(to_base @ expected)[:, columns], atol=1e-9)
        assert chain.out_of_reach(offset) == 0


@pytest.mark.parametrize("with_orientation", [False, True])
def test_ik_reaches_nearby_poses_within_the_limits(robot, with_orientation):
    chain, rng = parse_chain(*robot), np.random.default_rng(1)
    for _ in range(25):
        truth = random_joints(chain, rng)
        pose = chain.forward(truth)
        orientation = Rotation.from_matrix(pose[:3, :3]) if with_orientation else None
        solution = ik.solve(
            chain, truth + rng.normal(0, 0.15, len(truth)), pose[:3, 3], orientation
        )
        reached = chain.forward(solution.positions)
        assert np.linalg.norm(reached[:3, 3] - pose[:3, 3]) < 1e-3
        assert not with_orientation or np.abs(reached - pose).max() < 0.01
        assert (chain.lower <= solution.positions).all()
        assert (solution.positions <= chain.upper).all()


def test_ik_reports_by_how_much_it_misses(robot):
    chain, far = parse_chain(*robot), np.array([2.0, 1.0, 1.0])
    solution = ik.solve(chain, random_joints(chain, np.random.default_rng(2)), far)
    distance = np.linalg.norm(chain.forward(solution.positions)[:3, 3] - far)
    assert solution.miss == pytest.approx(distance)
    assert solution.miss >= chain.out_of_reach(far) > 0


def test_locking_a_joint_keeps_the_pose(robot):
    chain = parse_chain(*robot)
    joints = random_joints(chain, np.random.default_rng(3))
    locked = chain.locked({chain.names[1]: joints[1]})
    np.testing.assert_allclose(
        locked.forward(np.delete(joints, 1)), chain.forward(joints), atol=1e-12
    )


def test_limits_are_read_and_the_base_defaults_to_the_root():
    chain = parse_chain(GANTRY, "", "hook")
    assert (chain.base, chain.names) == ("floor", ("rail", "slew"))
    assert [(joint.lower, joint.upper, joint.max_speed) for joint in chain.joints] == [
        (-0.5, 0.5, 0.3),
        (-np.inf, np.inf, np.inf),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    file = tmp_path / "gantry.urdf"
    file.write_bytes(GANTRY.replace("\n", "\r\n").encode(encoding))
    expected = parse_chain(GANTRY, "", "hook").forward([0.1, 0.2])
    np.testing.assert_array_equal(read_chain(file, "", "hook").forward([0.1, 0.2]), expected)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</robot>", "", "not valid XML"),
        ("robot", "sdf", "starts with <robot>"),
        ('<link name="cart"/>', "<xacro:arg/>", "xacro FILE"),
        ('<link name="hook"/>', "", "no link 'hook'; its links are floor, cart, boom"),
        ('<parent link="floor"/>', '<parent link="hook"/>', "loop"),
        ('<parent link="floor"/>', "", "names no parent"),
        ('<child link="boom"/>', '<child link="jib"/>', "no joints connect"),
        ("continuous", "floating", "'slew' is a floating joint"),
        ("continuous", "revolute", "give it a <limit>"),
        ('<child link="boom"/>', '<child link="boom"/><mimic joint="rail"/>', "mimic"),
        ("0 2 0", "0 0 0", "axis of joint 'rail' is zero"),
        ("0 0 1", "0 0 nan", "NaN"),
        ("0.1 0.2 0.3", "0,1 0,2 0,3", "origin rpy='0,1 0,2 0,3'> of joint 'rail'"),
    ],
)
def test_a_faulty_urdf_is_refused_with_the_cause(old, new, message):
    with pytest.raises(EsgpError, match=message):
        parse_chain(GANTRY.replace(old, new), "floor", "hook")


def test_a_wrong_chain_or_file_is_refused(tmp_path):
    with pytest.raises(EsgpError, match="swapped"):
        parse_chain(GANTRY, "hook", "floor")
    with pytest.raises(EsgpError, match="no joint moves"):
        parse_chain(GANTRY, "boom", "hook")
    with pytest.raises(EsgpError, match="over the limit"):
        parse_chain(b" " * (MAX_URDF_BYTES + 1), "", "hook")
    with pytest.raises(EsgpError, match="cannot read"):
        read_chain(tmp_path / "absent.urdf", "", "hook")


@pytest.mark.parametrize("mirror", [False, True])
def test_the_mapping_moves_a_rigid_body_as_one(mirror):
    settings = ExecutorSettings(
        mirror=mirror, scale=0.5, rotation=(0.0, 0.0, np.pi / 2), translation=(1.0, 0.0, 0.0)
    )
    point, facing = np.array([0.2, 0.4, 0.6]), Rotation.from_rotvec([0.3, -0.5, 0.7])
    mapped = map_positions(point, settings)
    np.testing.assert_allclose(mapped, [1.2 if mirror else 0.8, 0.1, 0.3])
    turned = Rotation.from_quat(map_orientations(facing.as_quat(), settings))
    for axis in ([1, 0, 0], [0, 0, 1]):
        ahead = map_positions(point + facing.apply(axis), settings)
        np.testing.assert_allclose(ahead - mapped, 0.5 * turned.apply(axis), atol=1e-12)
