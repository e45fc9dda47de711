from pathlib import Path

import numpy as np
import pytest
import yaml
from support.needs import need_modules
from support.ros import Diagnostics, running_graph, values

need_modules("hmmlearn", "joblib", "pooch", "sklearn")

from diagnostic_msgs.msg import DiagnosticStatus  # noqa: E402
from sensor_msgs.msg import JointState  # noqa: E402
from visualization_msgs.msg import MarkerArray  # noqa: E402

from esgp_ros.bench.paper.screening import Screening  # noqa: E402
from esgp_ros.nodes.common import qos  # noqa: E402
from esgp_ros.nodes.conversions import messages  # noqa: E402

CURVES = ("truth", "forecast", "band/lower", "band/upper")
VIEW = Path(__file__).parents[2] / "config" / "benchmark.rviz"


def by_stamp(states):
    return {messages.nanoseconds(state.header.stamp): state for state in states}


def test_it_plays_the_librarys_walk_as_a_skeleton(tmp_path, data_dir):
    shown = yaml.safe_load(VIEW.read_text())["Visualization Manager"]
    with running_graph(tmp_path) as graph:
        node = graph.start("benchmark", {"task": "mocap", "quick": True, "sequences": 1})
        expected, traces = Screening("mocap", "esgp", 0, quick=True).run()
        trace = next(traces)
        curves = [graph.record(JointState, f"benchmark/{name}") for name in CURVES]
        pictures = graph.record(MarkerArray, shown["Displays"][1]["Topic"]["Value"])
        graph.wait_for(lambda: min(map(len, [*curves, pictures])) > 40, "forty steps")
        # The scores reach those who come late.
        scores = graph.record(DiagnosticStatus, "benchmark/scores", qos.latched())
        diagnostics = Diagnostics(graph)
        graph.wait_for(lambda: scores and diagnostics["/benchmark"], "the scores")
        assert diagnostics["/benchmark"]["state"] == "playing"
        assert graph.stop(node) == 0

    assert float(values(scores[0])["rmse"]) == pytest.approx(expected["rmse"], rel=1e-3)
    stamped = [by_stamp(each) for each in curves]
    picture = next(
        each
        for each in pictures
        if all(messages.nanoseconds(each.markers[0].header.stamp) in seen for seen in stamped)
    )
    stamp = messages.nanoseconds(picture.markers[0].header.stamp)
    truth, forecast, lower, upper = (np.array(each[stamp].position) for each in stamped)
    step = np.abs(trace.truth - truth).sum(axis=1).argmin()
    np.testing.assert_array_equal(truth, trace.truth[step])
    np.testing.assert_allclose(forecast, trace.forecast[step], atol=0.05)
    np.testing.assert_allclose(upper - lower, 2 * 1.96 * trace.deviation[step], atol=0.05)
    assert len(stamped[0][stamp].name) == len(truth)

    assert [marker.ns for marker in picture.markers] == ["truth", "forecast"]
    for marker in picture.markers:
        assert marker.header.frame_id == shown["Global Options"]["Fixed Frame"]
        joints = [messages.from_point(point) for point in marker.points]
        np.testing.assert_allclose(joints, trace.bodies[marker.ns][step].reshape(-1, 3), atol=0.01)


@pytest.mark.parametrize(
    ("parameters", "code", "last_words"),
    [
        (
            {"method": "mean", "quick": True, "loop": False, "rate": 1000},
            0,
            "figure8 mean: nrmse 1",
        ),
        ({"task": "walking"}, 1, "error: task is 'walking'; choose one of mackey-glass"),
    ],
)
def test_it_exits_at_the_end_or_with_one_line(tmp_path, parameters, code, last_words):
    with running_graph(tmp_path) as graph:
        node = graph.start("benchmark", parameters, vital=False)
        graph.wait_for(lambda: node.process.poll() is not None, "the end")
    assert node.process.returncode == code
    assert last_words in node.output.splitlines()[-1]
