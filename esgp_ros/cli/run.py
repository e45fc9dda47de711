"""`esgp run`: have the arm play skills, one after another."""

import argparse
from importlib.util import find_spec

from esgp_ros.cli.scene import add_object_argument, read_objects
from esgp_ros.errors import EsgpError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("skills", nargs="+", metavar="SKILL", help="as the running generator names them")
    add_object_argument(parser)
    add("--namespace", default="", help="of the generator and the executor")
    add("--approach", action="store_true", help="allow a straight move to the first skill's start")
    add("--timeout", type=float, default=20.0, metavar="SECONDS", help="to wait for the nodes")


def run(arguments: argparse.Namespace) -> None:
    if find_spec("rclpy") is None:
        raise EsgpError("this needs rclpy: source ROS 2, or run: pip install '.[ros]'")
    from esgp_ros.robot import Robot

    objects = read_objects(arguments)
    with Robot(arguments.namespace, arguments.timeout) as robot:
        robot.check(*arguments.skills)
        for index, skill in enumerate(arguments.skills):
            try:
                robot.run(skill, objects=objects, approach=arguments.approach and index == 0)
            except EsgpError as error:
                reason = str(error).replace("call ~/approach", "give --approach")
                raise EsgpError(f"{skill}: {reason}") from error
            print(f"{skill}: done", flush=True)
