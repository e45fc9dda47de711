"""Teaching: the learner records and learns, and hands each new model to live imitation."""

from esgp_ros.harness.launch.actions import describe
from esgp_ros.harness.launch.live import TEACH


def generate_launch_description():
    return describe(TEACH)
