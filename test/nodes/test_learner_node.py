"""The learner as a process: its services, its death, and the handover to the generator."""

import signal

import numpy as np
import pytest
from support import teaching
from support.reaches import reach, sweep
from support.ros import Diagnostics, running_graph, set_parameters
from support.streams import Outputs, Player

# isort: split
from geometry_msgs.msg import PointStamped, PoseStamped
from sensor_msgs.msg import JointState

from esgp_ros import Skill, SkillLibrary, Space
from esgp_ros.cli.main import main
from esgp_ros.live.returns import Role
from esgp_ros.live.segmentation import CutSettings, segment
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.conversions.messages import to_header, to_pose
from esgp_ros.sim.reaches import with_rests


@pytest.fixture
def graph(tmp_path):
    with running_graph(tmp_path) as running:
        yield running


def hand_for(graph):
    hand = Player(graph.publisher(PointStamped, "marker"))
    graph.meet("learner")
    return hand


def succeed(graph, service):
    reply = graph.call(f"learner/{service}")
    assert reply.success, reply.message
    return reply.message


def test_services_record_discard_and_train_under_any_name(graph):
    folder = graph.folder / "library"
    graph.start("learner", {"model": str(folder), "skill": "../reach", "rate": 20})
    hand = hand_for(graph)
    for service in ("stop", "discard", "train"):
        assert not graph.call(f"learner/{service}").success
    for person in range(3):
        succeed(graph, "start")
        hand.begin(reach(person))
        hand.send([[np.nan, 0, 0]])
        hand.send(reach(person)[-1:] + 0.01, frame="camera")
        assert f"demonstration {person + 1} " in succeed(graph, "stop")
    succeed(graph, "discard")
    assert set_parameters(graph, "learner", skill="sweep", latent_input=True).successful
    succeed(graph, "start")
    hand.begin(sweep(0))
    succeed(graph, "stop")
    succeed(graph, "train")

    library = SkillLibrary.load(folder)
    assert sorted(library) == ["../reach", "sweep"]
    assert [skill.settings.latent_input for skill in library.values()] == [False, True]
    assert not list(graph.folder.glob("*.esgp"))
    assert (library.rate, library.space.frame) == (20.0, "table")
    for person, shown in zip(range(2), library["../reach"].demonstrations, strict=True):
        np.testing.assert_allclose(shown.points, reach(person))

    (folder / "blocked.esgp").mkdir()
    assert set_parameters(graph, "learner", skill="blocked").successful
    succeed(graph, "start")
    hand.begin(sweep(1))
    succeed(graph, "stop")
    reply = graph.call("learner/train")
    assert not reply.success
    assert "cannot write" in reply.message
    assert len(list(folder.glob("demonstrations/blocked/new/*.csv"))) == 1


def test_a_killed_learner_carries_on_and_a_late_generator_gets_its_skills(graph):
    model = graph.folder / "reach.esgp"
    learner = graph.start("learner", {"model": str(model)})
    hand = hand_for(graph)
    hand.begin(with_rests(reach(0), 20))
    succeed(graph, "train")
    for person in (1, 2):
        hand.begin(with_rests(reach(person), 20))
    graph.wait_for(lambda: "demonstration 3 " in learner.output, "the third demonstration")
    graph.request("learner/train")
    graph.wait_for(lambda: learner.output.count("learning") == 2, "the fit to begin")
    graph.stop(learner, signal.SIGKILL)
    assert len(Skill.load(model).demonstrations) in (1, 3)

    # The dead node lingers in the graph, so its successor takes another name.
    successor = graph.start("learner", {"model": str(model)}, ["-r", "__node:=successor"])
    assert graph.call("successor/train").success
    assert len(Skill.load(model).demonstrations) == 3
    graph.start("generator")
    Outputs(graph).wait_until("skills", "reach")
    assert graph.stop(successor) == 0


def test_no_sample_is_lost_during_a_fit_and_an_endless_motion_is_not_kept(graph):
    model = graph.folder / "reach.esgp"
    learner = graph.start("learner", {"model": str(model), "train_after": 4, "max_duration": 10})
    diagnostics, hand = Diagnostics(graph), hand_for(graph)
    angles = np.arange(210) / 5
    hand.begin(0.1 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])[:202])
    graph.wait_for(lambda: "was not kept" in learner.output, "the endless motion's refusal")
    sent = 202
    for person in range(6):
        points = with_rests(reach(person), 20)
        hand.begin(points)
        sent += len(points)
        if person == 3:
            graph.wait_for(lambda: "learning" in learner.output, "the fit to begin")
    graph.wait_for(
        lambda: diagnostics["/learner"].get("received /marker") == str(sent), "all points"
    )
    graph.wait_for(lambda: "from 6 demonstrations" in learner.output, "the last fit")
    for person, shown in enumerate(Skill.load(model).demonstrations):
        assert np.abs(shown.points[:, None] - reach(person)).sum(axis=2).min(axis=1).max() < 1e-9
        assert len(shown.points) > len(reach(person)) - 6


def test_live_cutting_is_offline_cutting_and_other_writers_lose_no_take(graph):
    model, space = graph.folder / "pick.esgp", Space.joints(["a", "b", "c", "finger"])
    graph.start("learner", {"model": str(model), "source": "joint_states"})
    arm = Player(
        graph.publisher(JointState, "joint_states"),
        lambda header, point: JointState(header=header, name=space.names, position=point.tolist()),
    )
    graph.meet("learner")
    script = teaching.session(teaching.pick_and_place(1.5, 0.05, 0.08), (teaching.HOME, 0.08))
    stream = script.stream(space, 20, noise=0.0005)
    arm.begin(stream.points)
    assert "discarded take-3" in succeed(graph, "discard")
    assert "from 2 demonstrations" in succeed(graph, "train")
    offline = [one.motion for one in segment(stream, CutSettings()) if one.role == Role.TAKE]
    for live, cut in zip(Skill.load(model).demonstrations, offline[:2], strict=True):
        np.testing.assert_allclose(live.points, cut.points)

    file = graph.folder / "pick-demonstrations" / "pick" / "discarded" / "take-3.csv"
    assert main(["teach", "add", str(model), str(file)]) == 0
    graph.start(
        "learner",
        {"model": str(model), "source": "joint_states"},
        ["-r", "__node:=second", "-r", "joint_states:=other"],
    )
    other = Player(graph.publisher(JointState, "other"), arm.build)
    graph.meet("second")
    other.begin(offline[0].points)
    assert graph.call("second/train").success

    pressed = teaching.Script(teaching.HOME, 0.08).take(teaching.press).stream(space, 20).points
    arm.begin(with_rests(np.linspace([1.2, -0.6, 0.2, 0.08], pressed[0], 30), 20))
    succeed(graph, "start")
    arm.send(pressed[:25])
    succeed(graph, "train")
    arm.send(pressed[25:])
    assert "take-5" in succeed(graph, "stop")
    succeed(graph, "train")
    takes = Skill.load(model).demonstrations
    assert [take.name for take in takes] == ["take-1", "take-2", "take-3.csv", "take-4", "take-5"]
    np.testing.assert_allclose(takes[-1].points, pressed)


def test_each_take_keeps_its_objects_in_the_skills_frame(graph):
    def put(publisher, place, stamp):
        publisher.publish(PoseStamped(header=to_header(stamp, "camera"), pose=to_pose(place)))

    trays = graph.publisher(PoseStamped, "objects/tray", 0, qos.latched())
    put(trays, [0.5, 0, 0], stamp=0)
    placed = {"frame": "table", "transform": [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]}
    model = graph.folder / "reach.esgp"
    graph.start("learner", {"model": str(model), "objects": ["cup", "tray"], **placed})
    cups, hand = graph.publisher(PoseStamped, "objects/cup"), hand_for(graph)
    graph.wait_for(lambda: trays.get_subscription_count() == 2, "a latched subscription")
    succeed(graph, "start")
    put(cups, [0.1, 0.2, -1], hand.stamp)
    hand.send(reach(0)[:10])
    put(cups, [0.3, 0.3, -1], hand.stamp + 10**9)
    hand.send(reach(0)[10:])
    assert "not seen" not in succeed(graph, "stop")
    succeed(graph, "start")
    hand.begin(reach(1))
    assert "'tray' was not seen" in succeed(graph, "stop")
    assert "take-2 is left out" in succeed(graph, "train")
    [take] = Skill.load(model).demonstrations
    np.testing.assert_allclose(take.objects["cup"], [0.1, 0.2, 0, 0, 0, 0, 1], atol=1e-9)
    np.testing.assert_allclose(take.objects["tray"][:3], [0.5, 0, 1])
