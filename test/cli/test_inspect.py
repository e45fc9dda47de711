import numpy as np
import pytest
from support.bags import point_entries, write_bag

from esgp_ros import Skill
from esgp_ros.cli.main import main

POINTS = np.linspace([0.5, -0.1, 0.2], [0.55, 0.1, 0.3], 11)


@pytest.fixture
def inspect(capsys):
    def inspect(*arguments, code=0):
        assert main(["inspect", *map(str, arguments)]) == code
        captured = capsys.readouterr()
        return captured.err if code else captured.out

    return inspect


def test_a_table_shows_its_channels_demonstrations_and_ranges(tmp_path, inspect):
    path = tmp_path / "reach.csv"
    path.write_text("demo,t,x [mm],y,z\na,0,1,0,0\na,0.1,,0,0\n\x1b[2Jb,0,5,0,0\n")
    shown = inspect(path)
    assert "x, y, z (position)" in shown
    assert "2 samples, 0.10 s, 10 Hz, 1 with missing values" in shown
    assert "0.001 to 0.005" in shown
    assert "#?[2Jb" in shown


def test_it_says_what_each_column_is_and_what_learn_would_do(tmp_path, capsys):
    rows = np.c_[np.arange(21) / 20, np.linspace([500, 0, 200], [600, 100, 300], 21), np.ones(21)]
    rows[10, 1] = 900
    np.savetxt(path := tmp_path / "log.csv", rows, delimiter=",", header="t,x,y,z,force")
    assert main(["inspect", str(path)]) == 0
    shown = capsys.readouterr().out
    assert "c4  force  a force, velocity or effort; left out unless selected" in shown
    assert "esgp learn would refuse: log.csv: its positions span 100 m" in shown
    flags = [str(path), "--columns", "x=[mm]"]
    assert main(["inspect", *flags]) == 0
    inspected = capsys.readouterr()
    assert "position y [mm]" in inspected.out
    assert "esgp learn would use 1 demonstration" in inspected.out
    assert main(["learn", *flags, "-o", str(tmp_path / "log.esgp")]) == 0
    assert capsys.readouterr().err == inspected.err
    assert "spikes" in inspected.err


def test_several_tracks_or_no_clock_are_no_error(tmp_path, inspect):
    entries = point_entries(POINTS, "/hand") + point_entries(POINTS[:5], "/elbow")
    bag = write_bag(tmp_path / "take", entries)
    assert "/elbow  geometry_msgs/msg/PointStamped, 5 messages" in inspect(bag)
    assert "11 samples, 0.50 s, 20 Hz" in inspect(bag, "--select", "hand")
    assert "hand.z, elbow.x" in inspect(bag, "--select", "hand", "--select", "elbow")
    np.save(tmp_path / "bare.npy", POINTS)
    assert "11 samples with no clock; --input-rate" in inspect(tmp_path / "bare.npy")


def test_a_model_is_described_and_a_damaged_one_gets_one_line(tmp_path, inspect):
    path = tmp_path / "reach.esgp"
    Skill.learn([POINTS, POINTS + 0.01]).save(path)
    assert "reach: a skill at 20 Hz, from 2 demonstrations" in inspect(path)
    listed = [line.split()[0] for line in inspect(path).splitlines() if "11 samples" in line]
    assert listed == [motion.name for motion in Skill.load(path).demonstrations]
    assert inspect(tmp_path) == inspect(path)
    path.write_bytes(path.read_bytes()[:100])
    assert inspect(path, code=1).count("\n") == 1
    assert "does not exist" in inspect(tmp_path / "absent.csv", code=1)
