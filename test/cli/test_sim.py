import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml
from support.needs import need_modules
from support.simulator import need_simulator

need_modules("rclpy")
need_simulator()

from PIL import Image, ImageSequence  # noqa: E402

from esgp_ros.cli.main import main  # noqa: E402
from esgp_ros.harness.local_graph import esgp_command  # noqa: E402
from esgp_ros.sim.catalogue import config_name, graph_parameters  # noqa: E402


def show(folder, *flags):
    command = esgp_command("sim", "--visitors", "1", "--speed", "50", *flags)
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_ur5e_is_taught_and_then_puts_a_moved_block_in_a_moved_tray(tmp_path):
    assert "the block lies in the tray" in show(tmp_path, "--scene", "pick_and_place")


def test_the_icub_is_taught_and_then_meets_a_new_hand(tmp_path):
    (miss,) = re.findall(r"the hands met within ([\d.]+) cm", show(tmp_path, "--scene", "handover"))
    assert float(miss) < 3


def test_five_nodes_teach_then_imitate_and_leave_an_animation_with_the_band(tmp_path):
    said = show(tmp_path, "--animation", "my show.gif")
    (miss,) = re.findall(r"the hand ended ([\d.]+) cm from its target", said)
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


def test_a_mode_is_refused_for_a_scene_that_has_its_own(capsys):
    assert main(["sim", "--scene", "handover", "--mode", "complete"]) == 1
    assert "is for the reaches" in capsys.readouterr().err


@pytest.mark.parametrize("scene", ["front", "pick_and_place", "handover"])
def test_the_launch_file_and_the_command_set_the_nodes_up_alike(scene):
    shipped = (Path(__file__).parents[2] / f"config/{config_name(scene)}.yaml").read_text()
    assert yaml.safe_load(shipped) == {
        f"/**/{node}": {"ros__parameters": own} for node, own in graph_parameters(scene).items()
    }
