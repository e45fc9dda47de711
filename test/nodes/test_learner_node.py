"""The learner as a process: its services, its death, and the handover to the generator."""

import signal

import numpy as np
import pytest
from support.reaches import reach, sweep
from support.ros import Diagnostics, running_graph, set_parameters
from support.streams import Outputs, Player

# isort: split
from geometry_msgs.msg import PointStamped

from esgp_ros import Skill, SkillLibrary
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
