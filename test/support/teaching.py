"""Simulated streams of teaching: legs between places, with dwells, rests and ways back."""

import numpy as np
from scipy.spatial import KDTree

from esgp_ros import Demonstration, Space

HAND = Space.position("table", extras=["gripper"])
HOME, GOAL = np.array([0.4, 0.1, 0.2]), np.array([0.6, 0.35, 0.2])
PICK, PLACE = np.array([0.6, 0.3, 0.05]), np.array([0.55, -0.15, 0.05])
UP = np.array([0.0, 0.0, 0.1])


class Script:
    """A motion at 500 Hz, built leg by leg. `takes` has the span of time of each take."""

    def __init__(self, *start):
        self.rows, self.takes = [np.hstack(start)[None].astype(float)], []

    @property
    def now(self):
        return (sum(map(len, self.rows)) - 1) / 500

    @property
    def here(self):
        return self.rows[-1][-1]

    def follow(self, shape, seconds):
        """`shape` gives the offsets from here, for a progress (n, 1) of minimum jerk."""
        phase = np.linspace(0, 1, round(500 * seconds) + 1)[1:, None]
        self.rows.append(self.here + shape(phase**3 * (10 - 15 * phase + 6 * phase**2)))
        return self

    def go(self, seconds, *place, hump=0.0):
        """Channels that `place` leaves out stay as they are."""
        target, lift = self.here.copy(), hump * (np.arange(len(self.here)) == 2)
        target[: len(np.hstack(place))] = np.hstack(place)
        step = target - self.here
        return self.follow(lambda share: share * step + np.sin(np.pi * share) * lift, seconds)

    def wait(self, seconds):
        return self.go(seconds, self.here) if seconds else self

    def take(self, perform):
        began = self.now
        perform(self)
        self.takes.append((began, self.now))
        return self

    def stream(self, space, rate=30, noise=0.0, seed=0, sway=0.0):
        rows = np.vstack(self.rows)
        times = np.arange(0, self.now + 1e-9, 1 / rate)
        points = rows[np.round(times * 500).astype(int)]
        points = points + noise * np.random.default_rng(seed).normal(size=points.shape)
        points[:, :3] += sway * np.sin(np.outer(times + seed, [2.1, 3.3, 1.7]))[:, : rows.shape[1]]
        return Demonstration(times, points, space)

    def miss(self, motion, take, scale=1.0):
        """The farthest that a point of that take lies from `motion`, or an end from its end."""
        first, last = np.round(500 * np.array(self.takes[take])).astype(int)
        truth = np.vstack(self.rows)[first : last + 1 : 2] * scale
        dense = np.linspace(motion.points[:-1], motion.points[1:], 20)
        dense = dense.reshape(-1, truth.shape[1]) * scale
        ends = np.linalg.norm(motion.points[[0, -1]] * scale - truth[[0, -1]], axis=1)
        return max(KDTree(dense).query(truth)[0].max(), *ends)


def reach(script):
    script.go(2, GOAL, hump=0.1)


def press(script):
    script.go(2, GOAL).wait(1).go(0.5, GOAL - 0.3 * UP).wait(0.3).go(0.5, GOAL)


def insert(script):
    script.go(2, GOAL).wait(1).go(1, GOAL - 0.3 * UP)


def pick_and_place(dwell, closed=None, opened=None):
    def perform(script):
        for place, opening in ((PICK, closed), (PLACE, opened)):
            script.go(1.5, place + UP).go(0.8, place).wait(dwell)
            if opening is not None:
                script.go(0.4, place, opening).wait(dwell)
            script.go(0.8, place + UP)

    return perform


def session(perform, start=(HOME,), takes=3, before=1.5, after=1.5):
    """Takes with the way back between them. `before` and `after` are the rests around that."""
    script = Script(*start).wait(1.5)
    for _ in range(takes):
        script.take(perform).wait(before).go(2, *start).wait(after)
    return script
