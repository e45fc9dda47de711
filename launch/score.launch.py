"""Replays a recording through the live graph, scores it, records an MCAP bag, and exits."""

from esgp_ros.harness.launch.actions import describe
from esgp_ros.harness.launch.recorded import SCORE


def generate_launch_description():
    return describe(SCORE)
