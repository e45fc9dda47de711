"""A graph as a description for `ros2 launch`."""

import atexit
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from esgp_ros.harness.launch.arguments import LaunchRequest
from esgp_ros.harness.launch.program import Graph, Program


def describe(graph: Graph) -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(own.name, default_value=own.default, description=own.help)
        for own in graph.arguments
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_nodes, args=[graph])])


def _nodes(context: Any, graph: Graph) -> list[Node]:
    share, scratch = Path(get_package_share_directory("esgp_ros")), Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    request = LaunchRequest(graph.arguments, context.launch_configurations, share)
    return [
        Node(
            package="esgp_ros",
            executable=program.node,
            name=program.node,
            namespace=request.given.get("namespace", graph.namespace),
            parameters=program.parameter_files(request, scratch),
            remappings=list(program.remappings.items()),
            output="screen",
            on_exit=partial(_on_exit, graph, program),
        )
        for program in graph.programs(request)
    ]


def _on_exit(graph: Graph, program: Program, event: Any, context: Any) -> list[Shutdown]:
    """`ros2 launch` exits with 1 only if the launch itself raises."""
    if context.is_shutdown:
        return []
    if event.returncode == 1 or (event.returncode and graph.unattended):
        raise RuntimeError(f"{event.process_name} failed; its reason is above")
    return [Shutdown()] if program.ends_the_launch else []
