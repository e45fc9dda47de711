import numpy as np
import pytest

from esgp_ros import EsgpError
from esgp_ros.io.skeleton_amc import read_amc
from esgp_ros.io.skeleton_bvh import read_bvh

BVH = """HIERARCHY
ROOT Hips
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Left Arm {
    OFFSET 0 2 0
    CHANNELS 1 Zrotation
    End Site { OFFSET 1 0 0 }
  }
}
MOTION
Frames: 2
Frame Time: 0.02
0 0 0 0 0 0 90
1 2 3 90 90 0 0
"""
ASF = """:units
  angle deg
:root
  order TX TY TZ RX RY RZ
:bonedata
  begin
    name arm
    direction 0 0 1
    length 2
    axis 0 0 90 XYZ
    dof rx
    limits (-90.0
            90.0)
  end
:hierarchy
  begin
    root arm
  end
"""
AMC = """# a comment
:DEGREES
1
root 0 0 0 0 0 0
arm 90
2
arm 0
root 1 2 3 90 0 90
"""


def saved(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return folder / name


def acclaim(folder, amc=AMC, asf=ASF):
    saved(folder, "07.asf", asf)
    return read_amc(saved(folder, "07_01.amc", amc))


@pytest.mark.parametrize("text", [BVH, "\ufeff" + BVH.replace("\n", "\r\n\r\n").replace(" ", "\t")])
def test_bvh_rotations_are_about_the_moved_axes(tmp_path, text):
    motion = read_bvh(saved(tmp_path, "a.bvh", text))
    assert motion.rate == 50
    assert motion.skeleton.channels[-2:] == ["Hips.ry", "Left Arm.rz"]
    assert motion.skeleton.bones.tolist() == [[0, 1], [1, 2]]
    expected = [[[0, 0, 0], [0, 2, 0], [0, 3, 0]], [[1, 2, 3], [1, 2, 5], [1, 3, 5]]]
    np.testing.assert_allclose(motion.skeleton.positions(motion.values), expected, atol=1e-12)


@pytest.mark.parametrize(
    "amc", [AMC, AMC.replace("DEGREES", "RADIANS").replace("90", str(np.pi / 2))]
)
def test_amc_rotations_are_about_the_bones_fixed_axes(tmp_path, amc):
    motion = acclaim(tmp_path, amc)
    tips = motion.skeleton.positions(motion.values)[:, -1]
    np.testing.assert_allclose(tips, [[2, 0, 0], [3, 2, 3]], atol=1e-12)


@pytest.mark.parametrize(("trial", "folder"), [("07_01", "test"), ("16_15", "train")])
def test_a_real_walk_is_the_same_in_both_formats(data_dir, trial, folder):
    amc, bvh = (
        read_amc(data_dir / f"cmu/amc/{trial}.amc"),
        read_bvh(data_dir / f"cmu/bvh/{folder}/{trial}.bvh"),
    )
    assert (amc.values.shape[1], bvh.values.shape[1]) == (62, 96)
    assert bvh.rate == pytest.approx(amc.rate, rel=1e-4)

    def places(motion, legs, upper_body):
        names = [joint.name for joint in motion.skeleton.joints]
        joints = motion.skeleton.positions(motion.values)[
            :, list(map(names.index, legs + upper_body))
        ]
        # The conversion to BVH dropped the thorax bone, so what is above it counts from the neck.
        joints[:, len(legs) :] -= joints[:, [len(legs)]]
        return joints

    # It also put a T-pose first.
    np.testing.assert_allclose(
        places(amc, ["root", "ltoes_end", "rfoot"], ["lowerneck", "head_end", "rwrist"]),
        places(bvh, ["Hips", "LeftToeBase_end", "RightFoot"], ["Neck", "Head_end", "RightHand"])[
            1:
        ],
        atol=0.01,
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("HIERARCHY", "time,x", "is not BVH"),
        ("Frames: 2", "Frames: 3", "declares 3 frames but holds 2"),
        ("Frames: 2\n", "", "must be followed by"),
        ("0.02", "0", "frame time is 0"),
        ("90 90 0 0", "90 90", "line 16 has 5 values where 7"),
        ("1 2 3", "1,5 2 3", "line 16.*1,5"),
        ("1 2 3", "nan 2 3", "NaN"),
        ("1 Zrotation", "1 Zscale", "line 8: 'Zscale'"),
        ("  }\n}", "  }", "ends too soon"),
        ("  }\n}", "  }\n}\n}", "does not belong"),
    ],
)
def test_a_damaged_bvh_is_named(tmp_path, old, new, message):
    with pytest.raises(EsgpError, match=message):
        read_bvh(saved(tmp_path, "a.bvh", BVH.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("arm 0\n", "", "frame 2 lacks arm"),
        ("arm 0\n", "leg 0\n", "no moving bone 'leg'"),
        ("\n2\n", "\n4\n", "frame 4 follows frame 1"),
        ("\n1\n", "\n", "not a frame number"),
        (":root", ":trunk", "no :root"),
        ("root arm", "root arm\narm arm", "twice"),
        ("root arm", "", "leaves out the bone 'arm'"),
        ("dof rx", "dof l", "channel 'l'"),
        ("length 2", "", "length has 0 values"),
        ("90 XYZ", "90", "order such as XYZ"),
        ("RY RZ", "RY RZ\norientation 0 90 0", "only a position and an orientation of 0 0 0"),
    ],
)
def test_a_damaged_amc_or_asf_is_named(tmp_path, old, new, message):
    with pytest.raises(EsgpError, match=message):
        acclaim(tmp_path, AMC.replace(old, new), ASF.replace(old, new))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(EsgpError, match=r"put one file 07\.asf beside it"):
        read_amc(saved(tmp_path, "07_01.amc", AMC))
    with pytest.raises(EsgpError, match="cannot read"):
        read_bvh(tmp_path / "absent.bvh")
