"""One task of Meta-World (Yu et al. 2019): its scripted expert teaches, and plans are tried."""

from collections.abc import Iterator
from typing import Any

import metaworld
import numpy as np
from metaworld.policies import ENV_POLICY_MAP

from esgp_ros.arrays import Array
from esgp_ros.bench.manipulation.peers import GOAL, HANDLED, RATE, Planner
from esgp_ros.geometry.objects import Objects
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.demonstration import Demonstration

STEPS = 500
TEACHING, TESTING = range(30), range(30, 50)
SPACE = Space.position("world", extras=["gripper"])
_OBJECTS = {HANDLED: slice(4, 7), "second": slice(11, 14), GOAL: slice(36, 39)}
_PAST_SUCCESS = 20
# The hand is pulled towards the point that is so many steps ahead, with this gain.
_LOOK_AHEAD, _GAIN = 8, 25.0


class Environment:
    def __init__(self, task: str) -> None:
        name = f"{task}-v3"
        suite = metaworld.MT1(name, seed=0)
        self._layouts = suite.train_tasks
        self._world: Any = suite.train_classes[name]()
        self._expert = ENV_POLICY_MAP[name]()
        self._seen: Array = np.zeros(0)

    def takes(self) -> Iterator[Demonstration]:
        """The expert's successes, in the order of the teaching layouts."""
        for index in TEACHING:
            objects, rows, end = self._reset(index), [], None
            for step in range(STEPS):
                # Some experts write into what they are given.
                action = self._expert.get_action(self._seen.copy())
                rows.append([*self._seen[:3], action[3]])
                if self._act(action) and end is None:
                    end = step + _PAST_SUCCESS
                if step == end:
                    break
            if end is not None:
                yield Demonstration(np.arange(len(rows)) / RATE, rows, SPACE, objects=objects)

    def succeeds(self, planner: Planner, layout: int, gripper: float) -> bool:
        """The plan is made once, and then followed."""
        objects = self._reset(layout)
        plan = planner(np.append(self._seen[:3], gripper), objects)
        for step in range(STEPS):
            now, ahead = plan[np.minimum([step, step + _LOOK_AHEAD], len(plan) - 1)]
            if self._act(np.append(_GAIN * (ahead[:3] - self._seen[:3]), now[3])):
                return True
        return False

    def _reset(self, layout: int) -> Objects:
        self._world.set_task(self._layouts[layout])
        self._seen = self._world.reset()[0]
        return {name: self._seen[at].copy() for name, at in _OBJECTS.items()}

    def _act(self, action: Array) -> bool:
        self._seen, *_, outcome = self._world.step(np.clip(action, -1, 1).astype(np.float32))
        return bool(outcome["success"])
