"""Nodes as separate processes on a private ROS domain, with a probe that talks to them.

The demo, the benchmarks and the tests run on this. It needs no `ros2 launch`, and nothing that
it publishes can leave the machine or reach a robot.
"""

import os
import random
import signal
import socket
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from esgp_ros.errors import EsgpError
from esgp_ros.harness.process import NodeProcess, esgp_command
from esgp_ros.nodes.common import qos

PATIENCE_SECONDS = 90.0


def keep_to_this_machine() -> None:
    """Confine ROS, in this process and its children, to the loopback interface."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)


def lossless(*topics: str) -> dict[str, object]:
    """The parameters that make a node's subscriptions to these topics reliable."""
    return {f"qos_overrides./{topic}.subscription.reliability": "reliable" for topic in topics}


def values(status: Any) -> dict[str, str]:
    """Of a DiagnosticStatus."""
    return {entry.key: entry.value for entry in status.values}


def _reserve_domain() -> tuple[int, socket.socket]:
    """A domain that no other local graph has. It is reserved for as long as the socket is open."""
    for domain in random.SystemRandom().sample(range(1, 101), 100):
        if str(domain) == os.environ.get("ROS_DOMAIN_ID"):
            continue
        reservation = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            # DDS gives each domain 250 ports from 7400, and leaves the tenth unused.
            reservation.bind(("127.0.0.1", 7400 + 250 * domain + 9))
        except OSError:
            reservation.close()
        else:
            return domain, reservation
    raise EsgpError("no ROS domain from 1 to 100 is free on this machine")


class LocalGraph:
    """A context manager. The probe's callbacks run only inside `wait_for`, `spin` and `call`."""

    def __init__(self, folder: Path) -> None:
        keep_to_this_machine()
        self.folder = folder
        self.domain, self._reservation = _reserve_domain()
        self.environment = {
            "OMP_NUM_THREADS": "1",
            **os.environ,
            "ROS_DOMAIN_ID": str(self.domain),
            "ROS_HOME": str(folder),
        }
        self._context = rclpy.Context()
        rclpy.init(
            args=["--ros-args", "--disable-external-lib-logs"],
            context=self._context,
            domain_id=self.domain,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.probe = rclpy.create_node("probe", context=self._context, enable_rosout=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.probe)
        self._processes: list[NodeProcess] = []
        self._vital: list[NodeProcess] = []
        self._clients: dict[str, Any] = {}

    def __enter__(self) -> "LocalGraph":
        return self

    def __exit__(self, *_: object) -> None:
        for node in self._processes:
            node.process.send_signal(signal.SIGINT)
        for node in self._processes:
            node.stop()
        self._executor.shutdown()
        self.probe.destroy_node()
        self._context.try_shutdown()
        self._reservation.close()

    def start(
        self,
        name: str,
        parameters: Mapping[str, object] | None = None,
        ros_arguments: Sequence[str] = (),
        vital: bool = True,
    ) -> NodeProcess:
        """Run an installed node. If a `vital` one exits by itself, the next wait fails at once."""
        stem = self.folder / f"{name}-{len(self._processes)}"
        command = esgp_command("node", name, "--ros-args", *ros_arguments)
        if parameters:
            file = stem.with_suffix(".yaml")
            file.write_text(yaml.safe_dump({"/**": {"ros__parameters": dict(parameters)}}))
            command += ["--params-file", str(file)]
        node = NodeProcess(command, stem.with_suffix(".log"), self.environment)
        self._processes.append(node)
        if vital:
            self._vital.append(node)
        return node

    def publisher(
        self, kind: type, topic: str, listeners: int = 1, profile: QoSProfile | None = None
    ) -> Any:
        """A publisher, once it has matched this many subscriptions."""
        publisher = self.probe.create_publisher(
            kind, topic, profile or qos.reliable(qos.STREAM_DEPTH)
        )
        self.wait_for(
            lambda: publisher.get_subscription_count() >= listeners, f"a listener on {topic}"
        )
        return publisher

    def record(self, kind: type, topic: str, profile: QoSProfile | None = None) -> list[Any]:
        """A list that fills with the messages of `topic`, once that has a publisher."""
        received: list[Any] = []
        self.probe.create_subscription(
            kind, topic, received.append, profile or qos.reliable(qos.STREAM_DEPTH)
        )
        self.wait_for(lambda: self.probe.count_publishers(topic), f"a publisher of {topic}")
        return received

    def request(self, service: str, request: Any = None, kind: Any = Trigger) -> Any:
        """Begin a service call, and return its future."""
        if service not in self._clients:
            self._clients[service] = self.probe.create_client(kind, service)
        self.wait_for(self._clients[service].service_is_ready, f"the service {service}")
        return self._clients[service].call_async(request or kind.Request())

    def call(self, service: str, request: Any = None, kind: Any = Trigger) -> Any:
        future = self.request(service, request, kind)
        self.wait_for(future.done, f"the reply of {service}")
        return future.result()

    def set_parameters(self, node: str, **changes: object) -> Any:
        """Begin to change parameters, all or none, and return the future."""
        parameters = [Parameter(key, value=changes[key]).to_parameter_msg() for key in changes]
        request = SetParametersAtomically.Request(parameters=parameters)
        return self.request(f"{node}/set_parameters_atomically", request, SetParametersAtomically)

    def spin(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)

    def wait_for(
        self, condition: Callable[[], object], what: str, seconds: float = PATIENCE_SECONDS
    ) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            for node in self._vital:
                if node.process.poll() is not None:
                    last_words = node.output.strip().rpartition("\n")[2]
                    raise EsgpError(f"{node.name} ended while waiting for {what}: {last_words}")
            if time.monotonic() > deadline:
                raise EsgpError(f"waited {seconds:g} s in vain for {what}")
            self._executor.spin_once(timeout_sec=0.02)


class Diagnostics:
    """`diagnostics["/learner"]` is that node's latest values, or empty before its first report."""

    def __init__(self, graph: LocalGraph) -> None:
        self._reports = graph.record(DiagnosticArray, "/diagnostics")

    def __getitem__(self, node: str) -> dict[str, str]:
        statuses = (status for report in reversed(self._reports) for status in report.status)
        return next((values(status) for status in statuses if status.name == node), {})
