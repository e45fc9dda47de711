"""Simulated logs with the columns that each maker's software writes."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.bags import point_entries, write_bag
from support.poses import PLACES, QUATERNIONS, ROTATIONS, RPY, TIMES, VECTORS, assert_is_the_pose

from esgp_ros import EsgpError, Skill, Space, read_demonstrations
from esgp_ros.cli.main import main
from esgp_ros.errors import EsgpWarning
from esgp_ros.geometry.space import Kind
from esgp_ros.io.replay.playlist import Points
from esgp_ros.io.settings import ReadSettings

pytestmark = pytest.mark.filterwarnings("error::esgp_ros.errors.EsgpWarning")
MM, DEGREES = 1000 * PLACES, np.degrees(RPY)
W_FIRST = np.roll(QUATERNIONS, 1, axis=1)
TRANSFORMS = np.tile(np.eye(4), (len(TIMES), 1, 1))
TRANSFORMS[:, :3, :3], TRANSFORMS[:, :3, 3] = ROTATIONS, PLACES
BY_COLUMNS = TRANSFORMS.transpose(0, 2, 1).reshape(-1, 16)


def numbered(name, count):
    return ",".join(name.format(number) for number in range(count))


@pytest.fixture
def read(tmp_path):
    def read(header, *blocks, time="time,", rate=None, **options):
        path = tmp_path / "log.csv"
        rows = np.column_stack([*[TIMES] * bool(time), *blocks])
        np.savetxt(path, rows, "%.15g", ",", header=time + header, comments="")
        (motion,) = read_demonstrations(path, rate, **options)
        return motion

    return read


@pytest.mark.parametrize(
    ("header", "blocks"),
    [
        ("x,y,z,roll,pitch,yaw", (PLACES, RPY)),
        ("X [mm],Y,Z,Yaw (deg),Pitch,Roll", (MM, DEGREES[:, ::-1])),
        ("ee_pos_x,ee_pos_y,ee_pos_z,ee_roll,ee_pitch,ee_yaw", (PLACES, RPY)),
        ("X_mm,Y_mm,Z_mm,W_deg,P_deg,R_deg", (MM, DEGREES)),
        ("x,y,z,rx,ry,rz", (PLACES, VECTORS)),
        ("x,y,z,rotvec_x [deg],rotvec_y,rotvec_z", (PLACES, np.degrees(VECTORS))),
        (numbered("actual_TCP_pose_{}", 6), (PLACES, VECTORS)),
        (numbered("ActualTCPPose[{}]", 6), (PLACES, VECTORS)),
        (numbered("TCP Pose {}", 6), (PLACES, VECTORS)),
        ("tcpX,tcpY,tcpZ,tcpRx,tcpRy,tcpRz", (PLACES, VECTORS)),
        (numbered("O_T_EE[{}]", 16), (BY_COLUMNS,)),
        (numbered("T{}", 16), (TRANSFORMS.reshape(-1, 16),)),
        ("x,y,z,r11,r12,r13,r21,r22,r23,r31,r32,r33", (PLACES, ROTATIONS.reshape(-1, 9))),
        ("current_x,current_y,current_z," + numbered("current_quat_wxyz{}", 4), (PLACES, W_FIRST)),
    ],
)
def test_each_makers_pose_is_the_same_pose(read, header, blocks):
    assert_is_the_pose(read(header, *blocks))


@pytest.mark.parametrize(
    ("header", "turns", "notice"),
    [
        ("A [deg],B,C", DEGREES[:, ::-1], "c, b, a are taken as roll, pitch and yaw"),
        ("theta_x [deg],theta_y,theta_z", DEGREES, "taken as roll, pitch and yaw"),
        ("Q0,Qx,Qy,Qz", W_FIRST, "qx, qy, qz, q0 are taken as a quaternion's"),
        ("ow,oz,oy,ox", QUATERNIONS[:, ::-1], "ox, oy, oz, ow are taken as a quaternion's"),
        ("q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z []", W_FIRST, "q_rs_z, q_rs_w are taken as"),
        ("q1,q2,q3,q4", W_FIRST, "q2, q3, q4, q1 are taken as a quaternion's x, y, z and w"),
    ],
)
def test_a_convention_on_which_makers_differ_is_told(read, header, turns, notice):
    with pytest.warns(EsgpWarning, match=notice):
        assert_is_the_pose(read(f"X,Y,Z,{header}", PLACES, turns))


@pytest.mark.parametrize(
    ("header", "blocks"),
    [
        ("x,y,z,roll,pitch,yaw", (PLACES, DEGREES)),
        ("x,y,z,Rx [deg],Ry [deg],Rz [deg]", (PLACES, DEGREES)),
        ("x,y,z,rx,ry,rz", (PLACES, RPY)),
        ("hand_x,hand_y,hand_z,hand_roll,hand_pitch,hand_yaw", (MM, RPY)),
        (numbered("actual_TCP_pose_{}", 6), (MM, VECTORS)),
    ],
)
def test_a_refusal_gives_the_flag_that_cures_it(read, header, blocks):
    with pytest.raises(EsgpError, match="--columns") as error:
        read(header, *blocks, rate=20)
    cure = shlex.split(re.search("--columns ('.*?')", str(error.value))[1])[0]
    assert_is_the_pose(read(header, *blocks, columns=cure))


@pytest.mark.parametrize(
    "names",
    [
        "force_x,force_y,force_z",
        "Fx,Fy,Fz,Tx,Ty,Tz",
        "vx,vy,vz,xdot,velx",
        "F_ext_x,F_ext_y,F_ext_z,std_x,std_y,std_z",
        "twist.linear.x,twist.linear.y,twist.linear.z",
        "joint1_vel,joint1_effort,jointTorque1",
        "dq1,tau_J1,J1_current",
        "v_R_x [m s^-1],v_R_y [m s^-1],v_R_z [m s^-1]",
        "recv_stamp,joint_temperatures_0",
        "sensor.x [N],sensor.y [N],sensor.z [N]",
    ],
)
def test_forces_velocities_and_stamps_are_left_out_unless_selected(read, names):
    count = names.count(",") + 1
    log = (f"x,y,z,{names},gripper", PLACES, np.tile(TIMES, (count, 1)).T, TIMES)
    with pytest.warns(EsgpWarning, match="left out of the motion unless selected"):
        assert read(*log).space == Space.position(extras=["gripper"])
    kinds = read(*log, select="*").space.kinds
    assert kinds == (Kind.POSITION,) * 3 + (Kind.PLAIN,) * (count + 1)


def test_a_whole_rtde_log_gives_what_the_arm_did(read):
    six = np.c_[PLACES, VECTORS]
    stems = ("target_q", "actual_q", "actual_qd", "actual_current", "actual_TCP_force")
    stems += ("target_TCP_pose", "actual_TCP_pose")
    header = ",".join(numbered(stem + "_{}", 6) for stem in stems) + ",speed_scaling,robot_mode"
    log = (header, 0.9 * six, 0.5 * six, six, six, six, 0.9 * six, six, TIMES, TIMES)
    with pytest.warns(EsgpWarning, match="selected: target_tcp, target_q, actual_q, actual_qd"):
        assert_is_the_pose(read(*log))
    assert_is_the_pose(read(*log, select="actual_TCP_pose"))
    joints = read(*log, select="actual_q")
    assert set(joints.space.kinds) == {Kind.JOINT}
    np.testing.assert_allclose(joints.points, 0.5 * six)


@pytest.mark.parametrize("tool", ["", "tool_pose_", "cup_"])
def test_an_arms_joints_are_left_out_beside_its_own_pose_alone(read, tool):
    pose = ",".join(tool + axis for axis in Space.pose().names)
    header = f"{pose},{numbered('J{}', 6)},finger_joint"
    log = (header, PLACES, QUATERNIONS, PLACES, PLACES, TIMES)
    if tool == "cup_":
        assert read(*log).space.kinds.count(Kind.JOINT) == 7
        return
    with pytest.warns(EsgpWarning, match="unless selected: J$"):
        assert read(*log).space.names == (*Space.pose().names, "finger_joint")
    assert read(*log, select="J").space == Space.joints(numbered("J{}", 6).split(","))


def test_an_axis_is_selected_beside_a_column_that_is_left_out(read):
    assert read("x,y,z,fx", PLACES, TIMES, select="x,y,z,fx").space == Space.position(extras=["fx"])


@pytest.mark.parametrize("select", ["actual_q", "actual_tcp,force"])
def test_a_skill_finds_its_channels_in_a_log(tmp_path, capsys, select):
    header = f"time,{numbered('actual_q_{}', 6)},{numbered('actual_TCP_pose_{}', 6)},force"
    rows = np.c_[TIMES, PLACES, PLACES, PLACES, VECTORS, TIMES]
    log, model = str(tmp_path / "log.csv"), str(tmp_path / "log.esgp")
    np.savetxt(log, rows, "%.15g", ",", header=header, comments="")
    skill = Skill.learn(read_demonstrations(log, select=select))
    skill.save(model)
    assert not main(["forecast", model, log])
    assert capsys.readouterr().out.startswith(",".join(["time", *skill.space.names]))
    assert Points([Path(log)], ReadSettings(), None, 0, skill.space.names).space == skill.space


def test_kukas_clocks_and_joints(read):
    axes = numbered("axisQMsr_LBR_iiwa_7_R800_1[{}]", 3)
    stamps = np.c_[1.7e9 + TIMES // 1, (TIMES % 1 * 1e9).round()]
    sunrise = read(f"% ZeitInSec,ZeitInNanoSec,{axes}", stamps, PLACES, time="")
    assert set(sunrise.space.kinds) == {Kind.JOINT}
    np.testing.assert_allclose(np.c_[sunrise.times, sunrise.points], np.c_[TIMES, PLACES])
    rsi = ("A1,A2,A3,IPOC", PLACES, 1000 * TIMES)
    with pytest.raises(EsgpError, match=re.escape("--columns 'c3=time [ms]'")):
        read(*rsi, time="")
    np.testing.assert_allclose(read(*rsi, time="", columns="c3=time [ms]").times, TIMES)


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize("form", [np.ndarray.tolist, np.array])
def test_cells_may_hold_lists(tmp_path, separator, form):
    path = tmp_path / "log.csv"
    log = {"t": TIMES, "tcp_pos [mm]": list(map(form, MM)), "tcp_rpy": list(map(form, RPY))}
    pd.DataFrame(log | {"grip": TIMES}).to_csv(path, sep=separator, index=False)
    assert_is_the_pose(*read_demonstrations(path, None), extras=["grip"])
    log["tcp_rpy"][3] = [1, 2]
    pd.DataFrame(log).to_csv(path, sep=separator, index=False)
    with pytest.raises(EsgpError, match="line 5 has a list of 2 among lists of 3"):
        read_demonstrations(path, None)


def test_matlabs_timetable(tmp_path):
    (path := tmp_path / "log.csv").write_text("Time,a\n0 sec,1\n0.05 sec,2\n0.1 sec,3\n")
    np.testing.assert_allclose(read_demonstrations(path, None)[0].times, [0, 0.05, 0.1])


def test_frankas_state_from_rostopic(read):
    header = ",".join(
        numbered(f"field.{name}{{}}", 16) for name in ("O_T_EE", "O_T_EE_d", "F_T_EE")
    )
    log = (f"%time,{header},field.m_ee", TIMES * 1e9, *[BY_COLUMNS] * 3, TIMES)
    with pytest.warns(EsgpWarning, match="unless selected: o_t_ee_d, f_t_ee, m_ee"):
        assert_is_the_pose(read(*log, time=""))


@pytest.mark.parametrize(
    ("names", "kind"),
    [
        ("thumb,index,middle", Kind.PLAIN),
        ("joint_s,joint_l,joint_t", Kind.JOINT),
        ("q1,q2,q3", Kind.JOINT),
        ("A1,A2,A3", Kind.JOINT),
        ("wrist_roll,wrist_pitch,wrist_yaw", Kind.PLAIN),
    ],
)
def test_columns_are_kept_by_name(read, names, kind):
    motion = read(names, PLACES)
    assert motion.space == Space(tuple(names.split(",")), (kind,) * 3)
    np.testing.assert_allclose(motion.points, PLACES)


def test_the_numbered_arrays_of_a_joint_state_are_joints(read):
    with pytest.warns(EsgpWarning, match="unless selected: effort$"):
        motion = read(numbered("position_{}", 3) + "," + numbered("effort_{}", 3), PLACES, RPY)
    assert motion.space == Space.joints(numbered("position_{}", 3).split(","))


def test_columns_name_what_a_table_or_an_array_does_not(read, tmp_path):
    np.save(tmp_path / "log.npy", np.c_[MM, DEGREES, 1000 * TIMES])
    columns = "c0=x [mm],c1=y,c2=z,c3=roll [deg],c4=pitch,c5=yaw,c6=time [ms]"
    assert_is_the_pose(*read_demonstrations(tmp_path / "log.npy", None, columns=columns))
    assert_is_the_pose(read("", MM, DEGREES, 1000 * TIMES, time="", columns=columns))
    arm = read("m1,m2,m3", DEGREES / 2, columns=["m*=joint*", "joint*=[deg]"], select="joint3")
    assert arm.space == Space.joints(["joint3"])
    np.testing.assert_allclose(arm.points[:, 0], RPY[:, 2] / 2)
    for columns, cause in [
        ("elbow=[deg]", "names 'elbow', but its columns are time, x, y, z"),
        ("x", "takes COLUMN=NAME"),
        ("x=[furlong]", "the unit 'furlong'"),
    ]:
        with pytest.raises(EsgpError, match=cause):
            read("x,y,z", PLACES, columns=columns)


def test_columns_apply_to_a_bag_and_to_an_export(read, tmp_path):
    bag = write_bag(tmp_path / "take", point_entries(MM))
    (motion,) = read_demonstrations(bag, None, columns="x=[mm],y=[mm],z=[mm]")
    np.testing.assert_allclose(motion.points, PLACES)
    with pytest.raises(EsgpError, match="--columns names 'elbow'"):
        read_demonstrations(bag, columns="elbow=[deg]")
    columns = [f"data[{n}]={name}" for n, name in enumerate(["x", "y", "z", "rx", "ry", "rz"])]
    assert_is_the_pose(read(numbered("/arm/data[{}]", 6), PLACES, VECTORS, columns=columns))


@pytest.mark.parametrize(("time", "header"), [("time,", "header"), ("__time,", "header/header")])
def test_each_plotjuggler_gives_joints_at_their_header_stamps(read, time, header):
    fields = [f"/js/{j}/{part}" for part in ("position", "velocity", "effort") for j in "ab"]
    names = ",".join([f"/js/{header}/stamp", *fields])
    motion = read(names, 100 + 2 * TIMES, PLACES, RPY, time=time)
    assert motion.space == Space.joints(["a", "b"])
    np.testing.assert_allclose(np.c_[motion.times, motion.points], np.c_[2 * TIMES, PLACES[:, :2]])


def test_labels_that_differ_in_a_byte_that_is_not_utf8_stay_apart(tmp_path):
    (path := tmp_path / "log.csv").write_text("demo,t,a\npré,0,1\nprè,1,2\n", "cp1252")
    assert len(read_demonstrations(path, None)) == 2


def test_a_real_ur_log(data_dir):
    rows = pd.read_csv(path := data_dir / "exports/ur_rtde.csv", sep=" ").to_numpy()
    (motion,) = read_demonstrations(path, None, input_rate=125, select="actual_tcp,actual_q")
    np.testing.assert_allclose(motion.points[:, [7, 8, 9, 10, 11, 12, 0, 1, 2]], rows[:, :9])
    angles = np.linalg.norm(rows[:, 9:], axis=1, keepdims=True)
    turns = np.c_[rows[:, 9:] / angles * np.sin(angles / 2), np.cos(angles / 2)]
    np.testing.assert_allclose(np.abs(np.sum(motion.points[:, 3:7] * turns, axis=1)), 1)
    assert np.abs(np.diff(motion.points, axis=0)).max() < 0.05
