"""Which thing the tracker follows, in simulated films with the faults of real ones."""

from types import SimpleNamespace

import numpy as np
import pytest
from support.bags import stereo_entries, write_bag
from support.scenes import RIG, STEP, ball, block, film, hand, render

from esgp_ros import read_demonstrations
from esgp_ros.errors import EsgpWarning
from esgp_ros.vision.tracking.advice import advice

PATH = np.array([[0.2 * np.sin(k / 9), -0.1 + 0.06 * np.sin(k / 5), 1.4] for k in range(60)])
ASIDE = np.array([-0.25, 0.2, 1.2])


def held(point):
    return ball(point) + hand(point, fingers=False)


def assert_on(points, truth, tolerance=0.04):
    """`truth` has a point for each frame that must have one, and no other frame may."""
    assert list(points) == list(truth)
    np.testing.assert_allclose(list(points.values()), list(truth.values()), atol=tolerance)


def test_one_pair_is_enough_for_a_ball_that_touches_an_arm_beside_a_wooden_block():
    assert_on(film([held(PATH[0]) + block(ASIDE)])[1], {0: PATH[0]})


def test_wood_and_a_moving_hand_give_no_point_and_the_advice_says_why():
    tracker, points = film([hand(point) + block(ASIDE) for point in PATH[:20]])
    assert not points
    assert "nothing is clearly the marker" in advice(tracker)


def test_specks_and_a_block_that_are_seen_first_cost_no_point():
    def specks(frame):
        place = [-0.2 + 0.3 * (frame // 5 % 2), 0.25, 1.2]
        return ball(place, 0.007) * (frame < 2 or frame % 5 == 3)

    scenes = [block(ASIDE) + specks(k) + held(PATH[k]) * (k > 2) for k in range(25)]
    assert_on(film(scenes)[1], {k: PATH[k] for k in range(3, 25)})


def test_of_two_balls_neither_is_given_until_one_moves_and_then_none_of_its_points_is_lost():
    path = PATH[[0] * 12 + list(range(10))]
    scenes = [ball(ASIDE) + ball(point) for point in path]
    tracker, points = film(scenes[:12])
    assert not points
    assert "several things look like the marker" in advice(tracker)
    assert_on(film(scenes)[1], dict(enumerate(path)))


def test_a_still_twin_that_is_seen_first_is_dropped_when_the_ball_comes():
    tracker, points = film([ball(ASIDE) + held(PATH[k]) * (k >= 8) for k in range(20)])
    kept = {k: points[k] for k in points if k * STEP > tracker.mistaken_until}
    assert_on(kept, {k: PATH[k] for k in range(8, 20)})


def test_a_bag_gives_no_point_of_a_still_twin_that_was_seen_first(tmp_path):
    scenes = iter([ball(ASIDE) + held(PATH[k]) * (k >= 8) for k in range(20)])
    rig = SimpleNamespace(cameras=RIG, render=lambda _, rng: render(next(scenes), rng))
    bag = write_bag(tmp_path / "take", stereo_entries(rig, PATH[:20], "image_raw"))
    with pytest.warns(EsgpWarning) as caught:
        (take,) = read_demonstrations(bag, markers="red", rate=None)
    assert "the first 8 points are left out" in str(caught[0].message)
    np.testing.assert_allclose(take.points, PATH[8:20], atol=0.04)


def test_a_ball_that_has_moved_is_not_called_a_look_alike_when_another_takes_over():
    scenes = [ball(point) for point in PATH[:8]] + [ball(PATH[8])] * 35
    scenes += [ball(PATH[8]) + ball(point + np.array([-0.2, 0.3, 0])) for point in PATH[:12]]
    tracker, points = film(scenes)
    assert points[len(scenes) - 1][1] > 0.1
    assert tracker.mistaken_until < 0


def test_a_ball_that_rests_for_long_is_kept_while_a_hand_moves():
    rest = PATH[8]
    scenes = [held(point) for point in PATH[:8]]
    scenes += [ball(rest) + hand(point + np.array([-0.2, 0.15, 0])) for point in PATH[:40]]
    assert_on(film(scenes)[1], dict(enumerate([*PATH[:8], *[rest] * 40])))


@pytest.mark.parametrize("away", [4, 35])
def test_nothing_stands_in_for_a_ball_that_has_left_and_it_is_found_again(away):
    """The twin is put down while the ball moves, when the tracker is looking only near that."""
    shown = [*range(10), *range(10 + away, 18 + away)]
    scenes = [
        hand(PATH[k], fingers=False) + ball(PATH[k]) * (k in shown) + ball(ASIDE) * (k >= 8)
        for k in range(shown[-1] + 1)
    ]
    assert_on(film(scenes)[1], {k: PATH[k] for k in shown})


@pytest.mark.parametrize(("radius", "tolerance"), [(0.035, 0.1), (0.012, 0.04)])
def test_a_ball_under_fingers_and_one_of_three_pixels_are_followed(radius, tolerance):
    scenes = [ball(point, radius) + hand(point) * (radius > 0.03) for point in PATH[:20]]
    assert_on(film(scenes)[1], dict(enumerate(PATH[:20])), tolerance)


def test_a_dull_ball_is_followed_by_its_motion_even_at_three_frames_a_second():
    scenes = [ball(point, colour=(100, 90, 135)) + block(ASIDE) for point in PATH[:60:3]]
    assert not film(scenes[:1] * 10)[1]
    assert_on(film(scenes, step=10**9 // 3)[1], dict(enumerate(PATH[:60:3])))


def test_a_ball_that_leaves_the_view_gives_no_wild_point():
    path = np.linspace([0.47, 0, 1.3], [0.6, 0, 1.3], 20)
    points = film([ball(point) for point in path])[1]
    assert len(points) >= 10
    assert_on(points, {k: path[k] for k in points})
