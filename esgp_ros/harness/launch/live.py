"""The graphs that work with a person or a robot: imitating and teaching."""

from typing import Any

from esgp_ros.harness.launch.arguments import CONFIG, Argument, LaunchRequest, switch
from esgp_ros.harness.launch.program import Graph, Program
from esgp_ros.harness.launch.source_choice import load, parameters_for
from esgp_ros.settings import words

_OF_THE_TRACKER = ("marker", "marker/pose", "markers")
_ARGUMENTS = [
    CONFIG,
    Argument("source", "the topic of the motion; by default, the one that suits the model"),
    Argument("gripper", "a joint on joint_states that goes beside a position or a pose"),
    Argument("partner", "the topic of a person whom the robot answers, such as marker"),
    Argument("objects", "NAME, or NAME=MARKER for the tracker, with commas between", read=words),
    Argument("obstacles", "the topic of a MarkerArray to keep clear of", "obstacles"),
    Argument("mode", "follow, complete or on_request; by default, the one that suits the source"),
    Argument("tracker", "true starts the tracker, if anything needs it", "true", switch),
    Argument("executor", "true starts it, disabled; config must name the chain", "false", switch),
    Argument("controller", "the topic of the arm's commands", "joint_trajectory"),
    Argument("gripper_controller", "the topic of the gripper's commands", "gripper_trajectory"),
    Argument("rviz", "true starts RViz", "false", switch),
    Argument("rviz_frame", "RViz's fixed frame; by default, that of the points"),
    Argument("namespace", "of every node and topic"),
    Argument("use_sim_time", "true ticks by /clock", read=switch),
]


def _imitate(request: LaunchRequest) -> list[Program]:
    model, defaults, frame = request.value("generator", "model"), {}, ""
    if model:
        library = load(model)
        defaults, frame = parameters_for(library, request, "tool_pose"), library.space.frame
    generator = _listener(request, "generator", ["model", "mode"], defaults)
    return [generator, *_optional_nodes(request, generator, frame)]


def _teach(request: LaunchRequest) -> list[Program]:
    # The model may not exist yet, so the generator gets it from the learner.
    generator = _listener(request, "generator", ["mode"], {})
    learner = _listener(request, "learner", ["model", "skill", "train_after"], {})
    return [generator, learner, *_optional_nodes(request, learner, "")]


def _listener(
    request: LaunchRequest, node: str, own: list[str], defaults: dict[str, Any]
) -> Program:
    chosen = request.chosen(*own, "source", "gripper", "partner", "use_sim_time")
    if objects := request.given.get("objects"):
        chosen["objects"] = [entry.partition("=")[0].strip() for entry in objects]
    return Program(node, chosen, defaults, [node], request.chosen("obstacles"))


def _optional_nodes(request: LaunchRequest, listener: Program, frame: str) -> list[Program]:
    """The tracker, the executor and the viewer, as far as they are wanted."""
    given, clock, programs = request.given, request.chosen("use_sim_time"), []

    def setting(name: str) -> Any:
        return request.value(listener.node, name) or listener.defaults.get(name)

    marked = [entry for entry in given.get("objects", ()) if "=" in entry]
    inputs = {setting("source") or "marker", setting("partner")}
    has_objects = marked or request.configured("tracker", "objects")
    if given.get("tracker") and (inputs.intersection(_OF_THE_TRACKER) or has_objects):
        chosen = clock | ({"objects": marked} if marked else {})
        programs.append(Program("tracker", chosen, shipped=["tracker"]))
    if given.get("executor"):
        topics = {"joint_trajectory": "controller", "gripper_trajectory": "gripper_controller"}
        remappings = {topic: given.get(argument, topic) for topic, argument in topics.items()}
        programs.append(Program("executor", clock, {}, ["executor"], remappings))
    if given.get("rviz"):
        frame = frame or setting("frame") or request.configured("tracker", "frame") or ""
        chosen = clock | ({"frame": given["rviz_frame"]} if "rviz_frame" in given else {})
        defaults = {"frame": frame, "view": str(request.shipped / "imitation.rviz")}
        programs.append(Program("viewer", chosen, defaults, (), listener.remappings))
    return programs


IMITATE = Graph(
    [
        Argument("model", "a .esgp file or a library's folder; empty waits for the skills topic"),
        *_ARGUMENTS,
    ],
    _imitate,
)
TEACH = Graph(
    [
        Argument("model", "the .esgp file or folder to teach; empty makes one in ~/.ros/esgp_ros"),
        Argument("skill", "the name to record under"),
        Argument("train_after", "train after each demonstration, from this many on", read=int),
        *_ARGUMENTS,
    ],
    _teach,
)
