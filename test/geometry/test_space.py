from esgp_ros import Space
from esgp_ros.geometry.space import Kind


def test_a_position_may_have_plain_channels_beside_it():
    space = Space.position("table", extras=["gripper"])
    assert (space.names, space.frame) == (("x", "y", "z", "gripper"), "table")
    assert space.columns(Kind.PLAIN) == [3]
