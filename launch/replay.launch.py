"""Plays a table or a bag on the input topics and, given a model, through the generator."""

from esgp_ros.harness.launch.actions import describe
from esgp_ros.harness.launch.recorded import REPLAY


def generate_launch_description():
    return describe(REPLAY)
