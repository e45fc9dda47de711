import os
import re
import sys
from pathlib import Path

import pytest

# For `support`. Humble's pytest has no `pythonpath` setting.
sys.path.insert(0, str(Path(__file__).parent))

# The workers already fill the cores; BLAS threads on top of them only compete.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    """As `support.needs` does, for a file that imports a library which is not installed."""
    report = (yield).get_result()
    missing = report.failed and re.search(r"No module named '(\w+)", str(report.longrepr))
    if missing and missing[1] not in ("esgp_ros", "support") and not os.environ.get("CI"):
        report.outcome = "skipped"
        report.longrepr = (collector.nodeid, 1, f"{missing[1]} is not installed")


@pytest.fixture(scope="session")
def data_dir():
    from support.needs import need_data

    return need_data()
