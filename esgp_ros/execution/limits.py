"""Moves the joints toward a goal within their limits, one tick at a time.

A step is taken only if the arm can still brake after it without breaking a limit, and it is sent
together with that braking. So the arm stops within its limits even if no more commands come.
"""

import math

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.execution.chain import Chain
from esgp_ros.execution.command import Command
from esgp_ros.execution.settings import ExecutorSettings

# The arm closes in on its goal with this time constant, in seconds, which smooths the jumps
# between forecasts. Aiming as far ahead in the forecast cancels the lag.
RESPONSE_TIME = 0.12
# Commands use this share of each limit. Servos overshoot, most where the acceleration changes sign.
_SPEED_SHARE, _ACCELERATION_SHARE = 0.9, 0.8
_ROUNDING = 1e-9


class Limits:
    def __init__(self, chain: Chain, settings: ExecutorSettings) -> None:
        self._chain = chain
        self._settings = settings
        self._speeds = _SPEED_SHARE * np.minimum(
            [joint.max_speed for joint in chain.joints], settings.max_joint_speed
        )
        self._speed_step = _ACCELERATION_SHARE * settings.max_joint_acceleration / settings.rate

    def approach(self, command: Command, goal: Array) -> tuple[Command, float]:
        """Extend `command` by a step toward `goal`, then brake.

        Also gives the load: the speed that the goal asks for, over the speed that is allowed.
        """
        pose, velocity = command.positions[-1], command.velocities[-1]
        error = goal - (pose + velocity / (2 * self._settings.rate))
        load = self._load(pose, error)
        change = error / RESPONSE_TIME / max(load, 1.0) - velocity
        change /= max(np.abs(change).max() / self._speed_step, 1.0)
        stepped = self.brake(command.extended(velocity + change))
        if self._allows(stepped.between(command.end, stepped.end)):
            return stepped, load
        if not velocity.any():
            raise EsgpError("the way to the forecast leads out of the workspace")
        return self.brake(command), math.inf

    def brake(self, command: Command) -> Command:
        """Extend `command` to rest, along a straight line in joint space."""
        velocity = command.velocities[-1]
        ticks = max(math.ceil(np.abs(velocity).max() / self._speed_step - _ROUNDING), 1)
        return command.extended(np.linspace(velocity, 0.0, ticks + 1)[1:])

    def outside_workspace(self, points: Array) -> Array:
        """(..., 3) how far each point lies beyond the box, on each axis."""
        inside = np.clip(points, self._settings.workspace_min, self._settings.workspace_max)
        beyond: Array = np.abs(points - inside)
        return beyond

    def _load(self, pose: Array, error: Array) -> float:
        wanted = np.abs(error) / RESPONSE_TIME
        # From this speed, the arm can stop at the goal with some acceleration to spare.
        stoppable = math.sqrt(1.5 * self._speed_step * self._settings.rate * np.abs(error).max())
        tip_velocity = self._chain.linearize(pose)[1][:3] @ error / RESPONSE_TIME
        return float(
            max(
                (wanted / self._speeds).max(),
                wanted.max() / max(stoppable, _ROUNDING),
                np.linalg.norm(tip_velocity) / (_SPEED_SHARE * self._settings.max_speed),
            )
        )

    def _allows(self, motion: Command) -> bool:
        """Whether `motion` keeps the limits. An arm that starts beyond one may only come back."""
        start, extremes = motion.positions[0], motion.extremes()
        poses, jacobians = self._chain.linearize(motion.positions)
        tip_velocities = np.einsum("kaj,kj->ka", jacobians[:, :3], motion.velocities)
        beyond = self.outside_workspace(poses[:, :3, 3])
        return bool(
            (extremes >= np.minimum(self._chain.lower, start) - _ROUNDING).all()
            and (extremes <= np.maximum(self._chain.upper, start) + _ROUNDING).all()
            and (np.linalg.norm(tip_velocities[1:], axis=1) <= self._settings.max_speed).all()
            and (np.linalg.norm(beyond, axis=1) <= np.linalg.norm(beyond[0]) + _ROUNDING).all()
        )
