"""Learning, off the executor's thread."""

import os
import sys
import threading
from typing import Any

from esgp_ros.imitation.skill import Skill
from esgp_ros.live.training_set import TrainingSet

_NICENESS = 10


class BackgroundFit(threading.Thread):
    """It touches no file, so Ctrl-C need not wait for it. `outcome` is a future for its owner."""

    def __init__(self, training_sets: list[TrainingSet], outcome: Any) -> None:
        super().__init__(daemon=True)
        self.outcome = outcome
        self.results: dict[str, Skill | Exception] = {}
        self.training_sets = training_sets
        self.start()

    def run(self) -> None:
        # The live nodes come first. Only on Linux does this apply to one thread alone.
        if sys.platform == "linux":
            os.nice(_NICENESS)
        for training in self.training_sets:
            try:
                self.results[training.name] = training.learn()
            except Exception as error:
                self.results[training.name] = error
