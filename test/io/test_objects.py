import numpy as np
import pandas as pd
import pytest
from support.bags import EPOCH, Messages, point_entries, stamps, write_bag

from esgp_ros import EsgpError, Space, read_demonstrations
from esgp_ros.cli.main import main

pytestmark = pytest.mark.filterwarnings("error::esgp_ros.errors.EsgpWarning")
HAND = np.linspace([0.4, 0.1, 0.2], [0.6, 0.3, 0.2], 30)
CUPS = np.array([[0.6, 0.3, 0.05], [0.5, -0.2, 0.05]])
QUARTER = [0, 0, 0.5**0.5, 0.5**0.5]
MAKE = Messages()


def write_table(path, hand, cup, **more):
    names = ["x", "y", "z", "cup_x", "cup_y", "cup_z"]
    pd.DataFrame(np.c_[hand, cup], columns=names).assign(**more).to_csv(path, index=False)
    return path


def test_an_object_is_placed_by_its_first_good_sightings_in_each_take(tmp_path, capsys):
    cup = np.repeat(CUPS, 30, axis=0)
    cup[15:30] += HAND[15:] - HAND[15]
    cup[0], cup[1], cup[2], cup[30:35] = 0, np.nan, 3, 0
    path = write_table(tmp_path / "t.csv", np.tile(HAND, (2, 1)), cup, demo=np.arange(60) // 30)
    takes = read_demonstrations(path, objects=["cup"], input_rate=20)
    assert takes[0].space == Space.position()
    np.testing.assert_allclose([take.objects["cup"] for take in takes], CUPS)
    assert main(["inspect", str(path), "--objects", "mug=cup", "--input-rate", "20"]) == 0
    assert "mug at 0.5 -0.2 0.05" in capsys.readouterr().out
    with pytest.raises(EsgpError, match=r"no object 'tray'; --objects takes .*cup"):
        read_demonstrations(path, objects="tray", input_rate=20)


def test_each_cut_take_has_its_own_place(tmp_path):
    cycle = np.r_[[HAND[0]] * 80, HAND, [HAND[-1]] * 30, HAND[::-1]]
    hand, cup = np.tile(cycle, (2, 1)), np.repeat(CUPS, len(cycle), axis=0)
    path = write_table(tmp_path / "t.csv", hand, cup, time=np.arange(len(hand)) / 20)
    takes = read_demonstrations(path, objects="cup", cut=True)
    np.testing.assert_allclose([take.objects["cup"] for take in takes], CUPS)


def test_static_frames_and_topics_published_once_come_in_the_motions_frame(tmp_path):
    entries = [
        ("/tf_static", EPOCH, MAKE.tf(0, "base", "camera", [1, 0, 0, *QUARTER])),
        ("/tf_static", EPOCH, MAKE.tf(0, "camera", "tray", [0.2, 0, 0])),
        ("/vrpn/cup/pose", EPOCH, MAKE.pose(EPOCH - 10**10, [0, 0.3, 0], "camera")),
        *point_entries(HAND, "/hand"),
    ]
    (take,) = read_demonstrations(write_bag(tmp_path / "bag", entries), objects="cup,tray")
    assert take.space == Space.position("base")
    np.testing.assert_allclose(take.objects["cup"], [0.7, 0, 0, *QUARTER], atol=1e-12)
    np.testing.assert_allclose(take.objects["tray"], [1, 0.2, 0, *QUARTER], atol=1e-12)


def test_an_object_may_be_a_moving_frame_or_one_marker_of_a_topic(tmp_path):
    entries = []
    for stamp, hand in zip(stamps(30), HAND, strict=True):
        entries.append(("/markers", stamp, MAKE.poses(stamp, [hand, CUPS[0]])))
        entries.append(("/tf", stamp, MAKE.tf(stamp, "base", "tray", CUPS[1])))
    (take,) = read_demonstrations(write_bag(tmp_path / "bag", entries), objects="cup=marker1,tray")
    assert take.space == Space.position("base")
    np.testing.assert_allclose([take.objects["cup"], take.objects["tray"][:3]], CUPS)
