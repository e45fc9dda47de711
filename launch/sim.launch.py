"""Simulated people teach the iCub a reach, and it imitates new ones. It needs no display."""

from dataclasses import asdict

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

from esgp_ros.harness.local_graph import keep_to_this_machine
from esgp_ros.nodes.common.configuration import checked_file
from esgp_ros.sim.settings import ShowSettings

SHOW = asdict(ShowSettings(animation="sim.gif"))
ARGUMENTS = [
    *(
        DeclareLaunchArgument(
            declared.name,
            default_value=str(SHOW[declared.name]),
            description=declared.help,
            choices=list(declared.choices) or None,
        )
        for declared in ShowSettings.declared()
    ),
    DeclareLaunchArgument(
        "mode",
        default_value="follow",
        choices=["follow", "complete"],
        description="the generator's mode",
    ),
    DeclareLaunchArgument(
        "config", default_value="", description="your parameter file, for any of the nodes"
    ),
]


def end(event, context):
    """`ros2 launch` exits with 1 only if the launch itself raises."""
    if event.returncode != 0 and not context.is_shutdown:
        raise RuntimeError(f"{event.process_name} failed; its reason is above")
    return [Shutdown()]


def start(context):
    # The simulator enables the executor. This, and the namespace, keep both from a real robot.
    keep_to_this_machine()
    given = context.launch_configurations
    shipped = FindPackageShare("esgp_ros").perform(context) + "/config/simulator.yaml"
    files = list(filter(None, [shipped, checked_file(given["config"])]))

    def node(name, **chosen):
        typed = {
            key: ParameterValue(value, value_type=type(value)) for key, value in chosen.items()
        }
        return Node(
            package="esgp_ros",
            executable=name,
            name=name,
            namespace="sim",
            parameters=[*files, typed],
            output="screen",
            on_exit=end,
        )

    show = {name: type(default)(given[name]) for name, default in SHOW.items()}
    return [
        node("simulator", **show),
        node("tracker"),
        node("learner"),
        node("generator", mode=given["mode"]),
        node("executor"),
    ]


def generate_launch_description():
    return LaunchDescription([*ARGUMENTS, OpaqueFunction(function=start)])
