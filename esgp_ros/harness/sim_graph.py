"""The five nodes of the simulation, set up as config/simulator.yaml sets them up."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from esgp_ros.errors import EsgpError
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.harness.local_graph import LocalGraph
from esgp_ros.sim.scenes import FRAME, ICUB_EXECUTOR, LEFT_EYE_POSE
from esgp_ros.sim.settings import ShowSettings, SimulatorSettings

# Simulated time may crawl, so the watchdogs, which run on the steady clock, get this many seconds.
_WATCHDOG = 30.0
_LONGEST_SILENCE = 300.0


def graph_parameters() -> dict[str, dict[str, Any]]:
    """By node, those that differ from their defaults."""
    executor = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in asdict(ICUB_EXECUTOR).items()
        if value != getattr(ExecutorSettings, name)
    }
    simulated = {"use_sim_time": True}
    return {
        "tracker": {**simulated, "frame": FRAME, "transform": list(LEFT_EYE_POSE)},
        "learner": {**simulated, "skill": "reach", "train_after": SimulatorSettings.teachers},
        "generator": {**simulated, "stale_after": _WATCHDOG},
        "executor": {**simulated, **executor, "timeout": _WATCHDOG},
        "simulator": {"supervise": True},
    }


def run_show(
    graph: LocalGraph, show: ShowSettings, mode: str, say: Callable[[str], object]
) -> None:
    """Teach, then imitate, and pass on what the simulator says."""
    parameters = graph_parameters()
    parameters["generator"]["mode"] = mode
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
