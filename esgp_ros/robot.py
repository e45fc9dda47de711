"""A small client, with which a program has the arm play skills."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import rclpy
from numpy.typing import ArrayLike
from rcl_interfaces.msg import Parameter as ParameterMessage
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import SetBool, Trigger

from esgp_ros.errors import EsgpError
from esgp_ros.live.reports import WAITS_FOR_APPROACH
from esgp_ros.live.scene import place_entries

_SERVICES = {
    "generator/get_parameters": GetParameters,
    "generator/set_parameters_atomically": SetParametersAtomically,
    "generator/run": Trigger,
    "executor/wait": Trigger,
    "executor/stop": Trigger,
    "executor/approach": Trigger,
    "executor/enable": SetBool,
}


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """SIGTERM and SIGHUP raise `SystemExit`, unless the program has its own use for them."""
    is_main = threading.current_thread() is threading.main_thread()
    endings = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGHUP")]
    taken = [one for one in endings if is_main and signal.getsignal(one) is signal.SIG_DFL]

    def leave(number: int, _: object) -> None:
        # A closing terminal sends SIGHUP twice, and the second must not cut the stop short.
        for one in taken:
            signal.signal(one, signal.SIG_IGN)
        sys.exit(128 + number)

    try:
        for one in taken:
            signal.signal(one, leave)
        yield
    finally:
        for one in taken:
            signal.signal(one, signal.SIG_DFL)


class Robot:
    """Talks to the generator and the executor in `namespace`. Every failure is an `EsgpError`.

    It has a ROS context of its own, so a program may use it with or without rclpy. `timeout` is the
    seconds to wait for a node. A motion may take any time.
    """

    def __init__(self, namespace: str = "", timeout: float = 20.0) -> None:
        self._timeout = timeout
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        try:
            self._node = rclpy.create_node(
                "esgp_robot",
                namespace=namespace,
                context=self._context,
                start_parameter_services=False,
            )
        except rclpy.exceptions.InvalidNamespaceException as error:
            self._context.try_shutdown()
            raise EsgpError(f"{namespace!r} is no valid ROS namespace") from error
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._clients = {
            name: self._node.create_client(kind, name) for name, kind in _SERVICES.items()
        }

    def __enter__(self) -> "Robot":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._executor.shutdown()
        self._node.destroy_node()
        self._context.try_shutdown()

    def run(
        self,
        skill: str = "",
        *,
        objects: Mapping[str, ArrayLike] | None = None,
        approach: bool = False,
    ) -> None:
        """Play `skill`, and return when the arm has finished. With none, the generator chooses.

        `objects` has places in the skill's frame, which hold for this run whatever is seen.
        `approach` allows a straight move to a distant start. Ctrl-C stops the arm, and so do
        SIGTERM and SIGHUP, if this is the main thread.
        """
        places = [] if objects is None else place_entries(objects)
        self._find("executor/wait")
        with _exiting_on_signals():
            try:
                with self._chosen(skill=skill, object_places=places):
                    if approach:
                        self.approach()
                    reply = self._trigger("generator/run")
                if WAITS_FOR_APPROACH in reply:
                    raise EsgpError(reply)
                self._trigger("executor/wait", timeout=float("inf"))
            except (KeyboardInterrupt, SystemExit):
                self.stop()
                raise

    def check(self, *skills: str) -> None:
        """Raises unless the generator has each of these. Nothing moves."""
        for skill in dict.fromkeys(skills):
            with self._chosen(skill=skill):
                pass

    def enable(self) -> None:
        """Let the arm act on runs from now on."""
        self._trigger("executor/enable", SetBool.Request(data=True))

    def approach(self) -> None:
        """Allow one straight move to a distant start."""
        self._trigger("executor/approach")

    def stop(self) -> None:
        """Brake, and disable the executor."""
        self._trigger("executor/stop")

    @contextmanager
    def _chosen(self, **values: Any) -> Iterator[None]:
        """Those of the generator's parameters that are not empty here, for a while."""
        new = [Parameter(name, value=own).to_parameter_msg() for name, own in values.items() if own]
        if not new:
            yield
            return
        names = [parameter.name for parameter in new]
        asked = GetParameters.Request(names=names)
        old = self._call("generator/get_parameters", asked, self._timeout).values
        self._set(new)
        try:
            yield
        finally:
            with suppress(EsgpError):
                self._set(
                    [ParameterMessage(name=n, value=v) for n, v in zip(names, old, strict=False)]
                )

    def _set(self, parameters: list[Any]) -> None:
        request = SetParametersAtomically.Request(parameters=parameters)
        result = self._call("generator/set_parameters_atomically", request, self._timeout).result
        if not result.successful:
            raise EsgpError(result.reason)

    def _trigger(self, service: str, request: Any = None, timeout: float | None = None) -> str:
        reply = self._call(service, request or Trigger.Request(), timeout or self._timeout)
        if not reply.success:
            raise EsgpError(reply.message)
        return str(reply.message)

    def _find(self, service: str) -> Any:
        client = self._clients[service]
        if not self._spin_until(client.service_is_ready, self._timeout):
            node = service.partition("/")[0]
            raise EsgpError(
                f"no {node} serves {self._node.resolve_service_name(service)}; is it running?"
            )
        return client

    def _call(self, service: str, request: Any, timeout: float) -> Any:
        client = self._find(service)
        future = client.call_async(request)
        self._spin_until(lambda: future.done() or not client.service_is_ready(), timeout)
        if not future.done():
            raise EsgpError(
                f"the {service.partition('/')[0]} did not answer {service}; has it died?"
            )
        return future.result()

    def _spin_until(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                return False
            self._executor.spin_once(timeout_sec=0.05)
        return True
