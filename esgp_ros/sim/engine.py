"""Imports MuJoCo, set up to render with no display."""

import os
import sys

from esgp_ros.errors import EsgpError

# MuJoCo reads this once, on import.
if sys.platform == "linux":
    os.environ.setdefault("MUJOCO_GL", "egl")

RENDERING_ADVICE = "on Debian or Ubuntu, run: sudo apt install libegl1 libegl-mesa0 libgl1-mesa-dri"

try:
    import mujoco
except ModuleNotFoundError:
    raise
except (ImportError, AttributeError, RuntimeError) as error:
    raise EsgpError(f"MuJoCo cannot render here ({error}); {RENDERING_ADVICE}") from error

__all__ = ["RENDERING_ADVICE", "mujoco"]
