"""A launch file's nodes: as plain processes anywhere, and under `ros2 launch` where that exists."""

import shutil
import signal
from importlib.util import find_spec
from pathlib import Path

from esgp_ros.harness.launch import live, recorded, simulated
from esgp_ros.harness.launch.arguments import LaunchRequest
from esgp_ros.harness.process import NodeProcess

ROOT = Path(__file__).parents[2]
GRAPHS = {
    "imitate": live.IMITATE,
    "teach": live.TEACH,
    "replay": recorded.REPLAY,
    "score": recorded.SCORE,
    "sim": simulated.SIM,
}


def ros_arguments(folder, file, **arguments):
    """For each node that the launch file starts, its program and its ROS arguments."""
    graph = GRAPHS[file]
    assert arguments.keys() <= {own.name for own in graph.arguments}
    request = LaunchRequest(
        graph.arguments, {name: str(arguments[name]) for name in arguments}, ROOT
    )
    namespace, found = request.given.get("namespace", graph.namespace), {}
    for program in graph.programs(request):
        words = ["-r", f"__ns:=/{namespace}"]
        for path in program.parameter_files(request, folder):
            words += ["--params-file", path]
        for rule in program.remappings.items():
            words += ["-r", ":=".join(rule)]
        found[program.node] = program, words
    return found


class Launch:
    def __init__(self, graph, file, **arguments):
        self._graph, self._launcher = graph, None
        if find_spec("launch_ros"):
            command = [shutil.which("ros2"), "launch", "--noninteractive", "esgp_ros"]
            command += [f"{file}.launch.py", *(f"{key}:={arguments[key]}" for key in arguments)]
            self._launcher = NodeProcess(command, graph.folder / "launch.log", graph.environment)
            self._last = [self._launcher]
            return
        self._last = []
        for program, words in ros_arguments(graph.folder, file, **arguments).values():
            process = graph.start(program.node, {}, words, vital=False)
            self._last += [process] * program.ends_the_launch

    def finish(self):
        """Wait for it to end by itself, and give its exit code."""
        [last] = self._last
        self._graph.wait_for(lambda: last.process.poll() is not None, "the launch to end")
        return last.process.returncode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._launcher:
            code = self._launcher.stop(signal.SIGINT)
            print(self._launcher.output)
            assert code == 0
            assert "Traceback" not in self._launcher.output
