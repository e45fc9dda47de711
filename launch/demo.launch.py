"""The demo: the tracker, learner and generator on simulated cameras, on a private ROS domain."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess
from launch.substitutions import LaunchConfiguration
from launch_ros.substitutions import ExecutableInPackage


def generate_launch_description():
    picture = DeclareLaunchArgument(
        "picture", default_value="demo.png", description="the PNG file to write"
    )
    seed = DeclareLaunchArgument(
        "seed", default_value="0", description="draws the simulated people and the cameras' noise"
    )
    command = [ExecutableInPackage("esgp", "esgp_ros"), "demo"]
    command += ["--picture", LaunchConfiguration("picture"), "--seed", LaunchConfiguration("seed")]
    return LaunchDescription([picture, seed, ExecuteProcess(cmd=command, output="screen")])
