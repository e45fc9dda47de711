"""What every node shares: parameters, guarded callbacks, diagnostics and a quiet exit."""

import gc
import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import QoSPolicyKind, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.signals import SignalHandlerOptions, install_signal_handlers
from rclpy.task import Future
from std_srvs.srv import Trigger

from esgp_ros.errors import EsgpError, EsgpWarning
from esgp_ros.nodes.common import qos, receipts
from esgp_ros.nodes.common.configuration import check_given
from esgp_ros.nodes.common.health import Health
from esgp_ros.nodes.common.parameters import Changes, Chosen, declare_settings

_OVERRIDES = QoSOverridingOptions(
    (QoSPolicyKind.DEPTH, QoSPolicyKind.DURABILITY, QoSPolicyKind.RELIABILITY)
)
# A C call that an interrupt lands in turns it into an error of its own, before ROS has shut down.
_INTERRUPTED = threading.Event()


class EsgpNode(Node):
    """A node that no bad message can kill. Subclasses override `describe` to report their state."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self._health = Health()
        self._unanswered: dict[Any, Callable[[], bool]] = {}
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._diagnostics = self.advertise(DiagnosticArray, "/diagnostics", qos.reliable(10))
        self.every(1.0, self._publish_diagnostics, steady=True)
        self.serve(
            f"~/{receipts.SERVICE}", lambda: receipts.write_receipt(self, self._health.received)
        )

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

    def now(self) -> int:
        """The ROS time, in nanoseconds."""
        return int(self.get_clock().now().nanoseconds)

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
            self._health.watch(name)

        def receive(message: Any) -> None:
            self._health.count_message(name)
            with self.guard(name):
                callback(message)

        return self.create_subscription(
            kind, topic, receive, profile or qos.sensor(), qos_overriding_options=_OVERRIDES
        )

    def unwatch(self, topic: str) -> None:
        """Expect no more messages on `topic`."""
        self._health.unwatch(self.resolve_topic_name(topic))

    def drain(self, subscription: Any, is_enough: Callable[[], bool] = lambda: False) -> int:
        """Handle the messages that are queued, ahead of the executor, and return their number."""
        for count in range(subscription.qos_profile.depth):
            if is_enough():
                return count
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

    def serve_later(self, name: str, begin: Callable[[], Callable[[], str | None]]) -> None:
        """Offer a Trigger whose reply may take time, during which the node goes on.

        `begin` handles the request, and gives a function that returns None until the reply is
        known. That is asked again at each `send_replies`.
        """

        def has_answered(reply: Callable[[], str | None], response: Any) -> bool:
            with self.guard(name, response):
                if (message := reply()) is None:
                    return False
                response.success, response.message = True, message
            return True

        async def respond(_: Any, response: Any) -> Any:
            answered = Future(executor=self.executor)
            with self.guard(name, response):
                self._unanswered[answered] = partial(has_answered, begin(), response)
                self.send_replies()
            if answered in self._unanswered:
                await answered
            return response

        self.create_service(Trigger, name, respond, callback_group=ReentrantCallbackGroup())

    def send_replies(self) -> None:
        for answered, has_answered in list(self._unanswered.items()):
            if has_answered():
                del self._unanswered[answered]
                answered.set_result(None)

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
            if _INTERRUPTED.is_set() or not self.context.ok():
                raise ExternalShutdownException from error
            expected = isinstance(error, EsgpError)
            text = str(error) if expected else f"internal error: {error!r}"
            if response is not None:
                response.success, response.message = False, text
            if self.complain(f"{where}: {text}" if where else text) and not expected:
                self.get_logger().error(traceback.format_exc())

    def complain(self, text: str) -> bool:
        """Count a problem and log it, unless its like was just logged. Returns whether it was."""
        is_news = self._health.count_problem(text)
        if is_news:
            self.get_logger().warning(self._health.last_problem)
        return is_news

    def describe(self) -> tuple[str, Mapping[str, object]]:
        """The node's state in a word, and its figures, for diagnostics."""
        return "running", {}

    def status(self) -> DiagnosticStatus:
        state, figures = self.describe()
        values = {"state": state, **figures, "problems": self._health.problem_count}
        if self._health.last_problem:
            values["last problem"] = self._health.last_problem
        return DiagnosticStatus(
            level=DiagnosticStatus.WARN if self._health.is_troubled else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            message=state,
            hardware_id="esgp_ros",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )

    def _publish_diagnostics(self) -> None:
        if news := self._health.news_of_silence():
            self.get_logger().warning(news)
        status = self.status()
        if silent := self._health.silent_topics:
            status.level = DiagnosticStatus.WARN
            status.values.append(KeyValue(key="silent", value=", ".join(silent)))
        for topic, count in self._health.received.items():
            status.values.append(KeyValue(key=f"received {topic}", value=str(count)))
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


def _on_signals(handler: Callable[..., object] | signal.Handlers) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def _interrupt(*_: object) -> None:
    """Only the first signal counts, since a second may come before the node has begun to close."""
    _on_signals(signal.SIG_IGN)
    _INTERRUPTED.set()
    raise KeyboardInterrupt


def _report_unraisable(report: "sys.UnraisableHookArgs") -> None:
    """An interrupt that lands in a finaliser is lost, but rclpy's own handler ends the spin.

    Python also reports a second signal that came just as it was told to ignore it.
    """
    is_second_signal = "ignored due to race condition" in str(report.exc_value)
    if not (issubclass(report.exc_type, KeyboardInterrupt) or is_second_signal):
        sys.__unraisablehook__(report)


def _start_ros() -> None:
    # rclpy's handlers would close the context under a half-built node, which can crash it.
    _on_signals(lambda *_: os._exit(0))
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise EsgpError(
            f"ROS cannot start; check --ros-args: {' '.join(str(error).split())}"
        ) from error


def run_node(make: Callable[[], EsgpNode]) -> int:
    """The body of a node's `main`. A callback ends the process by raising `SystemExit`."""
    node: EsgpNode | None = None

    def show_warning(message: Warning | str, *_: object, **__: object) -> None:
        if node is None:
            print(f"warning: {message}", file=sys.stderr)
        else:
            node.complain(str(message))

    warnings.simplefilter("always", EsgpWarning)
    warnings.showwarning = show_warning
    try:
        _start_ros()
        node = make()
        check_given(node, sys.argv)
        # A full collection of all that the imports made would hold a message up for many ms.
        gc.freeze()
        sys.unraisablehook = _report_unraisable
        _on_signals(_interrupt)
        install_signal_handlers(SignalHandlerOptions.ALL)
        rclpy.spin(node)
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except EsgpError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except Exception:
        if rclpy.ok() and not _INTERRUPTED.is_set():
            raise
    finally:
        # Under `ros2 launch`, Ctrl-C arrives twice: from the terminal, then from the launcher.
        _on_signals(signal.SIG_IGN)
        if node is not None:
            node.destroy_node()
        rclpy.try_shutdown()
    return 0
