"""`esgp node`: the program of every node. `ros2 run` reaches it through scripts/wrappers."""

import argparse
import os
import signal
from importlib import import_module
from importlib.util import find_spec

from esgp_ros.errors import EsgpError
from esgp_ros.nodes import NODES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", choices=NODES, metavar="NAME", help=", ".join(NODES))
    parser.add_argument("rest", nargs=argparse.REMAINDER, metavar="...", help="--ros-args ...")


def run(arguments: argparse.Namespace) -> int:
    if find_spec("rclpy") is None:
        raise EsgpError("a node needs rclpy: source ROS 2, or run: pip install '.[ros]'")
    # The matrices are small and the nodes share the cores, so BLAS threads only add to the latency.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # The imports take a second, and leave nothing to tidy. An exception would not do: libraries
    # turn it into an ImportError, or swallow it.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    return int(import_module(f"esgp_ros.nodes.{arguments.name}").main())
