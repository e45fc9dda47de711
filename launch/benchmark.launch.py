"""Runs one of the paper's experiments, and publishes its truth, forecast, band and scores."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

SWITCH = ["true", "false"]
TASKS = ["mackey-glass", "henon", "figure8", "grasp", "vowels", "mocap"]
PARAMETERS = {
    "task": {"default_value": "figure8", "choices": TASKS, "description": "the experiment"},
    "method": {"default_value": "esgp", "description": "any method of the task's table"},
    "seed": {"default_value": "0", "description": "draws the reservoir"},
    "quick": {"default_value": "false", "choices": SWITCH, "description": "small sizes"},
    "sequences": {"default_value": "8", "description": "most test sequences to play"},
    "rate": {"default_value": "30", "description": "steps a second"},
    "loop": {"default_value": "true", "choices": SWITCH, "description": "false exits at the end"},
}


def generate_launch_description():
    view = PathJoinSubstitution([FindPackageShare("esgp_ros"), "config", "benchmark.rviz"])
    shared = {"namespace": LaunchConfiguration("namespace"), "output": "screen"}
    chosen = {name: LaunchConfiguration(name) for name in PARAMETERS}
    watching = IfCondition(LaunchConfiguration("rviz"))
    return LaunchDescription(
        [
            *(DeclareLaunchArgument(name, **options) for name, options in PARAMETERS.items()),
            DeclareLaunchArgument(
                "rviz", default_value="false", choices=SWITCH, description="start RViz"
            ),
            DeclareLaunchArgument("namespace", default_value="", description="of every topic"),
            Node(
                package="esgp_ros",
                executable="benchmark",
                parameters=[chosen],
                on_exit=Shutdown(),
                **shared,
            ),
            Node(
                package="rviz2",
                executable="rviz2",
                arguments=["-d", view],
                condition=watching,
                **shared,
            ),
        ]
    )
