"""A plan bends round obstacles, and keeps what must not move."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.motions import GRASP, RELEASE, legs, pick_and_place, step_lengths, turning, wiping

from esgp_ros import Box, Cylinder, Demonstration, EsgpError, Skill, SkillLibrary, Space, Sphere
from esgp_ros.geometry.obstacles import Obstacles
from esgp_ros.imitation.avoidance import avoid
from esgp_ros.imitation.steering import Steering

HOME, MIDDLE = np.array([[0, 0, 0.1]]), [0.5, 0, 0.1]
START = pick_and_place(100)[:1]
WALL = Box([0.45, 0.02, 0.1], [0.2, 0.02, 0.3], "wall")


def taught(takes, space):
    return Skill.learn(Demonstration(np.arange(len(m)) / 20, m, space) for m in takes)


@pytest.fixture(scope="module")
def line():
    return Skill.learn([legs([HOME[0], [1, 0, 0.1]], [3])])


@pytest.fixture(scope="module")
def pick():
    return taught(map(pick_and_place, range(5)), Space.position("table", ["gripper"]))


def bent(skill, start, solids, clearance=0.05, **options):
    """The plan, having checked all that any plan past obstacles promises."""
    free = skill.plan(start, **options)
    plan = skill.plan(start, obstacles=solids, clearance=clearance, **options)
    before, path = (np.vstack([start, one.points])[:, :3] for one in (free, plan))
    between = np.linspace(path[:-1], path[1:], 50)
    assert min(solid.distance(between).min() for solid in solids) > clearance
    assert step_lengths(path).max() < 1.1 * step_lengths(before).max()
    assert path[:, 2].min() > before[:, 2].min() - 1e-9
    np.testing.assert_allclose(plan.points[-1], free.points[-1], atol=1e-9)
    np.testing.assert_allclose(plan.times, np.arange(1, len(plan.points) + 1) / skill.rate)
    assert len(plan.covariance) == len(plan.times)
    return plan


def test_a_clear_plan_is_unchanged(line):
    plan = line.plan(HOME, obstacles=[Sphere([0.5, 0.101, 0.1], 0.05)])
    np.testing.assert_array_equal(plan.points, line.plan(HOME).points)


@pytest.mark.parametrize("speed", [0.2, 1, 4])
def test_through_a_centre_it_goes_over_and_only_there(line, speed):
    x, y, z = bent(line, HOME, [Sphere(MIDDLE, 0.05)], speed=speed).points.T
    assert 0.2 < z.max() < 0.215
    assert abs(y).max() < 1e-6
    np.testing.assert_allclose(z[abs(x - 0.5) > 0.3], 0.1, atol=1e-9)


@pytest.mark.parametrize(
    "solids",
    [
        [Box(MIDDLE, [0, 2, 0.4])],
        [Box([0.07, 0, 0.1], [0.002, 2, 0.5])],
        [Cylinder([0.3, 0.03, 0], 0.03, 3), Cylinder([0.7, -0.03, 0], 0.03, 3)],
        [Box([0.5, -0.92, 0], [0.01, 2, 3]), Box([0.5, 1.22, 0], [0.01, 2, 3])],
        [Sphere([0.25 + 0.055 * at, 0.03 * (-1) ** at, 0.1], 0.04) for at in range(10)],
        [Sphere([0.5, 0, 0.16], 0.05), Box([0.5, 0, 0], [2, 2, 0.098])],
    ],
    ids=["thin wall", "wall at the start", "slalom", "door", "overlapping", "just over a table"],
)
def test_it_finds_a_smooth_way(line, solids):
    points = bent(line, HOME, solids).points
    assert step_lengths(np.diff(points, axis=0)).max() * 20**2 < 4


def test_it_does_not_dive_under_a_barrier(line):
    with pytest.raises(EsgpError, match="no way past the box 'shutter'"):
        line.plan(HOME, obstacles=[Box([0.5, 0, 1.1], [0.02, 4, 2], "shutter")])


def test_the_grasp_and_the_release_stay_and_their_times_are_true(pick):
    free, plan = pick.plan(START), bent(pick, START, [WALL])
    assert len(plan.times) > len(free.times)
    for place in GRASP, RELEASE:
        stays = [
            p.points[np.linalg.norm(p.points[:, :3] - place, axis=1) < 0.001] for p in (free, plan)
        ]
        np.testing.assert_allclose(*stays, atol=1e-9)
    for first, last in plan.keypoints:
        stop = plan.points[(plan.times > first) & (plan.times < last)]
        assert step_lengths(stop[:, :3]).max(initial=0) < 0.003


def test_a_contact_keeps_its_place(line):
    free = replace(line.plan(HOME), contacts={"cup": 2.0})
    obstacles = Obstacles((Sphere(MIDDLE, 0.1),))
    plan = avoid(free, HOME[0], line.space, obstacles, Steering(20))
    assert plan.contacts["cup"] > 2.05
    place = [np.interp(plan.contacts["cup"], plan.times, x) for x in plan.points.T]
    np.testing.assert_allclose(place, free.points[39], atol=0.001)


@pytest.mark.parametrize(
    ("centre", "what"),
    [(START[0, :3], "the start"), (GRASP, "the grasp or stop at"), ([0.35, 0.2, 0.2], "the end")],
)
def test_what_must_not_move_is_refused_with_the_obstacle(pick, centre, what):
    with pytest.raises(EsgpError, match=f"{what}.* within 0.05 m of the sphere 'mug'"):
        pick.plan(START, obstacles=[Sphere([2, 2, 2], 0.1), Sphere(centre, 0.02, "mug")])


def test_a_press_with_no_dwell_does_not_give_way():
    press = Skill.learn([legs([[0, 0, 0.3], [0.1, 0, 0], [0.2, 0, 0.3]], [1.5, 1.5])])
    with pytest.raises(EsgpError, match="must not move"):
        press.plan([0, 0, 0.3], obstacles=[Sphere([0.1, 0.05, 0], 0.02)])


def test_a_via_point_and_a_goal_stay(line):
    via = [0.75, 0.05, 0.1]
    plan = bent(line, HOME, [Sphere(MIDDLE, 0.08)], via=[(2, via)], goal=[1, 0.02, 0.1])
    between = np.linspace(plan.points[:-1], plan.points[1:], 50)
    assert np.linalg.norm(between - via, axis=-1).min() < 0.001


def test_random_scenes_are_passed_unless_a_fixed_place_is_blocked(pick):
    rng, path, detours = np.random.default_rng(0), pick.plan(START).points[:, :3], 0
    fixed = [*path[[0, -1]].tolist(), GRASP, RELEASE]
    for _ in range(25):
        poses = np.hstack([rng.normal(rng.choice(path, 9), 0.07), rng.normal(size=(9, 4))])
        poses[:, 3:] = Rotation.from_quat(poses[:, 3:]).as_quat()
        solids = [Sphere(pose, rng.uniform(0.01, 0.06)) for pose in poses[:3]]
        solids += [Box(pose, rng.uniform(0, 0.15, 3)) for pose in poses[3:6]]
        solids += [Cylinder(pose, *rng.uniform(0.01, [0.04, 0.2])) for pose in poses[6:]]
        solids = [solid for solid in solids if solid.distance(fixed).min() > 0.05] or [WALL]
        detours += not np.array_equal(bent(pick, START, solids, 0.03).points[:, :3], path)
    assert detours > 15


def test_a_pose_keeps_its_turn():
    skill = taught(map(turning, range(3)), Space.pose("base", ["gripper"]))
    plan = bent(skill, turning(0)[:1], [Sphere([0.15, 0.08, 0.02], 0.03)])
    np.testing.assert_allclose(np.linalg.norm(plan.points[:, 3:7], axis=1), 1)
    free = skill.plan(turning(0)[:1])
    assert step_lengths(plan.points[:, 3:7]).max() < 1.01 * step_lengths(free.points[:, 3:7]).max()


def test_a_rhythm_passes_on_every_cycle():
    cycles = np.pad(wiping(np.arange(200)), ((0, 0), (0, 1)))
    skill = Skill.learn([cycles], rhythmic=True)
    bent(skill, cycles[:1], [Sphere([0.2, 0, 0], 0.02)], 0.02, horizon=13.6)


def test_a_library_and_a_session_bend_alike(pick):
    session = pick.session()
    session.observe(0, START[0])
    plans = [one.plan(START, obstacles=[WALL]) for one in (pick, SkillLibrary({"pick": pick}))]
    for plan in plans:
        np.testing.assert_array_equal(plan.points, session.plan(obstacles=[WALL]).points)
    assert len(plan.points) > len(session.plan().points)


@pytest.mark.parametrize("space", [Space.joints(["a", "b", "c"]), Space.markers(["arm", "hand"])])
def test_a_skill_with_no_one_position_refuses_obstacles(space):
    take = np.tile(legs([HOME[0], MIDDLE], [2]), len(space.names) // 3)
    with pytest.raises(EsgpError, match="obstacles need a skill of one position or pose"):
        taught([take], space).plan(take[:1], obstacles=[WALL])
