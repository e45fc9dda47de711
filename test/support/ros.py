"""Real nodes for tests, as processes on a private domain. Importing this skips without rclpy."""

import os
import signal
from contextlib import contextmanager

from support.needs import need_modules

need_modules("rclpy")
# Without this, a number of the wrong type in a message is sent as garbage.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

from rcl_interfaces.srv import ListParameters  # noqa: E402

from esgp_ros.harness.local_graph import Diagnostics, LocalGraph, values  # noqa: E402

__all__ = ["EPOCH_NS", "Diagnostics", "running_graph", "set_parameters", "values"]

# A stamp of today's size, at which a float has lost the nanoseconds.
EPOCH_NS = 1_780_000_000_123_456_789


class ProbedGraph(LocalGraph):
    def stop(self, node, how=signal.SIGINT):
        self._vital = [other for other in self._vital if other is not node]
        return node.stop(how)

    def meet(self, node):
        """Wait until `node` knows of every publisher and subscription that the probe has so far.

        Discovery is in order, so it does once it has answered a client that was made after them.
        """
        service = f"{node}/list_parameters"
        if service in self._clients:
            self.probe.destroy_client(self._clients.pop(service))
        self.call(service, kind=ListParameters)

    def logs(self):
        return "\n".join(f"{node.name}:\n{node.output}" for node in self._processes)


@contextmanager
def running_graph(folder):
    """A `LocalGraph` whose logs pytest shows on failure, and in which no node may hit a bug."""
    with ProbedGraph(folder) as graph:
        try:
            yield graph
        finally:
            print(graph.logs())
    assert "Traceback" not in graph.logs(), graph.logs()


def set_parameters(graph, node, **changes):
    """Returns the result, with `successful` and `reason`."""
    reply = graph.set_parameters(node, **changes)
    graph.wait_for(reply.done, "the change of parameters")
    return reply.result().result
