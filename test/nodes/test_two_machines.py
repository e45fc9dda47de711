"""A workstation and a robot as two network namespaces, joined by a cable that is cut and mended.

The test runs this file again inside new namespaces, from which nothing else can be reached.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from support.reaches import reach, sweep, typical
from support.ros import running_graph, set_parameters
from support.streams import Outputs, Player

# isort: split
from geometry_msgs.msg import PointStamped

from esgp_ros.harness import local_graph
from esgp_ros.harness.process import NodeProcess, esgp_command
from esgp_ros.sim.reaches import with_rests

ISOLATE = [
    "unshare",
    "--map-root-user",
    "--net",
    "--mount",
    "--pid",
    "--kill-child",
    "--mount-proc",
]
CABLE = "ip link add robot type veth peer name desk"
# DDS would take a short cut through a shared /dev/shm.
OWN_MEMORY = "mount -t tmpfs none /dev/shm && ip link set lo up"


def test_skills_cross_a_link_that_is_cut_and_restored(tmp_path):
    if not (shutil.which("unshare") and shutil.which("ip")):
        pytest.skip("the programs unshare and ip are needed to make network namespaces")
    trial = subprocess.run([*ISOLATE, "sh", "-c", f"{OWN_MEMORY} && {CABLE}"], capture_output=True)
    if trial.returncode:
        pytest.skip(f"network namespaces cannot be made here: {trial.stderr.decode().strip()}")
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([*ISOLATE, sys.executable, __file__, tmp_path], env=environment, check=True)


def shell(command):
    subprocess.run(command, shell=True, check=True)


def start_workstation(graph):
    """A learner with a network and a disk of its own. It waits for its end of the cable."""
    (graph.folder / "disk").mkdir()
    script = (
        f"{OWN_MEMORY} && mount -t tmpfs none disk && echo isolated && "
        "until ip link set desk up 2>/dev/null; do sleep 0.05; done && "
        "ip address add 192.0.2.2/24 dev desk && ip route add 224.0.0.0/4 dev desk && "
        "until ip link show desk | grep -q 'state UP'; do sleep 0.05; done && "
        'exec "$0" "$@" --ros-args -p model:=disk -p skill:=reach -p train_after:=1'
    )
    command = ["unshare", "--net", "--mount", "sh", "-c", script, *esgp_command("node", "learner")]
    learner = NodeProcess(command, graph.folder / "learner.log", graph.environment)
    graph.wait_for(lambda: "isolated" in learner.output, "the workstation's namespaces")
    shell(f"ip link set hub_desk netns {learner.process.pid} name desk")
    return learner


def on_the_robot(graph):
    learner = start_workstation(graph)
    graph.start("generator")
    hand = Player(graph.publisher(PointStamped, "marker", listeners=2))
    outputs = Outputs(graph)
    graph.meet("learner")
    hand.begin(with_rests(reach(0), 20))
    outputs.wait_until("skills", "reach")
    assert not list((graph.folder / "disk").iterdir())

    # The second skill is shown with no rest at its end, so it is learned after the cut.
    assert set_parameters(graph, "learner", skill="sweep").successful
    hand.begin(sweep(0))
    graph.meet("learner")
    shell("ip link set cable down")
    graph.wait_for(lambda: "learned 'sweep'" in learner.output, "learning with the link cut")
    assert outputs.at(hand.begin(typical(reach)[:3]), outputs.paths).poses
    assert outputs.status["skills"] == "reach"
    assert "next skills" not in outputs.status

    shell("ip link set cable up")
    assert graph.call("generator/reset").success
    outputs.wait_until("skills", "reach, sweep")
    assert learner.stop() == 0


if __name__ == "__main__":
    shell(
        f"{OWN_MEMORY} && ip link add hub type bridge mcast_snooping 0 && ip link set hub up && "
        "ip link add robot type veth peer name plug && ip link set plug master hub up && "
        "ip link add cable type veth peer name hub_desk && ip link set cable master hub up && "
        "ip address add 192.0.2.1/24 dev robot && ip link set robot up && "
        "ip route add 224.0.0.0/4 dev robot"
    )
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
    with (
        patch.object(local_graph, "keep_to_this_machine"),
        running_graph(Path(sys.argv[1])) as graph,
    ):
        on_the_robot(graph)
