import numpy as np
import pytest

from esgp_ros.sim.stereo_rig import Ball, SyntheticRig, Tag

CLEAN = SyntheticRig(image_noise=0.0)


def left_view(things, rig=CLEAN):
    return rig.render(things, np.random.default_rng(0))[0].astype(float)


def test_a_ball_covers_the_pixels_that_a_pinhole_gives_it():
    black, white = (left_view([Ball(np.array([0, 0, 0.5]), (v, v, v))])[..., 0] for v in (0, 250))
    cover = (white - black) / 250
    assert cover.sum() == pytest.approx(np.pi * 226 * 225 * (0.02 / 0.5) ** 2, rel=0.01)
    centre = [np.average(axis, weights=cover) for axis in np.indices(cover.shape)[::-1]]
    np.testing.assert_allclose(centre, [161.5, 118.0], atol=0.01)


@pytest.mark.parametrize("place", [(0, 0, -0.5), (0, 0, 0), (3, 0, 0.5), (0.5, 0.5, 0.5)])
def test_what_is_out_of_view_leaves_no_trace(place):
    things = [Ball(np.array(place, float)), Tag(np.array(place, float), np.array([1.0, 0, 0, 0]))]
    np.testing.assert_array_equal(left_view(things), left_view([]))


def test_the_noise_has_its_stated_size():
    assert np.std(left_view([], SyntheticRig()) - left_view([])) == pytest.approx(3, rel=0.05)


def test_a_watching_rig_has_every_point_in_both_images():
    points = np.random.default_rng(0).uniform([0, -0.5, 0], [1, 0.5, 0.6], (200, 3))
    pixels = np.vstack(SyntheticRig.watching(points).project(points))
    assert ((pixels > 5) & (pixels < [315, 235])).all()
