"""Objects, which lie still and need not be round, in simulated films."""

import numpy as np
import pytest
from support.scenes import RED, RIG, STEP, ball, block, hand, render

from esgp_ros import EsgpError
from esgp_ros.vision.tracker import StereoTracker, TrackerSettings

HERE, THERE = np.array([-0.2, 0.1, 1.2]), np.array([0.2, -0.1, 1.3])
BLUE, GREEN = (150, 60, 30), (40, 150, 40)


def cube(point, colour=RED):
    return [("block", np.asarray(point, float), 0.025, colour)]


def tray(point):
    return [part for shift in (-0.04, 0, 0.04) for part in cube(np.add(point, [shift, 0, 0]), BLUE)]


def watch(scenes, objects=("cup=red",), **settings):
    """Each frame's observation, if it has one."""
    tracker = StereoTracker(RIG, TrackerSettings(objects=objects, **{"markers": ()} | settings))
    rng = np.random.default_rng(0)
    seen = [tracker.track(k * STEP, *render(things, rng)) for k, things in enumerate(scenes)]
    return {one.stamp // STEP: one for frame in seen for one in frame}


def places(seen, name="cup"):
    return {k: one.objects[name].point for k, one in seen.items() if name in one.objects}


def test_a_still_block_and_a_long_tray_are_found_beside_a_marker_of_another_size():
    scene = cube(HERE) + tray(THERE) + ball([0, 0.2, 1.2], 0.055, GREEN) + block([0, -0.2, 1.2])
    seen = watch([scene] * 20, ("cup=red", "tray=blue"), markers=("green",), marker_diameter=0.11)
    for name, truth in (("cup", HERE), ("tray", THERE)):
        np.testing.assert_allclose(list(places(seen, name).values()), [truth] * 20, atol=0.02)
    assert all(len(one.markers) == 1 and one.markers[0] for one in seen.values())


def test_neither_a_passing_look_alike_nor_wood_and_skin_become_the_object():
    path = np.linspace(THERE, THERE - np.array([0.25, 0, 0]), 12)
    scenes = [ball(HERE) + ball(point, 0.02) * (k > 1) for k, point in enumerate(path)]
    scenes += [block(THERE) + hand(point) for point in path]
    found = places(watch(scenes))
    assert {0, 1} <= set(found) <= set(range(12))
    np.testing.assert_allclose(list(found.values()), [HERE] * len(found), atol=0.02)


@pytest.mark.parametrize("hidden", [0, 6])
def test_an_object_that_is_put_elsewhere_is_found_there(hidden):
    found = places(watch([cube(HERE)] * 4 + [[]] * hidden + [cube(THERE)] * 8))
    np.testing.assert_allclose(found[11 + hidden], THERE, atol=0.02)


@pytest.mark.parametrize("frames", [16, 50])
def test_a_gripper_that_passes_in_front_of_an_object_does_not_move_it(frames):
    path = np.linspace([-0.3, 0.09, 1.1], [-0.05, 0.09, 1.1], frames)
    found = places(watch([ball(HERE) + cube(point, (200, 200, 200)) for point in path]))
    assert len(found) > frames / 2
    np.testing.assert_allclose(list(found.values()), [found[0]] * len(found), atol=0.015)


def test_an_object_that_shrinks_because_it_is_pushed_away_is_followed():
    path = np.linspace([0.065, 0, 1.0], [0.065, 0, 1.3], 12)
    found = places(watch([ball(point) for point in path]))
    np.testing.assert_allclose([found[k] for k in range(12)], path, atol=0.02)


def test_an_object_may_have_a_marker_that_is_tracked_anyway():
    [seen] = watch([ball(HERE)], markers=("red",)).values()
    assert seen.objects["cup"] is seen.markers[0]


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        (("cup",), "write NAME=MARKER"),
        (("my cup=red",), "cannot be a topic"),
        (("cup=red", "cup=blue"), "of its own"),
        (("cup=red", "tray=red"), "of its own"),
        ((), "must name 1 to"),
    ],
)
def test_bad_objects_are_refused(objects, words):
    with pytest.raises(EsgpError, match=words):
        TrackerSettings(markers=(), objects=objects)
