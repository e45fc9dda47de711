from contextlib import ExitStack

import numpy as np
import pytest
from support.bags import EPOCH, SECOND, point_entries, stamps, stereo_entries, write_bag

from esgp_ros import EsgpError
from esgp_ros.io.bags.bag import typestore
from esgp_ros.io.bags.topics import header_stamp
from esgp_ros.io.replay.cameras import find_cameras
from esgp_ros.io.replay.player import MOST_CUES_AT_ONCE, Player
from esgp_ros.io.replay.playlist import Cue, Points
from esgp_ros.io.settings import ReadSettings
from esgp_ros.sim.stereo_rig import SyntheticRig

POINTS = np.linspace([0.5, -0.1, 0.2], [0.55, 0.1, 0.3], 4)


def cues(seconds):
    return [Cue(round(second * SECOND), b"") for second in seconds]


def played(player, ticks):
    """The tick, of a tenth of a second, at which each cue fell due."""
    return [tick for tick in range(1, ticks + 1) for _ in player.advance(0.1)]


def test_cues_fall_due_by_the_clock_which_runs_on_for_the_pause():
    player = Player(cues([5.0, 5.25, 5.2, 6.0]), pause=1.0, loop=False)
    assert played(player, 19) == [1, 3, 3, 10]
    assert not player.finished
    assert player.advance(0.1) == []
    assert (player.finished, player.clock) == (True, 7 * SECOND)


def test_a_loop_or_a_rewound_recording_starts_again_after_the_pause():
    assert played(Player(cues([5.0, 5.2]), pause=1.0, loop=True), 14) == [1, 2, 13, 14]
    assert played(Player(cues([5, 6, 5, 6]), pause=1.0, loop=False), 30) == [1, 10, 21, 30]


def test_the_clock_waits_for_a_backlog():
    every = cues(range(3 * MOST_CUES_AT_ONCE))
    player = Player(every, pause=1.0, loop=False)
    assert player.advance(1e6) == every[:MOST_CUES_AT_ONCE]
    assert player.clock == every[MOST_CUES_AT_ONCE - 1].stamp


def test_the_first_recording_keeps_its_stamps_and_the_next_follows_a_pause(tmp_path):
    bag, table = write_bag(tmp_path / "bag", point_entries(POINTS)), tmp_path / "more.csv"
    table.write_text("time,z,y,x\n0,3,2,1\n0.1,3,2,1\n")
    listed = list(Points([bag, table], ReadSettings(), None, pause=2.0))
    assert [cue.stamp for cue in listed] == stamps(4) + stamps(2, 10, EPOCH + 2_150_000_000)
    np.testing.assert_array_equal([cue.content for cue in listed], [*POINTS, *[[1, 2, 3]] * 2])
    assert next(iter(Points([table], ReadSettings(), None, pause=2.0))).stamp == SECOND
    table.write_text("time,elbow_joint\n0,1\n")
    with pytest.raises(EsgpError, match=r"more\.csv: 3 channels are needed"):
        Points([bag, table], ReadSettings(), None, pause=2.0)


@pytest.mark.parametrize(("storage", "stamped"), [("ros1", True), ("mcap", False)])
def test_cameras_are_played_as_stamped_ros2_messages(tmp_path, storage, stamped):
    rig = SyntheticRig.watching(POINTS)
    entries = stereo_entries(rig, POINTS, ros1=storage == "ros1", stamped=stamped)
    path = write_bag(tmp_path / "bag", entries, storage)
    with ExitStack() as resources:
        cameras = find_cameras([path], ReadSettings(), resources)
        sent = [
            (cue.topic, typestore().deserialize_cdr(cue.content, cameras.types[cue.topic]))
            for cue in cameras
        ]
    np.testing.assert_allclose(dict(sent)["left/camera_info"].k, rig.cameras.left.matrix.ravel())
    right = [message for topic, message in sent if topic == "right/marker"]
    assert list(map(header_stamp, right)) == stamps(4)
    np.testing.assert_allclose([[m.point.x, m.point.y] for m in right], rig.project(POINTS)[1])
