"""Quality of service. Each can be overridden through the node's `qos_overrides` parameters."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# Room for a recording that is played much faster than real time.
STREAM_DEPTH = 4096


def sensor(depth: int = STREAM_DEPTH) -> QoSProfile:
    """For inputs: a best-effort subscription hears best-effort and reliable publishers alike."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def reliable(depth: int = 100) -> QoSProfile:
    """For outputs, which every kind of subscription can then hear."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.RELIABLE)


def latched(depth: int = 1) -> QoSProfile:
    """For both ends of a topic whose last message must reach those who join late."""
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE,
        durability=DurabilityPolicy.TRANSIENT_LOCAL,
    )
