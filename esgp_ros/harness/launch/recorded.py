"""The graphs that play a recording: replaying and scoring."""

from datetime import datetime
from functools import partial

from esgp_ros.geometry.objects import object_topic
from esgp_ros.harness.launch.arguments import CONFIG, Argument, LaunchRequest, switch
from esgp_ros.harness.launch.program import Graph, Program
from esgp_ros.harness.launch.source_choice import load, parameters_for

_REPLAYED = {"use_sim_time": True}
_ARGUMENTS = [
    Argument("input", "a table, a bag, or a folder of them", None),
    CONFIG,
    Argument("rate", "2 plays twice as fast", read=float),
    Argument("select", "the topic, TF frame, markers or columns to play"),
    Argument("objects", "the markers, topics or frames that are objects; by default, the model's"),
    Argument("frame", "the frame to give positions in"),
    Argument("cut", "true cuts the input at its rests, and plays the motions alone", read=switch),
    Argument("tracker", "true plays a bag's stereo pair through the tracker node", "false", switch),
    Argument("wait_for", "other nodes that must be listening first, with commas between"),
]


def _programs(request: LaunchRequest, is_scored: bool = False) -> list[Program]:
    tracked, model = request.given.get("tracker", False), request.given.get("model")
    programs = [Program("tracker", _REPLAYED, shipped=["tracker", "replay"])] if tracked else []
    playing, awaited = {"cameras": tracked}, [request.value("replay", "wait_for") or ""]
    if model:
        library, chosen = load(model), _REPLAYED | request.chosen("model")
        playing["objects"] = ",".join(library.objects)
        playing["observed"] = list(next(iter(library.values())).settings.observed) or ""
        playing["channels"] = list(library.space.names)
        hearing = parameters_for(library, request, "pose", tracked)
        for name in library.objects:
            hearing[f"qos_overrides./{object_topic(name)}.subscription.reliability"] = "reliable"
        programs.append(Program("generator", chosen, hearing, ["generator", "replay"]))
        awaited.append("generator")
        if is_scored:
            saving = {"output": f"score_{datetime.now():%Y_%m_%d-%H_%M_%S}"}
            chosen = chosen | request.chosen("output")
            programs.append(Program("scorer", chosen, hearing | saving, ["replay"], {}, True))
            awaited.append("scorer")
    chosen = request.chosen("input", "rate", "select", "objects", "frame", "cut", "loop")
    chosen["wait_for"] = ",".join(awaited)
    is_last = not (is_scored or request.given.get("stay"))
    return [Program("replay", chosen, playing, ["replay"], ends_the_launch=is_last), *programs]


REPLAY = Graph(
    [
        *_ARGUMENTS,
        Argument("model", "a .esgp file or a library's folder; empty starts no generator"),
        Argument("loop", "true starts again at the end", read=switch),
        Argument("stay", "true leaves the nodes running when the input has ended", "false", switch),
    ],
    _programs,
    unattended=True,
)
SCORE = Graph(
    [
        *_ARGUMENTS,
        Argument("model", "a .esgp file or a library's folder", None),
        Argument("output", "a new folder for the MCAP bag and scores.json; by default, score_DATE"),
    ],
    partial(_programs, is_scored=True),
    unattended=True,
)
