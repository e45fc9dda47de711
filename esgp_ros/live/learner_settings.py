"""What a user can choose about recording and training."""

import os
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

from esgp_ros.settings import Settings, setting


@dataclass(frozen=True)
class LearnerSettings(Settings):
    model: str = setting(
        "", "a .esgp file or a library's folder, taught further if it exists; empty makes a folder"
    )
    skill: str = setting("", "the name to record under; empty is the only one there, or 'skill'")
    cut_by_rest: bool = setting(True, "cut by rest and movement, until ~/start is first called")
    train_after: int = setting(
        0, "train after each demonstration, from this many on; 0 waits for ~/train", minimum=0
    )

    def model_path(self) -> Path:
        """With no `model`, a new folder, so that no earlier teaching is mixed in unasked."""
        home = os.environ.get("ROS_HOME") or "~/.ros"
        now = datetime.now(timezone.utc).strftime("%Y%m%dT%H%M%S-%fZ")
        return Path(self.model or Path(home, "esgp_ros", now)).expanduser().absolute()
