"""Distances to solids, against MuJoCo's."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.needs import need_modules

from esgp_ros import Box, Cylinder, EsgpError, Sphere
from esgp_ros.geometry.obstacles import Obstacles

POSE = [0.1, -0.2, 0.3, *Rotation.from_rotvec([0.5, -0.9, 0.7]).as_quat()]
SOLIDS = {
    'type="sphere" size="0.15"': Sphere(POSE, 0.15),
    'type="box" size="0.2 0.1 0.05"': Box(POSE, [0.4, 0.2, 0.1]),
    'type="cylinder" size="0.1 0.2"': Cylinder(POSE, 0.1, 0.4),
}


@pytest.mark.parametrize("geom", SOLIDS)
def test_distances_are_mujocos(geom):
    need_modules("mujoco")
    import mujoco

    place, turn = (" ".join(map(str, part)) for part in (POSE[:3], np.roll(POSE[3:], 1)))
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><worldbody><geom {geom} pos="{place}" quat="{turn}"/>'
        '<body mocap="true"><geom size="1e-9"/></body></worldbody></mujoco>'
    )
    data, expected = mujoco.MjData(model), []
    points = np.random.default_rng(0).normal(POSE[:3], 0.15, (300, 3))
    for data.mocap_pos[0] in points:
        mujoco.mj_kinematics(model, data)
        expected.append(max(mujoco.mj_geomDistance(model, data, 0, 1, 10, None), 0))
    assert 5 < expected.count(0) < 100
    np.testing.assert_allclose(SOLIDS[geom].distance(points), expected, atol=1e-6)


def test_a_steps_gap_is_just_under_the_least_distance_along_it():
    obstacles = Obstacles(tuple(SOLIDS.values()))
    path = np.random.default_rng(1).normal(POSE[:3], 0.3, (40, 3))
    least = obstacles.distances(np.linspace(path[:-1], path[1:], 3000)).min(axis=1)
    gaps = obstacles.gaps(path)
    assert (gaps <= least + 1e-12).all()
    assert (gaps > least - np.where(least > 0.01, 1e-4, 1e-3)).all()


def test_a_wall_with_no_thickness_blocks_even_with_no_clearance():
    wall = Box([0.50037, 0, 0], [0, 1, 1])
    assert Obstacles((wall,), 0.0).blocking(np.array([[0.0, 0, 0], [1, 0, 0]])) is wall
    assert Obstacles((wall,), 0.0).blocking(np.array([[0.0, 0, 0], [0.4, 0, 0]])) is None


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Sphere([0, 0], 1), "give x, y, z"),
        (lambda: Sphere([0, 0, np.nan], 1), "NaN"),
        (lambda: Sphere([0, 0, 0], -1, "lamp"), "radius of the sphere 'lamp' is -1"),
        (lambda: Box([0, 0, 0], [1, 1]), r"size must have shape \(3\)"),
        (lambda: Cylinder([0] * 7, 1, 1), "unit quaternion"),
        (lambda: Obstacles.checked([[0, 0, 0, 1]]), "list of Sphere, Box and Cylinder"),
        (lambda: Obstacles.checked(Sphere([0, 0, 0], 1)), "list of Sphere"),
        (lambda: Obstacles.checked([], -0.1), "0 m or more"),
        (lambda: Obstacles.checked([Sphere([0, 0, 0], 1)] * 300), "limit of 256"),
    ],
)
def test_bad_obstacles_are_refused(make, message):
    with pytest.raises(EsgpError, match=message):
        make()
