"""Replays a recording through the live graph, scores it, records an MCAP bag, and exits.

It also takes the arguments of replay.launch.py.
"""

from datetime import datetime

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

from esgp_ros.nodes.common.configuration import checked_file
from esgp_ros.nodes.common.source_choice import model_parameters


def scorer(context):
    given = context.launch_configurations
    texts = model_parameters(given["model"], given["tracker"] == "true") | {
        "output": given["output"]
    }
    chosen = {name: ParameterValue(text, value_type=str) for name, text in texts.items()}
    shipped = FindPackageShare("esgp_ros").perform(context) + "/config/replay.yaml"
    parameters = [
        *filter(None, [shipped, checked_file(given["config"])]),
        chosen | {"use_sim_time": True},
    ]
    options = {"parameters": parameters, "output": "screen", "on_exit": Shutdown()}
    return [Node(package="esgp_ros", executable="scorer", **options)]


def generate_launch_description():
    replay = PathJoinSubstitution([FindPackageShare("esgp_ros"), "launch", "replay.launch.py"])
    fixed = {"input": LaunchConfiguration("input"), "wait_for": "scorer", "stay": "true"}
    return LaunchDescription(
        [
            DeclareLaunchArgument("input", description="a table, a bag, or a folder of them"),
            DeclareLaunchArgument("model", description="a .esgp file or a library's folder"),
            DeclareLaunchArgument(
                "output",
                default_value=f"score_{datetime.now():%Y_%m_%d-%H_%M_%S}",
                description="a new folder for the MCAP bag and scores.json",
            ),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(replay), launch_arguments=fixed.items()
            ),
            OpaqueFunction(function=scorer),
        ]
    )
