"""The graph of the simulated iCub."""

from esgp_ros.harness.launch.arguments import CONFIG, Argument, Request
from esgp_ros.harness.launch.program import Graph, Program
from esgp_ros.sim.settings import ShowSettings

_SHOW = [Argument(own.name, own.help, read=type(own.default)) for own in ShowSettings.declared()]


def _programs(request: Request) -> list[Program]:
    chosen = {
        "simulator": request.chosen(*(own.name for own in _SHOW)),
        "generator": request.chosen("mode"),
    }
    defaults = {"simulator": {"animation": "sim.gif"}}
    return [
        Program(node, chosen.get(node, {}), defaults.get(node, {}), ["simulator"], {}, True)
        for node in ("simulator", "tracker", "learner", "generator", "executor")
    ]


SIM = Graph(
    [*_SHOW, Argument("mode", "the generator's: follow, the default, or complete"), CONFIG],
    _programs,
    unattended=True,
    namespace="sim",
)
