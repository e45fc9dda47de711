"""The ROS 2 nodes, one a file."""

import os
import signal
import sys
from pathlib import Path

# The matrices are small and the nodes share the cores, so BLAS threads only add to the latency.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# A node's program spends a second on imports before `run_node` can take a signal. It has nothing to
# tidy yet, and an exception would not do: libraries turn it into an ImportError, or swallow it.
if (Path(__file__).parent / f"{Path(sys.argv[0]).name}.py").is_file():
    for _number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(_number, lambda *_: os._exit(0))
