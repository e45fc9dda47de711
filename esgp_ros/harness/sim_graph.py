"""The five nodes of the simulation, set up as sim.launch.py sets them up."""

from collections.abc import Callable
from dataclasses import asdict

from esgp_ros.errors import EsgpError
from esgp_ros.harness.local_graph import LocalGraph
from esgp_ros.sim.catalogue import graph_parameters, mode_parameter
from esgp_ros.sim.settings import ShowSettings

# In seconds. The learner fits at a low priority, which takes minutes on a busy computer.
_LONGEST_SILENCE = 900.0


def run_show(
    graph: LocalGraph, show: ShowSettings, mode: str, say: Callable[[str], object]
) -> None:
    """Play a scene, and pass on what the simulator says."""
    parameters = graph_parameters(show.scene)
    parameters["generator"] |= mode_parameter(show.scene, mode)
    simulator = graph.start("simulator", parameters.pop("simulator") | asdict(show), vital=False)
    for name, own in parameters.items():
        graph.start(name, own)
    said = 0

    def news() -> list[str]:
        return simulator.output.split("\n")[said:-1]

    while simulator.process.poll() is None or news():
        graph.wait_for(
            lambda: simulator.process.poll() is not None or news(),
            "the simulator",
            _LONGEST_SILENCE,
        )
        for line in news():
            said += 1
            if "[simulator]: " in line:
                say(line.partition("[simulator]: ")[2])
    if simulator.process.returncode:
        raise EsgpError(simulator.output.strip().rpartition("\n")[2].removeprefix("error: "))
