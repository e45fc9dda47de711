import os
import re
import subprocess
from pathlib import Path

import numpy as np
import yaml
from support.needs import need_modules
from support.simulator import need_simulator

need_modules("rclpy")
need_simulator()

from PIL import Image, ImageSequence  # noqa: E402

from esgp_ros.harness.local_graph import esgp_command  # noqa: E402
from esgp_ros.harness.sim_graph import graph_parameters  # noqa: E402


def test_five_nodes_teach_then_imitate_and_leave_an_animation_with_the_band(tmp_path):
    command = esgp_command("sim", "--visitors", "1", "--speed", "10")
    result = subprocess.run(
        [*command, "--animation", "my show.gif"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    (miss,) = re.findall(r"the hand ended ([\d.]+) cm from its target", result.stdout)
    assert float(miss) < 2
    with Image.open(tmp_path / "my show.gif") as gif:
        frames = [np.array(frame.convert("RGB"))[:330] for frame in ImageSequence.Iterator(gif)]
    blue = [np.sum(frame[..., 2] - 45.0 > frame[..., 0]) for frame in frames]
    assert blue[0] < 50
    assert max(blue) > 1000


def test_a_machine_that_cannot_render_gets_one_line_of_advice():
    environment = {**os.environ, "MUJOCO_GL": "disable"}
    result = subprocess.run(esgp_command("sim"), env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert re.fullmatch(r"esgp: MuJoCo cannot render here .* apt install .*\n", result.stderr)


def test_the_launch_file_and_the_command_set_the_nodes_up_alike():
    shipped = yaml.safe_load((Path(__file__).parents[2] / "config/simulator.yaml").read_text())
    assert shipped == {
        f"/**/{node}": {"ros__parameters": own} for node, own in graph_parameters().items()
    }
