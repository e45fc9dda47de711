"""The tree of frames over real topics: with a stand-in for tf2, and with tf2 if it is here."""

import numpy as np
import pytest
from support.ros import EPOCH_NS, running_graph

# isort: split
from geometry_msgs.msg import TransformStamped
from rclpy.executors import SingleThreadedExecutor

from esgp_ros import EsgpError
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode
from esgp_ros.nodes.common.tf import Tf2, TransformTree
from esgp_ros.nodes.conversions.messages import nanoseconds, to_header

MS = 1_000_000


def link(child, stamp, x):
    message = TransformStamped(header=to_header(stamp, "base"), child_frame_id=child)
    message.transform.translation.x = float(x)
    return message


class SlidingBuffer:
    """tf2's rules, for frames that slide along one parent's x: 10 s kept, and no extrapolation."""

    def __init__(self):
        self.places = {}

    def set_transform_static(self, new, _):
        self.places[new.child_frame_id] = {0: new.transform.translation.x}

    def set_transform(self, new, _):
        places = self.places.setdefault(new.child_frame_id, {})
        if (stamp := nanoseconds(new.header.stamp)) > max(places, default=0) - 10_000 * MS:
            places[stamp] = new.transform.translation.x

    def lookup_transform_core(self, _, source, time):
        stamps, places = zip(*sorted(self.places[source].items()), strict=True)
        stamp = time.nanoseconds or stamps[-1]
        if not stamps[0] <= stamp <= stamps[-1]:
            raise LookupError("extrapolation")
        return link(source, stamp, np.interp(0, np.subtract(stamps, stamp), places))


STAND_IN = Tf2(TransformStamped, lambda message: [message], SlidingBuffer, LookupError)
KINDS = {"stand-in": STAND_IN, "tf2": Tf2.installed()}


@pytest.fixture(params=[name for name in KINDS if KINDS[name]])
def scene(request, tmp_path):
    """The tree, a function that delivers links to its node's queues, and the node."""
    tf2 = KINDS[request.param]
    with running_graph(tmp_path) as graph:
        node = EsgpNode("listener", context=graph.probe.context, enable_rosout=False)
        tree = TransformTree(node, tf2)
        outputs = {
            "/tf": graph.publisher(tf2.message, "/tf"),
            "/tf_static": graph.publisher(tf2.message, "/tf_static", profile=qos.latched()),
        }

        def send(topic, *links):
            for one in links:
                outputs[topic].publish(one if tf2 is STAND_IN else tf2.message(transforms=[one]))
            assert outputs[topic].wait_for_all_acked()

        yield tree, send, node
        node.destroy_node()


def x_at(tree, frame, stamp):
    return tree.at("base", frame, stamp).translation[0]


def test_the_first_lookup_finds_what_came_before_it(scene):
    tree, send, _ = scene
    send("/tf_static", link("camera", EPOCH_NS, 0.5))
    send("/tf", link("hand", EPOCH_NS, 1), link("hand", EPOCH_NS + 100 * MS, 2))
    assert x_at(tree, "hand", EPOCH_NS + 25 * MS) == pytest.approx(1.25, abs=1e-4)
    assert x_at(tree, "camera", 5) == 0.5
    assert tree.latest("base", "camera")[0] == 0
    assert tree.latest("base", "hand")[0] == pytest.approx(EPOCH_NS + 100 * MS, abs=1000)

    assert x_at(tree, "hand", EPOCH_NS + 190 * MS) == 2
    for frame, stamp in ("hand", EPOCH_NS + 210 * MS), ("foot", EPOCH_NS):
        with pytest.raises(EsgpError, match=f"no transform from '{frame}' to 'base'"):
            tree.at("base", frame, stamp)


@pytest.mark.parametrize("seconds", [3, 60])
def test_a_looped_bag_gives_the_new_transforms_and_keeps_the_static_ones(scene, seconds):
    tree, send, _ = scene
    send("/tf_static", link("camera", EPOCH_NS, 0.5))
    for loop in range(3):
        for second in range(seconds):
            stamp = EPOCH_NS + (1000 * second + loop) * MS
            send("/tf", link("hand", stamp, loop), link("hand", stamp + 500 * MS, loop))
            assert x_at(tree, "hand", stamp + 550 * MS) == pytest.approx(loop)
        assert x_at(tree, "camera", stamp) == 0.5


def test_a_moving_frame_that_starts_at_time_0_is_not_taken_for_static(scene):
    tree, send, _ = scene
    for step in range(3):
        send("/tf", link("hand", step * 200 * MS, step))
        assert x_at(tree, "hand", step * 200 * MS) == step


def test_a_flood_neither_delays_the_tree_nor_wakes_the_node(scene):
    tree, send, node = scene
    send("/tf", *(link(f"link{at % 10}", EPOCH_NS + at * MS, at) for at in range(3000)))
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    for _ in range(20):
        executor.spin_once(timeout_sec=0)
    executor.shutdown()
    assert not tree._newest
    assert x_at(tree, "link9", EPOCH_NS + 2994 * MS) == pytest.approx(2994, abs=0.01)
