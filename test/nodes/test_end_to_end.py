"""The main job on real reaches, through the installed programs and the shipped parameter files."""

from pathlib import Path

import numpy as np
from support.ros import Diagnostics, running_graph
from support.streams import Outputs, Player

# isort: split
from geometry_msgs.msg import PointStamped

from esgp_ros import Skill
from esgp_ros.bench.imitation.datasets import rail
from esgp_ros.evaluation.metrics import end_error, rmse
from esgp_ros.nodes.conversions.forecast_messages import from_cloud, from_path
from esgp_ros.nodes.conversions.messages import from_point
from esgp_ros.sim.reaches import with_rests
from esgp_ros.sim.stereo_rig import SyntheticRig

CONFIG = Path(__file__).parents[2] / "config"


def test_five_people_teach_in_stereo_and_a_sixth_is_forecast_as_the_library_does(
    tmp_path, data_dir
):
    reaching = rail()[0]
    truth, model = reaching.test[0], tmp_path / "reach.esgp"
    rig = SyntheticRig.watching(np.vstack([*reaching.train, truth]))
    left, right = rig.cameras.save(tmp_path)
    placed = {"frame": "world", "transform": list(rig.to_world.values)}
    own = {
        "tracker": {"left_calibration": str(left), "right_calibration": str(right), **placed},
        "learner": {"model": str(model)},
        "generator": {},
    }
    with running_graph(tmp_path) as graph:
        for name, parameters in own.items():
            graph.start(name, parameters, ["--params-file", str(CONFIG / f"{name}.yaml")])
        eyes = [Player(graph.publisher(PointStamped, f"{s}/marker")) for s in ("left", "right")]
        tracked, outputs = graph.record(PointStamped, "marker"), Outputs(graph)
        diagnostics = Diagnostics(graph)
        graph.meet("tracker")

        def show(points):
            count = len(tracked) + len(points)
            for step, pixels in enumerate(zip(*rig.project(points), strict=True)):
                for eye, pixel in zip(eyes, pixels, strict=True):
                    (eye.send if step else eye.begin)([pixel], frame="eye")
            graph.wait_for(lambda: len(tracked) == count, "the tracker")

        while not all(
            int(diagnostics[f"/{name}"].get("received /marker", 0)) for name in list(own)[1:]
        ):
            show(truth[[0, 0, 0]])
            graph.spin(0.2)
        for motion in reaching.train:
            show(with_rests(motion, 20))
        assert graph.call("learner/train").success
        outputs.wait_until("skills", "reach")
        show(truth[:3])
        path, cloud = (
            outputs.at(eyes[0].stamp, heard) for heard in (outputs.paths, outputs.clouds)
        )

    skill = Skill.load(model)
    assert len(skill.demonstrations) == len(reaching.train) == 15
    for learned, shown in zip(skill.demonstrations, reaching.train, strict=True):
        np.testing.assert_allclose(learned.points[[0, -1]], shown[[0, -1]], atol=0.02)
    prefix = [from_point(message.point) for message in tracked[-3:]]
    np.testing.assert_allclose(prefix, truth[:3], atol=1e-4)
    expected = skill.forecast(prefix)
    times, poses = from_path(path)
    assert path.header.frame_id == skill.space.frame == "world"
    np.testing.assert_allclose(times, expected.times, atol=1e-8)
    np.testing.assert_allclose(poses[:, :3], expected.mean, atol=1e-9)
    np.testing.assert_allclose(from_cloud(cloud).covariance, expected.covariance, atol=1e-12)
    assert rmse(poses[:, :3], truth[3:]) < 0.15
    assert end_error(poses[:, :3], truth[3:]) < 0.04
