import numpy as np
import pytest
from support.needs import need_modules

need_modules("joblib", "pooch")

from esgp_ros.bench.nonstationary import contact, impact  # noqa: E402


@pytest.mark.parametrize(("surface", "least", "most"), [("slide", 0.1, 0.3), ("stick", 0, 0.04)])
def test_the_hand_hits_the_table_at_speed_and_then_slides_or_sticks(surface, least, most):
    for motion in impact.reaches(surface).train:
        heights = motion[:, 2]
        landing = np.argmax(heights < 0.002)
        assert heights[landing - 2] - heights[landing - 1] > 0.01
        assert np.abs(heights[landing:]).max() < 0.003
        assert least <= np.linalg.norm(motion[-1] - motion[landing]) < most


def test_validation_never_sees_a_test_motion():
    split = impact.reaches("slide")
    inner = contact.validation(split)
    np.testing.assert_array_equal(np.vstack(inner.train + inner.test), np.vstack(split.train))
    assert len(inner.train) > len(inner.test) > 0


def test_a_skill_with_a_latent_input_follows_a_reach_into_the_table():
    split = contact.validation(impact.reaches("stick"))
    scores = contact.measure(contact.METHODS["esgp-latent-input"].learn(split.train, 0), split)
    assert np.mean([trial["rmse"] for trial in scores]) < 4  # cm, on a reach of 40
