"""Continues the paper's test walks, as a skeleton beside the true one.

It takes the other arguments of benchmark.launch.py.
"""

from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import PathJoinSubstitution
from launch_ros.substitutions import FindPackageShare


def generate_launch_description():
    path = PathJoinSubstitution([FindPackageShare("esgp_ros"), "launch", "benchmark.launch.py"])
    source = PythonLaunchDescriptionSource(path)
    return LaunchDescription(
        [IncludeLaunchDescription(source, launch_arguments=[("task", "mocap")])]
    )
