"""Recordings through the replay, generator and scorer processes, against the offline commands."""

import json
import signal
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from support.bags import EPOCH, Messages, point_entries, stamps, stereo_entries, write_bag
from support.evo_reader import read_with_evo
from support.reaches import RATE, reach, skill_of, timed, typical
from support.ros import running_graph
from support.tables import layout, write_carries, write_handovers

# isort: split
from geometry_msgs.msg import PointStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from support.launching import Launch

from esgp_ros import Skill, SkillLibrary, Space, read_demonstrations
from esgp_ros.evaluation.episodes import OURS, play
from esgp_ros.io.bags.bag import Bag
from esgp_ros.io.bags.topics import header_stamp, position
from esgp_ros.nodes.conversions.messages import nanoseconds
from esgp_ros.sim.stereo_rig import SyntheticRig

CONFIG = Path(__file__).parents[2] / "config/replay.yaml"
MOTION = typical(reach)


def finish(graph, node):
    graph.wait_for(lambda: node.process.poll() is not None, f"{node.name} to end")
    return node.process.returncode


def score_live(folder, skill, recording, **arguments):
    """Runs score.launch.py. Returns the folder that it records."""
    skill.save(model := folder / "reach.esgp")
    config = folder / "quick.yaml"
    config.write_text("/**:\n  ros__parameters: {pause: 0.6, linger: 1.0}")
    arguments |= {"model": model, "input": recording, "config": config, "output": "run", "rate": 2}
    with running_graph(folder) as graph, Launch(graph, "score", **arguments) as launch:
        assert launch.finish() == 0
    return folder / "run"


def recorded(folder, topic):
    with ExitStack() as resources:
        bag = Bag(folder, resources)
        return [bag.decode(stored) for stored in bag.stored([topic])]


def assert_as_offline(run, skill, bag):
    (motion,) = read_demonstrations(bag, RATE)
    library = SkillLibrary({"reach": skill})
    paths = {
        round((header_stamp(path) - EPOCH) * RATE / 1e9) + 1: path
        for path in recorded(run, "/trajectory")
    }
    trials = play(library, motion).trials
    for trial in (trials[prefix] for prefix in ("3", "25%", "50%", "75%")):
        published = [position(each.pose.position) for each in paths[trial.shown].poses]
        np.testing.assert_allclose(published, trial.mean[:, :3], atol=1e-6)
    (scores,) = json.loads((run / "scores.json").read_text())["motions"]
    assert scores["observed"] == 3
    for metric in ("rmse", "dtw", "end_error"):
        assert scores[metric] == pytest.approx(trials["3"].scores[OURS][metric], abs=1e-6)
    return scores, trials["3"].scores[OURS]


def test_a_fast_bag_scores_as_it_does_offline_and_evo_reads_the_recorded_poses(tmp_path):
    def turning(points):
        angles = np.linspace(0, 0.4, len(points))[:, None]
        return np.c_[points, np.sin(angles) * [0, 0.6, 0.8], np.cos(angles)]

    skill = Skill.learn([timed(turning(reach(n)), Space.pose("base")) for n in range(5)])
    poses = timed(turning(MOTION), Space.pose()).resampled(50).points
    rows = zip(stamps(len(poses), 50), poses, strict=True)
    bag = write_bag(tmp_path / "take", [("/hand", s + 999, Messages().pose(s, p)) for s, p in rows])
    run = score_live(tmp_path, skill, bag)
    assert_as_offline(run, skill, bag)

    times, read = read_with_evo(run, "/pose")
    np.testing.assert_allclose(times - EPOCH / 1e9, np.arange(len(poses)) / 50, atol=1e-6)
    np.testing.assert_allclose(read, poses, atol=1e-12)
    setpoints = [position(each.pose.pose.position) for each in recorded(run, "/setpoint")]
    np.testing.assert_allclose(read_with_evo(run, "/setpoint")[1][:, :3], setpoints)


def test_a_stereo_bag_scores_through_the_tracker_as_it_does_offline(tmp_path):
    rig = SyntheticRig.watching(MOTION)
    seen = rig.to_world.inverse().apply
    skill = Skill.learn([timed(seen(reach(n)), Space.position("eye")) for n in range(5)])
    bag = write_bag(tmp_path / "take", stereo_entries(rig, MOTION, ros1=True), "ros1")
    live, offline = assert_as_offline(score_live(tmp_path, skill, bag, tracker="true"), skill, bag)
    assert live["coverage_95"] == pytest.approx(offline["coverage_95"])


def test_each_take_is_replayed_with_its_own_objects(tmp_path):
    def read(name, seeds):
        return read_demonstrations(write_carries(tmp_path / name, seeds), objects=["cup", "tray"])

    skill, takes = Skill.learn(read("taught.csv", range(5))), read("new.csv", [20, 21])
    run = score_live(tmp_path, skill, "new.csv")
    motions = json.loads((run / "scores.json").read_text())["motions"]
    for take, live in zip(takes, motions, strict=True):
        offline = play(SkillLibrary({"carry": skill}), take).trials["3"].scores[OURS]
        for metric in ("rmse", "end_error", "coverage_50"):
            assert live[metric] == pytest.approx(offline[metric], abs=1e-6)
    last = recorded(run, "/objects/tray")[-1]
    np.testing.assert_allclose(position(last.pose.position), layout(21)["tray"])


def test_a_partner_is_replayed_apart_and_the_response_is_scored(tmp_path):
    taught = read_demonstrations(write_handovers(tmp_path / "taught.csv", range(5)))
    [take] = read_demonstrations(write_handovers(tmp_path / "new.csv", [20]))
    run = score_live(tmp_path, Skill.learn(taught, observed=["person"]), "new.csv")
    person = [position(each.point) for each in recorded(run, "/marker")]
    np.testing.assert_allclose(person, take.points[:, :3])
    [scores] = json.loads((run / "scores.json").read_text())["motions"]
    end = position(recorded(run, "/trajectory")[0].poses[-1].pose.position)
    assert scores["end_error"] == pytest.approx(np.linalg.norm(end - take.points[-1, 3:]))


def test_a_tracker_that_stalls_loses_no_frame(tmp_path):
    """The bag is longer than the tracker's queue, and would be over before the stall is."""
    path = np.linspace(MOTION[0], MOTION[-1], 150)
    bag = write_bag(tmp_path / "take", stereo_entries(SyntheticRig.watching(path), path))
    files = ["--params-file", str(CONFIG)]
    with running_graph(tmp_path) as graph:
        tracker = graph.start("tracker", {"use_sim_time": True}, files)
        points = graph.record(PointStamped, "marker")
        playing = {"input": str(bag), "rate": 20, "pause": 0.1}
        replay = graph.start("replay", playing, files, vital=False)
        graph.wait_for(lambda: points, "the first point")
        tracker.process.send_signal(signal.SIGSTOP)
        try:
            graph.spin(2.0)
            assert replay.process.poll() is None
        finally:
            tracker.process.send_signal(signal.SIGCONT)
        assert finish(graph, replay) == 0
        graph.wait_for(lambda: len(points) == len(path), "every point", seconds=10)


def test_a_table_waits_for_its_subscriber_and_loops_with_the_clock(tmp_path):
    (table := tmp_path / "arm.csv").write_text("time;elbow [deg]\n7,0;0\n7,1;90\n7,2;180\n")
    with running_graph(tmp_path) as graph:
        graph.start("replay", {"input": str(table), "loop": True, "pause": 0.1})
        ticks = graph.record(Clock, "/clock")
        graph.meet("replay")
        assert not ticks
        heard = graph.record(JointState, "joint_states")
        graph.wait_for(lambda: len(heard) >= 6, "two passes")
    assert [nanoseconds(one.header.stamp) / 1e8 for one in heard[:6]] == [70, 71, 72] * 2
    assert [one.position[0] for one in heard[:6]] == pytest.approx([0, np.pi / 2, np.pi] * 2)
    clock = np.array([nanoseconds(tick.clock) / 1e9 for tick in ticks])
    assert clock.min() == 7.0
    assert (np.diff(clock) < 0).any()


def test_a_node_that_cannot_start_says_why_and_spares_an_old_bag(tmp_path):
    bag = write_bag(tmp_path / "take", point_entries(MOTION, "/a") + point_entries(MOTION, "/b"))
    skill_of(reach).save(model := tmp_path / "reach.esgp")
    with running_graph(tmp_path) as graph:
        replay = graph.start("replay", {"input": str(bag)}, vital=False)
        scorer = graph.start("scorer", {"model": str(model), "output": str(bag)}, vital=False)
        assert finish(graph, replay) == finish(graph, scorer) == 1
    assert "choose with --select: /a, /b" in replay.output
    assert "exists already" in scorer.output
    assert len(read_demonstrations(bag, select="/a")[0].points) == len(MOTION)
