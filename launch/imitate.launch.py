"""Live imitation: the tracker watches a marker, and the generator finishes its motion."""

from esgp_ros.harness.launch.actions import describe
from esgp_ros.harness.launch.live import IMITATE


def generate_launch_description():
    return describe(IMITATE)
