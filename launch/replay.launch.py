"""Plays a table or a bag on the input topics and, given a model, through the generator."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessExit
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

from esgp_ros.nodes.common.configuration import checked_file
from esgp_ros.nodes.common.source_choice import model_parameters

TEXTS = {
    "model": "a .esgp file or a library's folder; empty starts no generator",
    "config": "your parameter file, for any of the nodes",
    "select": "the topic, TF frame, markers or columns to play",
    "frame": "the frame to give positions in",
    "wait_for": "other nodes that must be listening before it starts, with commas between",
}
SWITCHES = {
    "cut": "cut the input at its rests, and play the motions alone",
    "loop": "start again at the end",
    "tracker": "play a bag's stereo pair through the tracker node",
    "stay": "leave the nodes running when the input has ended",
}
ARGUMENTS = [
    DeclareLaunchArgument("input", description="a table, a bag, or a folder of them"),
    DeclareLaunchArgument("rate", default_value="1.0", description="2 plays twice as fast"),
    *(DeclareLaunchArgument(name, default_value="", description=TEXTS[name]) for name in TEXTS),
    *(
        DeclareLaunchArgument(
            name, default_value="false", choices=["true", "false"], description=text
        )
        for name, text in SWITCHES.items()
    ),
]


def start(context):
    given = context.launch_configurations
    is_on = {name: given[name] == "true" for name in SWITCHES}
    folder = FindPackageShare("esgp_ros").perform(context) + "/config"

    def node(name, chosen, **options):
        shipped = [f"{folder}/{each}.yaml" for each in sorted({name, "replay"})]
        files = filter(None, [*shipped, checked_file(given["config"])])
        typed = {
            key: ParameterValue(value, value_type=type(value)) for key, value in chosen.items()
        }
        return Node(
            package="esgp_ros",
            executable=name,
            parameters=[*files, typed],
            output="screen",
            **options,
        )

    playing = {name: given[name] for name in ("input", "select", "frame") if given[name]}
    playing |= {"rate": float(given["rate"]), "cut": is_on["cut"], "loop": is_on["loop"]}
    playing["cameras"] = is_on["tracker"]
    playing["wait_for"] = given["wait_for"] + ",generator" * bool(given["model"])
    nodes = [node("replay", playing, on_exit=None if is_on["stay"] else Shutdown())]
    if is_on["tracker"]:
        nodes.append(node("tracker", {"use_sim_time": True}))
    if given["model"]:
        loading = model_parameters(given["model"], is_on["tracker"])
        nodes.append(node("generator", loading | {"use_sim_time": True}))
    return nodes


def fail_too(event, context):
    """`ros2 launch` exits with 1 only if the launch itself raises."""
    if event.returncode != 0 and not context.is_shutdown:
        raise RuntimeError(f"{event.process_name} failed; its reason is above")


def generate_launch_description():
    on_failure = RegisterEventHandler(OnProcessExit(on_exit=fail_too))
    return LaunchDescription([*ARGUMENTS, on_failure, OpaqueFunction(function=start)])
