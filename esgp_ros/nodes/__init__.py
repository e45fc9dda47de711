"""The ROS 2 nodes, one a file."""

NODES = (
    "generator",
    "executor",
    "learner",
    "tracker",
    "replay",
    "scorer",
    "simulator",
    "benchmark",
    "viewer",
)
