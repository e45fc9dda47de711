"""The ROS 2 nodes. This is the only package that imports rclpy."""

import os

# The matrices are small and the nodes share the cores, so BLAS threads only add to the latency.
os.environ.setdefault("OMP_NUM_THREADS", "1")
