"""What every node shares: parameters, guarded callbacks, diagnostics and a quiet exit."""

import re
import signal
import sys
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import QoSPolicyKind, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions
from std_srvs.srv import Trigger

from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.nodes import qos
from esgp_ros.nodes.parameters import Changes, Chosen, declare_settings

SILENCE_SECONDS = 5.0
_REPEAT_SECONDS = 5.0
_MAX_LINE = 500
_OVERRIDES = QoSOverridingOptions(
    (QoSPolicyKind.DEPTH, QoSPolicyKind.DURABILITY, QoSPolicyKind.RELIABILITY)
)


class EsgpNode(Node):
    """A node that no bad message can kill. Subclasses override `describe` to report their state."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self._received: Counter[str] = Counter()
        self._heard_at: dict[str, float] = {}
        self._silence_reported = False
        self._warned_at: dict[str, float] = {}
        self._problem_count = 0
        self._last_problem = ""
        self._last_problem_at = -float("inf")
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._diagnostics = self.advertise(DiagnosticArray, "/diagnostics", qos.reliable(10))
        self.every(1.0, self._report, steady=True)

    def declare(
        self,
        kind: type[Chosen],
        changeable: Collection[str] = (),
        on_change: Callable[[Chosen], None] | None = None,
    ) -> Chosen:
        """The parameters of a settings class. `on_change` refuses a change with an `EsgpError`."""
        settings = declare_settings(self, kind, changeable)
        if on_change:
            self.add_on_set_parameters_callback(Changes(settings, on_change))
        return settings

    def advertise(self, kind: type, topic: str, profile: QoSProfile | None = None) -> Any:
        return self.create_publisher(
            kind, topic, profile or qos.reliable(), qos_overriding_options=_OVERRIDES
        )

    def listen(
        self,
        kind: type,
        topic: str,
        callback: Callable[[Any], object],
        profile: QoSProfile | None = None,
        watched: bool = True,
    ) -> Any:
        """Subscribe. When a `watched` topic falls silent, a warning gives the counts of all."""
        name = self.resolve_topic_name(topic)
        if watched:
            self._heard_at[name] = time.monotonic()

        def receive(message: Any) -> None:
            self._received[name] += 1
            if name in self._heard_at:
                self._heard_at[name] = time.monotonic()
            with self.guard(name):
                callback(message)

        return self.create_subscription(
            kind, topic, receive, profile or qos.sensor(), qos_overriding_options=_OVERRIDES
        )

    def unwatch(self, topic: str) -> None:
        """Expect no more messages on `topic`."""
        self._heard_at.pop(self.resolve_topic_name(topic), None)

    def drain(self, subscription: Any) -> int:
        """Handle the messages that are queued, ahead of the executor, and return their number."""
        for count in range(subscription.qos_profile.depth):
            with subscription.handle:
                taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
            if taken is None:
                return count
            subscription.callback(taken[0])
        return int(subscription.qos_profile.depth)

    def serve(self, name: str, handler: Callable[..., str], kind: Any = Trigger) -> None:
        """Offer a Trigger, or a SetBool, whose `handler` takes the flag. It returns the reply."""

        def respond(request: Any, response: Any) -> Any:
            with self.guard(name, response):
                response.message = handler() if kind is Trigger else handler(request.data)
                response.success = True
            return response

        self.create_service(kind, name, respond)

    def every(self, seconds: float, callback: Callable[[], object], steady: bool = False) -> Any:
        """A timer on the ROS clock, or on the steady clock, which runs when simulation pauses."""

        def fire() -> None:
            with self.guard():
                callback()

        return self.create_timer(seconds, fire, clock=self._steady_clock if steady else None)

    @contextmanager
    def guard(self, where: str = "", response: Any = None) -> Iterator[None]:
        """Report a failure, in the log and in a service's `response`, and carry on."""
        try:
            yield
        except Exception as error:
            if not self.context.ok():
                raise ExternalShutdownException from error
            expected = isinstance(error, EsgpError)
            text = str(error) if expected else f"internal error: {error!r}"
            if response is not None:
                response.success, response.message = False, text
            if self.complain(f"{where}: {text}" if where else text) and not expected:
                self.get_logger().error(traceback.format_exc())

    def complain(self, text: str) -> bool:
        """Count a problem and log it, unless its like was just logged. Returns whether it was."""
        now = time.monotonic()
        text = " ".join(text.splitlines())[:_MAX_LINE]
        self._problem_count += 1
        self._last_problem, self._last_problem_at = text, now
        self._warned_at = {
            like: at for like, at in self._warned_at.items() if now - at < _REPEAT_SECONDS
        }
        like = re.sub(r"'.*'|[-+\d.e]*\d", "", text)
        if like in self._warned_at:
            return False
        self._warned_at[like] = now
        self.get_logger().warning(text)
        return True

    def describe(self) -> tuple[str, Mapping[str, object]]:
        """The node's state in a word, and its figures, for diagnostics."""
        return "running", {}

    def status(self) -> DiagnosticStatus:
        state, figures = self.describe()
        values = {"state": state, **figures, "problems": self._problem_count}
        if self._last_problem:
            values["last problem"] = self._last_problem
        troubled = time.monotonic() - self._last_problem_at < _REPEAT_SECONDS
        return DiagnosticStatus(
            level=DiagnosticStatus.WARN if troubled else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            message=state,
            hardware_id="esgp_ros",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )

    def _report(self) -> None:
        now = time.monotonic()
        topics = list({**self._heard_at, **self._received})
        silent = [name for name, at in self._heard_at.items() if now - at >= SILENCE_SECONDS]
        if silent and not self._silence_reported:
            counts = ", ".join(f"{name}: {self._received[name]}" for name in topics)
            self.get_logger().warning(
                f"no input on {', '.join(silent)} for {SILENCE_SECONDS:g} s; received {counts}"
            )
        self._silence_reported = bool(silent)
        status = self.status()
        if silent:
            status.level = DiagnosticStatus.WARN
            status.values.append(KeyValue(key="silent", value=", ".join(silent)))
        for name in topics:
            status.values.append(KeyValue(key=f"received {name}", value=str(self._received[name])))
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


def run_node(make: Callable[[], EsgpNode]) -> int:
    """The body of a node's `main`. A callback ends the process by raising `SystemExit`."""
    rclpy.init()
    node: EsgpNode | None = None

    def show_warning(message: Warning | str, *_: object, **__: object) -> None:
        if node is None:
            print(f"warning: {message}", file=sys.stderr)
        else:
            node.complain(str(message))

    warnings.simplefilter("always", EsgpWarning)
    warnings.showwarning = show_warning
    try:
        node = make()
        rclpy.spin(node)
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except EsgpError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except Exception:
        # A signal closes the context at once, and whichever ROS call comes next then fails.
        if rclpy.ok():
            raise
    finally:
        # Under `ros2 launch`, Ctrl-C arrives twice: from the terminal, then from the launcher.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if node is not None:
            node.destroy_node()
        rclpy.try_shutdown()
    return 0
