"""The graph of the simulator's scenes."""

from esgp_ros.harness.launch.arguments import CONFIG, Argument, LaunchRequest
from esgp_ros.harness.launch.program import Graph, Program
from esgp_ros.sim.catalogue import config_name
from esgp_ros.sim.settings import ShowSettings

_SHOW = [Argument(own.name, own.help, read=type(own.default)) for own in ShowSettings.declared()]


def _programs(request: LaunchRequest) -> list[Program]:
    chosen = {
        "simulator": request.chosen(*(own.name for own in _SHOW)),
        "generator": request.chosen("mode"),
    }
    defaults = {"simulator": {"animation": "sim.gif"}}
    scene = ShowSettings(scene=request.value("simulator", "scene") or ShowSettings.scene).scene
    return [
        Program(node, chosen.get(node, {}), defaults.get(node, {}), [config_name(scene)], {}, True)
        for node in ("simulator", "tracker", "learner", "generator", "executor")
    ]


SIM = Graph(
    [*_SHOW, Argument("mode", "in a reach: follow, the default, or complete"), CONFIG],
    _programs,
    unattended=True,
    namespace="sim",
)
