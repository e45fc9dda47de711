import json
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from support.needs import need_modules
from support.poses import PLACES, QUATERNIONS, TIMES, assert_is_the_pose

from esgp_ros import EsgpError, Space, read_demonstrations
from esgp_ros.errors import EsgpWarning
from esgp_ros.geometry.space import Kind
from esgp_ros.io import recording

pytestmark = pytest.mark.filterwarnings("error::esgp_ros.errors.EsgpWarning")
TAKES = [PLACES, PLACES[:15] + 0.01]


def frame(takes):
    tables = [pd.DataFrame(take, columns=[*"xyz"]) for take in takes]
    return pd.concat(own.assign(demo=n, time=own.index / 20) for n, own in enumerate(tables))


def write_npz(path, takes):
    np.savez_compressed(path, **{name: own.to_numpy() for name, own in frame(takes).items()})


def write_mat(path, takes):
    cells = [{"pos": take.T, "dt": 0.05} for take in takes]
    savemat(path, {"demos": cells, "note": "a reach"}, do_compression=True)


def write_hdf5(path, takes):
    need_modules("h5py")
    import h5py

    with h5py.File(path, "w") as file:
        file.create_group("data").attrs["env_args"] = '{"env_kwargs": {"control_freq": 20}}'
        for number, take in zip((2, 10), takes, strict=True):
            demo = file.create_group(f"data/demo_{number}")
            demo.create_dataset("obs/robot0_eef_pos", data=take, compression="gzip")
            demo.create_dataset("obs/agentview_image", (len(take), 4000, 4000, 3), "u1")
            demo["next_obs/robot0_eef_pos"] = np.zeros((len(take), 3), "i1")


def write_parquet(path, takes):
    need_modules("pyarrow")
    frame(takes).to_parquet(path, index=False)


def write_xlsx(path, takes):
    need_modules("openpyxl")
    with pd.ExcelWriter(path) as book:
        for number, rows in frame(takes).groupby("demo"):
            rows.drop(columns="demo").to_excel(book, sheet_name=f"take {number}", startrow=2)


WRITERS = {
    "takes.npz": write_npz,
    "takes.mat": write_mat,
    "takes.hdf5": write_hdf5,
    "takes.parquet": write_parquet,
    "takes.xlsx": write_xlsx,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_its_takes_and_a_damaged_one_gets_one_line(tmp_path, name):
    WRITERS[name](path := tmp_path / name, TAKES)
    for motion, take in zip(read_demonstrations(tmp_path, None), TAKES, strict=True):
        assert motion.space == Space.position()
        np.testing.assert_allclose(
            np.c_[motion.times, motion.points], np.c_[TIMES[: len(take)], take]
        )
    scaled = read_demonstrations(path, None, columns="x=[cm]")[0]
    np.testing.assert_allclose(scaled.points, PLACES / 100)
    content = path.read_bytes()
    for damaged in (content[: len(content) // 2], b"time,x\n0,1\n", b""):
        path.write_bytes(damaged)
        with pytest.raises(EsgpError, match=f"{name}: it is not a whole"):
            read_demonstrations(path)


@pytest.mark.parametrize("name", WRITERS)
def test_the_limit_on_size_holds_for_what_a_file_unpacks_to(tmp_path, monkeypatch, name):
    WRITERS[name](path := tmp_path / name, [np.ones((1500, 3))] * 2)
    monkeypatch.setattr(recording, "MAX_FILE_BYTES", max(60_000, path.stat().st_size))
    with pytest.raises(EsgpError, match="unpacked, are over the limit"):
        read_demonstrations(path)


@pytest.mark.parametrize(
    ("name", "library"), [("a.h5", "h5py"), ("a.parquet", "pyarrow"), ("a.xlsx", "openpyxl")]
)
def test_an_absent_library_is_named_with_its_install_command(tmp_path, monkeypatch, name, library):
    monkeypatch.setitem(sys.modules, library, None)
    for module in ("parquet", "excel"):
        monkeypatch.delitem(sys.modules, f"esgp_ros.io.containers.{module}", raising=False)
    (tmp_path / name).touch()
    with pytest.raises(EsgpError, match=rf"pip install {library}.*pip install '\.\[formats\]'"):
        read_demonstrations(tmp_path / name)


def test_an_archive_may_stack_its_takes_and_is_never_unpickled(tmp_path):
    path, both = tmp_path / "takes.npz", np.stack([PLACES, PLACES])
    np.savez(path, t=TIMES, pos=both, quat_xyzw=[QUATERNIONS] * 2, gripper=both[..., 0])
    for motion in read_demonstrations(path, None):
        assert_is_the_pose(motion, ["gripper"])
    np.savez(path, *(np.c_[TIMES[: len(take)], take] for take in TAKES))
    with pytest.warns(EsgpWarning, match="taken as time, x, y, z"):
        np.testing.assert_allclose(read_demonstrations(path, None)[1].points, TAKES[1])
    np.savez(path, takes=np.array(TAKES, dtype=object))
    with pytest.raises(EsgpError, match="plain numbers"):
        read_demonstrations(path)


def test_no_array_is_dropped_unseen(tmp_path):
    np.savez(path := tmp_path / "takes.npz", first=TAKES[0], second=TAKES[1])
    assert [len(one.times) for one in read_demonstrations(path, input_rate=20)] == [21, 15]
    np.savez(path, timestamps=1.7e9 + TIMES, position=PLACES, gripper=TIMES[::2])
    with pytest.warns(EsgpWarning, match="row for each sample are left out: gripper"):
        np.testing.assert_allclose(read_demonstrations(path, None)[0].times, TIMES, atol=1e-6)


def test_matlab_stacks_along_the_last_axis_and_7_3_keeps_cells_as_references(tmp_path):
    need_modules("h5py")
    import h5py

    savemat(path := tmp_path / "takes.mat", {"t": TIMES, "pos": np.dstack([PLACES, 2 * PLACES])})
    np.testing.assert_allclose(read_demonstrations(path, None)[1].points, 2 * PLACES)
    with h5py.File(path, "w", userblock_size=512) as file:
        cells = [file.create_dataset(f"#refs#/{n}", data=own.T).ref for n, own in enumerate(TAKES)]
        file.create_dataset("pos", data=[cells], dtype=h5py.ref_dtype)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    np.testing.assert_allclose(read_demonstrations(path, input_rate=20)[1].points, TAKES[1])


def test_pandas_index_is_a_clock_or_nothing(tmp_path):
    need_modules("pyarrow")
    rows, path = pd.DataFrame(PLACES, columns=[*"xyz"]), tmp_path / "take.parquet"
    for index, more in [(pd.to_datetime(TIMES, unit="s"), {}), ([7] * 21, {"t": TIMES})]:
        rows.set_axis(index).assign(**more).to_parquet(path)
        (motion,) = read_demonstrations(path, None)
        np.testing.assert_allclose(np.c_[motion.times, motion.points], np.c_[TIMES, PLACES])


def test_robomimics_observations_give_a_pose_and_a_gripper(tmp_path):
    need_modules("h5py")
    import h5py

    observed = {"eef_pos": PLACES, "eef_quat": QUATERNIONS, "gripper_qpos": PLACES[:, :2]}
    observed |= dict.fromkeys(["eef_vel_lin", "joint_vel", "joint_pos_cos", "gripper_qvel"], PLACES)
    with h5py.File(path := tmp_path / "lift.hdf5", "w") as file:
        for name, values in observed.items():
            file[f"data/demo_0/obs/robot0_{name}"] = values
        file["data/demo_0/states"] = np.ones((len(TIMES), 32))
        file["data/demo_0/actions"] = np.ones((len(TIMES), 7))
        file["mask/train"] = [b"demo_0"]
    with pytest.warns(EsgpWarning, match="unless selected"):
        (motion,) = read_demonstrations(path, None, input_rate=20)
    assert_is_the_pose(motion, ["robot0_gripper_qpos_0", "robot0_gripper_qpos_1"])


def test_lerobot_3_keeps_its_episodes_in_one_file_and_its_values_in_any_scale(tmp_path):
    need_modules("pyarrow")
    names = ["shoulder_pan.pos", "elbow_flex.pos", "gripper.pos"]
    for folder in ("meta/episodes", "data/chunk-000"):
        (tmp_path / folder).mkdir(parents=True)
    features = {"observation.state": {"names": names}, "action": {"names": {"motors": names}}}
    (tmp_path / "meta/info.json").write_text(json.dumps({"features": features}))
    pd.DataFrame({"length": [21, 15]}).to_parquet(tmp_path / "meta/episodes/file-000.parquet")
    rows, state = frame(TAKES), 100 * np.vstack(TAKES)
    columns = {"action": list(state + 1), "observation.state": list(state)}
    columns |= {"timestamp": rows.time.to_numpy("f4"), "episode_index": rows.demo.to_numpy()}
    columns |= {"observation.images.top": [{"bytes": b"png", "path": "a.png"}] * len(rows)}
    pd.DataFrame(columns).to_parquet(tmp_path / "data/chunk-000/file-000.parquet")
    for options, wanted in [({}, state), ({"select": "action"}, state + 1)]:
        motions = read_demonstrations(tmp_path, **options)
        assert motions[1].space == Space(tuple(names), (Kind.PLAIN,) * 3)
        np.testing.assert_allclose(motions[1].points, wanted[21:], atol=1e-4)
    motion = read_demonstrations(tmp_path, columns="shoulder*=[deg],elbow*=[deg]")[0]
    assert motion.space.kinds == (Kind.JOINT, Kind.JOINT, Kind.PLAIN)
    np.testing.assert_allclose(motion.points[:, :2], np.radians(state[:21, :2]), atol=1e-4)


def test_a_real_lerobot_data_set(data_dir):
    need_modules("pyarrow")
    folder = data_dir / "exports/lerobot"
    features = json.loads((folder / "meta/info.json").read_text())["features"]
    files = sorted(folder.rglob("*.parquet"))
    for motion, file in zip(read_demonstrations(folder, None), files, strict=True):
        rows = pd.read_parquet(file)
        assert motion.space == Space.joints(features["observation.state"]["names"][0])
        np.testing.assert_array_equal(motion.points, np.stack(rows["observation.state"]))
        np.testing.assert_allclose(motion.times, rows["timestamp"], atol=1e-6)
