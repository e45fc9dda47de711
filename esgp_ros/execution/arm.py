"""One arm as it stands: which courses it may take, and its next step along one."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.execution import ik
from esgp_ros.execution.chain import Chain
from esgp_ros.execution.command import Command
from esgp_ros.execution.limits import RESPONSE_TIME, Limits
from esgp_ros.execution.mapping import map_orientations, map_positions
from esgp_ros.execution.route import MAX_POINTS, Course, Route
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.space import Kind, Space

# Goals keep this far from the limits, in metres and radians: a real arm sags and overshoots.
_CLEARANCE, _JOINT_CLEARANCE = 0.005, 0.01
# Demonstrations that touch a joint's limit give forecasts a little beyond it, in radians.
_JOINT_TOLERANCE = 0.1
_ARRIVED = 1e-3
_STUCK = 0.95


class Arm:
    def __init__(self, chain: Chain, settings: ExecutorSettings) -> None:
        # Commands keep clear of the joints' limits too, and may brake a little beyond a goal.
        allowed = chain.narrowed(_JOINT_CLEARANCE)
        self._chain = allowed.narrowed(_JOINT_CLEARANCE)
        self._settings = settings
        self.limits = Limits(allowed, settings)

    def admit(self, course: Course) -> Course:
        """`course` in the base link or in this arm's joints. Raises if the arm must not take it."""
        times = finite_array(course.times, "the forecast's time", (None,))
        if not 0 < len(times) <= MAX_POINTS:
            raise EsgpError(f"a forecast has 1 to {MAX_POINTS:,} points, not {len(times):,}")
        if times[0] < 0 or (np.diff(times) <= 0).any():
            raise EsgpError("the forecast's times must rise from its stamp")
        points = finite_array(course.points, "the forecast", (len(times), len(course.space.names)))
        admit = self._admit_joints if Kind.JOINT in course.space.kinds else self._admit_poses
        return admit(replace(course, times=times, points=points))

    def step(self, command: Command, route: Route) -> Command | None:
        """Extend `command` by a step along `route`, and advance that. None once it has arrived."""
        period = 1 / self._settings.rate
        pose = command.positions[-1]
        target = route.target(RESPONSE_TIME + period / 2)
        in_joints = Kind.JOINT in route.space.kinds
        goal, tip_load = (target, 0.0) if in_joints else self._toward(pose, target)
        if route.at_end and np.abs(goal - pose).max() < _ARRIVED:
            return None
        stepped, joint_load = self.limits.approach(command, goal)
        route.advance(period, max(tip_load, joint_load), command.end + command.period)
        return stepped

    def _admit_joints(self, course: Course) -> Course:
        space = Space.joints(self._chain.names)
        wanted = space.take(course.points, course.space)
        points = np.clip(wanted, self._chain.lower, self._chain.upper)
        excess = np.abs(wanted - points).max(axis=0)
        if excess.max() > _JOINT_TOLERANCE:
            name = space.names[excess.argmax()]
            raise EsgpError(f"the forecast takes {name} {excess.max():.3g} beyond its limit")
        self._check_positions(self._chain.forward(points)[:, :3, 3])
        return replace(course, points=points, space=space)

    def _admit_poses(self, course: Course) -> Course:
        settings = self._settings
        frame = settings.frame or self._chain.base
        if course.space.frame != frame:
            raise EsgpError(
                f"the forecast is in frame {course.space.frame!r}, not {frame!r}; "
                "set `frame` and the mapping from it"
            )
        points = map_positions(course.points[:, :3], settings)
        self._check_positions(points)
        low, high = np.array(settings.workspace_min), np.array(settings.workspace_max)
        points = np.clip(points, low + _CLEARANCE, high - _CLEARANCE)
        if not (course.space.quaternions and settings.follow_orientation):
            return replace(course, points=points, space=Space.position())
        turns = map_orientations(quaternions.normalized(course.points[:, 3:7]), settings)
        return replace(course, points=np.hstack([points, turns]), space=Space.pose())

    def _check_positions(self, points: Array) -> None:
        outside = self.limits.outside_workspace(points).max()
        if outside > self._settings.tolerance:
            raise EsgpError(f"the forecast goes {outside:.3g} m outside the workspace")
        beyond = self._chain.out_of_reach(points).max()
        if beyond > self._settings.tolerance:
            raise EsgpError(f"the forecast goes {beyond:.3g} m out of reach; check the mapping")

    def _toward(self, pose: Array, target: Array) -> tuple[Array, float]:
        """Joints that take the tip one stride straight toward `target`, and the strides left.

        Short strides keep the solver near the present posture, so the elbow never flips.
        """
        settings = self._settings
        tip = self._chain.forward(pose)
        shift, facing = target[:3] - tip[:3, 3], Rotation.from_matrix(tip[:3, :3])
        turns = len(target) > 3
        turn = (Rotation.from_quat(target[3:]) * facing.inv()).as_rotvec() if turns else np.zeros(3)
        distance = float(np.linalg.norm([*shift, *ik.METRES_PER_RADIAN * turn]))
        stride = settings.max_speed * (RESPONSE_TIME + 1 / settings.rate)
        share = stride / max(distance, stride)
        orientation = Rotation.from_rotvec(share * turn) * facing if turns else None
        solution = ik.solve(self._chain, pose, tip[:3, 3] + share * shift, orientation)
        unreachable = solution.miss / share
        if unreachable > max(settings.tolerance, _STUCK * distance):
            raise EsgpError(f"the arm can get no nearer to the forecast than {distance:.3g} m")
        return solution.positions, (distance - min(unreachable, settings.tolerance)) / stride
