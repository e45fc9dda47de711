"""What a test needs from the machine: missing on a user's, it skips; missing in CI, it fails."""

import importlib.util
import os
from pathlib import Path

import pytest


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def need_modules(*names):
    for name in names:
        if importlib.util.find_spec(name) is None:
            unavailable(f"{name} is not installed")


def need_data():
    folder = os.environ.get("ESGP_DATA_DIR")
    if not folder or not Path(folder).is_dir():
        unavailable("ESGP_DATA_DIR does not name a folder with the public data sets")
    return Path(folder).resolve()
