"""Teaching: the learner records and learns, and hands each new model to live imitation."""

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetLaunchConfiguration,
)
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

from esgp_ros.nodes.common.configuration import checked_file, fail_if_refused

SHARE = FindPackageShare("esgp_ros")
OWN = {
    "model": "the .esgp file or library's folder to teach; empty makes one under ~/.ros/esgp_ros",
    "skill": "the name to record under",
    "train_after": "train after each demonstration, from this many on; empty waits for ~/train",
}


def start_learner(context):
    given = {**context.launch_configurations, "model": context.launch_configurations["taught"]}
    files = filter(
        None, [f"{SHARE.perform(context)}/config/learner.yaml", checked_file(given["config"])]
    )
    chosen = {
        key: ParameterValue(given[key], value_type=str)
        for key in ("model", "skill", "source")
        if given[key]
    }
    if given["train_after"]:
        chosen["train_after"] = int(given["train_after"])
    learner = Node(
        package="esgp_ros",
        executable="learner",
        name="learner",
        namespace=given["namespace"],
        parameters=[*files, {"use_sim_time": given["use_sim_time"] == "true", **chosen}],
        output="screen",
        on_exit=fail_if_refused,
    )
    return [learner]


def generate_launch_description():
    own = [DeclareLaunchArgument(key, default_value="", description=OWN[key]) for key in OWN]
    # The model may not exist yet, so the generator gets it from the learner.
    set_aside = SetLaunchConfiguration("taught", LaunchConfiguration("model"))
    imitate = IncludeLaunchDescription(
        PathJoinSubstitution([SHARE, "launch", "imitate.launch.py"]),
        launch_arguments=[("model", "")],
    )
    learn = OpaqueFunction(function=start_learner)
    return LaunchDescription([*own, GroupAction([set_aside, imitate, learn])])
