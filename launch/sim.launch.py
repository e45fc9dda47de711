"""Simulated people teach an iCub or a UR5e, which then does the task. It needs no display."""

from esgp_ros.harness.launch.actions import describe
from esgp_ros.harness.launch.simulated import SIM
from esgp_ros.harness.local_graph import keep_to_this_machine


def generate_launch_description():
    # The simulator enables the executor. This, and the namespace, keep both from a real robot.
    keep_to_this_machine()
    return describe(SIM)
