"""Live imitation: the tracker watches a marker, and the generator finishes its motion."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

from esgp_ros.live.follower_settings import ROBOT_SOURCES
from esgp_ros.nodes.common.configuration import checked_file, fail_if_refused, is_set
from esgp_ros.nodes.common.source_choice import model_parameters

SWITCH = ["true", "false"]
ARGUMENTS = [
    DeclareLaunchArgument(
        "model",
        default_value="",
        description="a .esgp file or a library's folder; empty waits for the skills topic",
    ),
    DeclareLaunchArgument(
        "config", default_value="", description="your parameter file, for any of the nodes"
    ),
    DeclareLaunchArgument(
        "source",
        default_value="",
        description="the input topic; empty leaves it to config, or else suits the model",
    ),
    DeclareLaunchArgument(
        "mode",
        default_value="",
        description="follow, complete or on_request; empty leaves it to config, or to the source",
    ),
    DeclareLaunchArgument(
        "tracker",
        default_value="true",
        choices=SWITCH,
        description="start the tracker, unless source is pose, tool_pose or joint_states",
    ),
    DeclareLaunchArgument(
        "executor",
        default_value="false",
        choices=SWITCH,
        description="start the executor, disabled; config must name the robot's chain",
    ),
    DeclareLaunchArgument(
        "controller",
        default_value="joint_trajectory",
        description="the topic of the executor's commands, as /arm_controller/joint_trajectory",
    ),
    DeclareLaunchArgument(
        "gripper_controller",
        default_value="gripper_trajectory",
        description="the topic of the gripper's commands, as /hand_controller/joint_trajectory",
    ),
    DeclareLaunchArgument("rviz", default_value="false", choices=SWITCH, description="start RViz"),
    DeclareLaunchArgument(
        "rviz_frame", default_value="base_link", description="RViz's fixed frame"
    ),
    DeclareLaunchArgument("namespace", default_value="", description="of every node and topic"),
    DeclareLaunchArgument(
        "use_sim_time", default_value="false", choices=SWITCH, description="tick by /clock"
    ),
]


def start(context):
    given = {**context.launch_configurations, "gripper": ""}
    given["config"] = checked_file(given["config"])
    if given["model"] and not (given["source"] or is_set(given["config"], "generator", "source")):
        given |= model_parameters(given["model"])
        if is_set(given["config"], "generator", "gripper"):
            given["gripper"] = ""
    folder = FindPackageShare("esgp_ros").perform(context) + "/config"
    shared = {"namespace": given["namespace"], "output": "screen"}
    clock = {"use_sim_time": given["use_sim_time"] == "true"}

    def node(name, *arguments, **options):
        files = filter(None, [f"{folder}/{name}.yaml", given["config"]])
        chosen = {
            key: ParameterValue(given[key], value_type=str) for key in arguments if given[key]
        }
        options |= {"parameters": [*files, clock | chosen], "on_exit": fail_if_refused, **shared}
        return Node(package="esgp_ros", executable=name, name=name, **options)

    nodes = [node("generator", "model", "source", "gripper", "mode")]
    if given["tracker"] == "true" and given["source"] not in ROBOT_SOURCES:
        nodes.append(node("tracker"))
    if given["executor"] == "true":
        topics = {"joint_trajectory": "controller", "gripper_trajectory": "gripper_controller"}
        remappings = [(topic, given[argument]) for topic, argument in topics.items()]
        nodes.append(node("executor", remappings=remappings))
    if given["rviz"] == "true":
        view = ["-d", f"{folder}/imitation.rviz", "-f", given["rviz_frame"]]
        nodes.append(
            Node(package="rviz2", executable="rviz2", arguments=view, parameters=[clock], **shared)
        )
    return nodes


def generate_launch_description():
    return LaunchDescription([*ARGUMENTS, OpaqueFunction(function=start)])
