"""One arm as it stands: which trajectories it may take, and the joint paths that take them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.execution import ik
from esgp_ros.execution.chain import Chain
from esgp_ros.execution.joint_path import JointPath
from esgp_ros.execution.mapping import map_orientations, map_positions, unmap_positions
from esgp_ros.execution.route import MAX_POINTS, Route
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.execution.workspace import Bounds, joint_box, tip_box
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.grips import LEAST_CHANGE
from esgp_ros.live.metric import METRES_PER_RADIAN, Metric
from esgp_ros.live.reports import GeneratorReport, StampedTrajectory

# Paths keep this far from the limits, in metres and radians: a real arm sags and overshoots.
_CLEARANCE, _JOINT_CLEARANCE = 0.005, 0.02
# Demonstrations that touch a joint's limit give trajectories a little beyond it, in radians.
_JOINT_TOLERANCE = 0.1
# Metres by which the tip may miss a plan. A forecast is rougher, and may miss by `tolerance`.
_PLAN_MISS = 0.005
# Seconds over which the arm's own motion fades into a route that has changed.
FADE = 0.5
_LONGEST_SECONDS = 3600.0


class Arm:
    """For one run, which began with the joints at `pose`. `report` describes its trajectories."""

    def __init__(
        self, chain: Chain, settings: ExecutorSettings, report: GeneratorReport, pose: Array
    ) -> None:
        self._chain, self._allowed = chain, chain.narrowed(_JOINT_CLEARANCE)
        self._settings, self._report = settings, report
        self._pose = pose
        self._tip_box = tip_box(settings, report.region)
        self._joint_box = joint_box(settings, report.region, chain)
        self._gripper: tuple[str, ...] | None = None
        self.strokes: Array = np.zeros(0)

    def hear(self, report: GeneratorReport) -> None:
        """A later report on the run. Its region grows when an object moves."""
        if report.region != self._report.region:
            self._tip_box = tip_box(self._settings, report.region)
        self._report = report

    def check_clear(self, path: JointPath) -> None:
        """For a way that the generator has not checked: to a start, or behind a person."""
        if obstacles := self._report.obstacles:
            # The way that the arm came may skirt an obstacle.
            nearer = replace(obstacles, clearance=max(obstacles.clearance - _PLAN_MISS, 0.0))
            if solid := nearer.blocking(unmap_positions(path.tips, self._settings)):
                raise EsgpError(f"{solid} is in the arm's way")

    def admit(self, parts: Sequence[StampedTrajectory], origin: int, is_live: bool) -> Route:
        """A trajectory's parts as a route. Raises if the arm must not take it."""
        by_kind = {Kind.JOINT in part.space.kinds: _checked(part) for part in parts}
        joints, main = by_kind.get(True), by_kind.get(False) or by_kind[True]
        if main is joints:
            points, space = self._admit_joints(main), Space.joints(self._chain.names)
        else:
            points, space = self._admit_poses(main, is_live)
        if joints and len(joints.times) != len(main.times):
            raise EsgpError("the path and the joints beside it differ in length")
        if self._gripper is None:
            strokes = self._strokes_of(joints) if joints else {}
            self._gripper, self.strokes = tuple(strokes), np.array(list(strokes.values()))
        openings = np.zeros((len(points), 0))
        if joints and self._gripper:
            openings = Space.joints(self._gripper).take(joints.points, joints.space)
        phases = main.times + (main.stamp - origin) / 1e9
        return Route(phases, points, space, openings, self._gripper, origin)

    def distance(self, poses: Array, point: Array, space: Space) -> Array:
        """Metres from the arm at each of `poses` (k, n_joints) to a route's `point`."""
        if Kind.JOINT not in space.kinds:
            return Metric(space)(self._as_points(poses, space), point)
        tips = self._chain.forward(np.vstack([poses, point]))[:, :3, 3]
        turns = METRES_PER_RADIAN * np.abs(poses - point).max(axis=1)
        distances: Array = np.maximum(np.linalg.norm(tips[:-1] - tips[-1], axis=1), turns)
        return distances

    def solve(self, route: Route, phases: Array, seed: Array, is_live: bool = False) -> Array:
        """(k, n_joints) the joints at `phases` (k,) of the route, in the posture of `seed`."""
        points = route.smoothed_at(phases) if is_live else route.at(phases)
        if Kind.JOINT in route.space.kinds:
            return points
        turns = Rotation.from_quat(points[:, 3:]) if route.space.quaternions else None
        limit = self._settings.tolerance if is_live else _PLAN_MISS
        poses, miss = ik.follow(self._allowed, seed, points[:, :3], turns, limit)
        if miss > limit:
            raise EsgpError(f"the arm can get no nearer to the motion than {miss:.3g} m")
        return poses

    def path(
        self,
        phases: Array,
        poses: Array,
        start: Array,
        slope: Array | None = None,
        top_pace: float = 1.0,
    ) -> JointPath:
        """Through `poses`, faded in from `start` and its `slope` q'. Raises if out of bounds."""
        share = np.minimum((phases - phases[0]) / FADE, 1.0)[:, None]
        faded = poses + (start - poses[0]) * (1 - share) ** 2 * (1 + 2 * share)
        if slope is not None:
            # A spline's end slope would swing wildly before a corner, and the arm with it.
            own = (poses[1] - poses[0]) / (phases[1] - phases[0])
            faded += (slope - own) * FADE * share * (1 - share) ** 2
        # Where a joint is at its limit, the fade would carry it past.
        allowed = self._allowed
        faded = np.clip(faded, np.minimum(allowed.lower, start), np.maximum(allowed.upper, start))
        path = JointPath(phases, faded, self._chain, self._settings, top_pace, slope)
        ranges = Bounds(self._chain.lower, self._chain.upper, self._chain.names, is_taught=False)
        ranges.including(start).check(path.poses)
        if self._tip_box:
            # The taught region has no wall to keep clear of.
            slack = self._settings.tolerance if self._tip_box.is_taught else 0.0
            self._tip_box.including(path.tips[0]).check(path.tips, slack)
        return path

    def straight(self, pose: Array, point: Array, space: Space) -> JointPath:
        """From `pose` to a route's `point`, in a straight line of the tip or of the joints."""
        ends = np.vstack([self._as_points(pose[None], space), point])
        seconds = max(float(Metric(space)(*ends)) / self._settings.max_speed, 0.1)
        line = Route(np.array([0.0, seconds]), ends, space, np.zeros((2, 0)))
        phases = line.phases_between(0.0, seconds)
        return self.path(phases, self.solve(line, phases, pose), pose)

    def through(self, poses: Array) -> JointPath:
        """Through joint positions at which the arm has been."""
        turns = np.abs(np.diff(poses, axis=0)).max(axis=1)
        phases = np.append(0.0, np.cumsum(turns)) / self._settings.max_joint_speed
        return JointPath(phases, poses, self._chain, self._settings)

    def led_in(self, route: Route, pose: Array) -> Route:
        """`route`, after a straight way to it from `pose`."""
        points = np.vstack([self._as_points(pose[None], route.space), route.points])
        gap = float(Metric(route.space)(points[0], points[1]))
        start = route.start - max(2 * gap / self._settings.max_speed, FADE / 5)
        openings = np.vstack([route.openings[:1], route.openings])
        return replace(
            route, phases=np.append(start, route.phases), points=points, openings=openings
        )

    def rejoined(self, path: JointPath, phase: float, pose: Array) -> JointPath:
        """The rest of `path`, for an arm that has come to rest just beside it."""
        end = max(path.end, phase + FADE)
        phases = np.linspace(phase, end, 2 + round((end - phase) * self._settings.rate))
        return self.path(phases, path.at(np.minimum(phases, path.end)), pose)

    def _as_points(self, poses: Array, space: Space) -> Array:
        if Kind.JOINT in space.kinds:
            return poses
        frames = self._chain.forward(poses)
        if not space.quaternions:
            return frames[:, :3, 3]
        return np.hstack([frames[:, :3, 3], Rotation.from_matrix(frames[:, :3, :3]).as_quat()])

    def _strokes_of(self, joints: StampedTrajectory) -> dict[str, float]:
        """Of the channels that are the gripper's."""
        spans = dict(zip(joints.space.names, np.ptp(joints.points, axis=0).tolist(), strict=True))
        spans |= {
            name: high - low for name, (low, high) in self._report.region.items() if name in spans
        }
        own = self._chain.names + self._chain.locked_names
        moving = [name for name, span in spans.items() if name not in own and span > LEAST_CHANGE]
        chosen = self._settings.gripper_joints or moving
        missing = [name for name in chosen if name not in spans]
        if missing and (undriven := [name for name in moving if name not in chosen]):
            raise EsgpError(
                f"gripper_joints has {missing[0]!r}, but the skill moves {', '.join(undriven)}"
            )
        return {name: spans[name] for name in chosen if name in spans}

    def _admit_joints(self, trajectory: StampedTrajectory) -> Array:
        chain = self._chain
        wanted = Space.joints(chain.names).take(trajectory.points, trajectory.space)
        for column in np.flatnonzero([joint.is_continuous for joint in chain.joints]):
            wanted[:, column] = np.unwrap(np.append(self._pose[column], wanted[:, column]))[1:]
        points: Array = np.clip(wanted, self._allowed.lower, self._allowed.upper)
        excess = np.abs(wanted - points).max(axis=0)
        if excess.max() > _JOINT_TOLERANCE:
            name = chain.names[excess.argmax()]
            raise EsgpError(f"the motion takes {name} {excess.max():.3g} beyond its limit")
        if self._joint_box:
            self._joint_box.including(self._pose).check(points)
        if self._tip_box and not self._tip_box.is_taught:
            tips = chain.forward(np.vstack([self._pose, points]))[:, :3, 3]
            self._tip_box.including(tips[0]).check(tips)
        self._pose = points[0]
        return points

    def _admit_poses(self, trajectory: StampedTrajectory, is_live: bool) -> tuple[Array, Space]:
        settings, box = self._settings, self._tip_box
        frame = settings.frame or self._chain.base
        if trajectory.space.frame != frame:
            raise EsgpError(
                f"the trajectory is in frame {trajectory.space.frame!r}, not {frame!r}; "
                "set `frame` and the mapping from it"
            )
        points = map_positions(trajectory.points[:, :3], settings)
        if box and box.is_taught:
            box = box.including(self._chain.forward(self._pose)[:3, 3])
            box.check(points, settings.tolerance if is_live else _PLAN_MISS)
            points = np.clip(points, box.low, box.high)
        elif box:
            box.check(points, settings.tolerance)
            points = np.clip(points, box.low + _CLEARANCE, box.high - _CLEARANCE)
        beyond = self._chain.out_of_reach(points).max()
        if beyond > settings.tolerance:
            raise EsgpError(f"the motion goes {beyond:.3g} m out of reach; check the mapping")
        has_orientation = self._report.has_orientation and trajectory.space.quaternions
        if not (has_orientation and settings.follow_orientation):
            return points, Space.position()
        turns = map_orientations(quaternions.normalized(trajectory.points[:, 3:7]), settings)
        return np.hstack([points, turns]), Space.pose()


def _checked(trajectory: StampedTrajectory) -> StampedTrajectory:
    times = finite_array(trajectory.times, "the trajectory's time", (None,))
    if not 0 < len(times) <= MAX_POINTS:
        raise EsgpError(f"a trajectory has 1 to {MAX_POINTS:,} points, not {len(times):,}")
    if times[0] < 0 or (np.diff(times) <= 0).any() or times[-1] > _LONGEST_SECONDS:
        raise EsgpError("the trajectory's times must rise from its stamp, for an hour at most")
    shape = (len(times), len(trajectory.space.names))
    points = finite_array(trajectory.points, "the trajectory", shape)
    if np.abs(points).max() > 1e6:
        raise EsgpError("the motion goes far outside the workspace")
    return trajectory._replace(times=times, points=points)
