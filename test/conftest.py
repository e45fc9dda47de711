import os
import sys
from pathlib import Path

import pytest

# For `support`. Humble's pytest has no `pythonpath` setting.
sys.path.insert(0, str(Path(__file__).parent))

# The workers already fill the cores; BLAS threads on top of them only compete.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def data_dir():
    from support.needs import need_data

    return need_data()
