"""Objects and obstacles, from their sightings to an ideal UR5e's motion."""

from dataclasses import replace

import numpy as np
import pytest
from support.bench import Bench
from support.guided import GRASP, HOME, RELEASE, UP, carrying_skill, guided_skill

from esgp_ros import Box, EsgpError, Skill, Space, Sphere
from esgp_ros.execution.gripper import GripperCommand
from esgp_ros.geometry.transform import Transform
from esgp_ros.live.reports import GeneratorState, Result
from esgp_ros.live.scene import SceneSettings
from esgp_ros.live.sightings import Sighting
from esgp_ros.sim.ideal_arm import GRIPPER, OPEN

CUP, TRAY = GRASP + np.array([0.03, 0.08, 0]), RELEASE + np.array([-0.04, -0.05, 0])
ASIDE = np.array([0.05, -0.03, 0])
ON_THE_WAY = (CUP + TRAY) / 2 + UP


class Table(Bench):
    """The objects are seen with 1 mm of noise, and a closed gripper carries the cup."""

    def __init__(self, mode="on_request", skill=None, **limits):
        self.places, self.rng = {"cup": CUP, "tray": TRAY}, np.random.default_rng(0)
        self.stamps, self.shown, self.out_of_view = set(), None, set()
        self.noise, self.width = 0.001, len((skill or carrying_skill()).space.names)
        super().__init__({"carry": skill or carrying_skill()}, mode, **limits)
        self.scene = self.follower.scene

    def step(self, _):
        arm = self.arm
        if arm.opening < 0.002 and np.linalg.norm(arm.tip - self.places["cup"]) < 0.02:
            self.places["cup"] = arm.tip
        for name, place in self.places.items():
            seen = Sighting(arm.now, arm.now, self.rng.normal(place, self.noise))
            if name not in self.out_of_view:
                self.pair.follower.scene.seen.add(name, seen)
        tip = arm.chain.forward(arm.pose)
        own = [*Transform(tip[:3, :3], tip[:3, 3]).values, arm.opening][: self.width]
        super().step(np.array(own) if self.shown is None else self.shown)
        if self.pair.follower.state is GeneratorState.PLAYING:
            self.stamps.add(self.pair.follower.report.stamp)

    def until(self, condition):
        for _ in range(600):
            self.wait(0.05)
            if condition():
                return
        pytest.fail("it never came about")

    def assert_carried(self, cup, tray):
        assert self.finish() is Result.SUCCEEDED, self.execution.report.reason
        for is_closing, tip in self.grips:
            assert np.linalg.norm(tip - (cup if is_closing else tray)) < 0.005
        assert {is_closing for is_closing, _ in self.grips} == {True, False}


def test_neither_jitter_nor_a_carried_object_changes_the_plan():
    table = Table()
    table.pair.run()
    table.assert_carried(CUP, TRAY)
    assert len(table.stamps) == 1
    assert np.linalg.norm(table.places["cup"] - TRAY) < 0.005


@pytest.mark.parametrize("frames", [1, 12], ids=["put down elsewhere", "slid"])
def test_objects_that_move_before_they_are_reached_are_followed(frames):
    table = Table()
    table.pair.run()
    table.wait(0.5)
    for share in np.arange(1, frames + 1) / frames:
        table.places["cup"] = CUP + share * ASIDE
        table.wait(0.05)
    table.until(lambda: table.places["cup"][2] > CUP[2] + 0.02)
    table.places["tray"] = TRAY - ASIDE
    table.assert_carried(CUP + ASIDE, TRAY - ASIDE)


def reaching(table, within=0.002):
    """Run until the tool is that near the cup."""
    table.pair.run()
    table.until(lambda: np.linalg.norm(table.arm.tip - CUP) < within)
    return table


def assert_missed(table, name):
    assert table.finish() is Result.FAILED
    assert f"{name!r} moved" in table.execution.report.reason


@pytest.mark.parametrize("metres", [0.015, 0.025, 0.11])
def test_an_object_that_moves_from_a_waiting_gripper_fails_the_run(metres):
    table = reaching(Table())
    table.wait(0.2)
    table.places["cup"] = CUP + np.array([metres, 0, 0])
    assert_missed(table, "cup")
    assert not table.grips


def test_a_run_that_has_closed_beside_its_object_fails_and_never_goes_on():
    table = reaching(Table())
    table.until(lambda: table.arm.opening < OPEN / 2)
    table.places["cup"] = CUP + ASIDE
    assert_missed(table, "cup")
    table.out_of_view = {"cup"}
    table.wait(2.1)
    with pytest.raises(EsgpError, match="already reached 'cup'"):
        table.pair.run()
    table.assert_still(1)
    table.out_of_view = set()
    table.follower.reset()
    table.wait(0.5)
    table.pair.run()
    assert table.finish() is Result.SUCCEEDED
    assert np.linalg.norm(table.places["cup"] - TRAY) < 0.005


def test_an_object_that_moves_while_the_arm_is_stopped_at_it_is_not_gripped_beside():
    table = reaching(Table(), 0.01)
    table.execution.disable("it was stopped")
    table.finish()
    table.execution.enable(table.arm.now)
    table.places["cup"] = CUP + ASIDE
    table.wait(0.5)
    with pytest.raises(EsgpError, match="already reached 'cup'"):
        table.pair.run()
    table.places["cup"] = CUP
    table.wait(0.5)
    table.pair.run()
    table.assert_carried(CUP, TRAY)


def test_a_tray_that_moves_just_before_the_release_fails_the_run():
    table = Table()
    table.pair.run()
    table.until(lambda: np.linalg.norm(table.arm.tip - TRAY) < 0.002)
    table.places["tray"] = TRAY + ASIDE
    assert_missed(table, "tray")
    assert all(is_closing for is_closing, _ in table.grips)


def test_an_object_that_is_seen_by_a_mark_far_from_the_tool_is_not_taken_for_touched():
    below = np.array([0, 0, -0.08])
    skill = Skill.learn(
        replace(one, objects={name: place + below for name, place in one.objects.items()})
        for one in carrying_skill().demonstrations
    )
    table = Table(skill=skill)
    table.places = {"cup": CUP + below, "tray": TRAY + below}
    table.scene.seen.clear()
    table.wait(0.5)
    reaching(table, 0.035).places["cup"] = CUP + below + ASIDE
    assert_missed(table, "cup")


@pytest.mark.parametrize("how", ["half hidden", "out of view", "centred by the fingers"])
def test_what_the_hand_does_to_the_sightings_changes_nothing(how):
    table = reaching(Table(), 0.02)
    if how == "centred by the fingers":
        table.until(lambda: table.grips)
    table.places["cup"] = CUP + np.array([0.018, 0, 0])
    if how == "out of view":
        table.places["cup"] = CUP
        table.out_of_view = {"cup"}
    table.assert_carried(CUP, TRAY)
    assert len(table.stamps) == 1


@pytest.mark.parametrize("frames", [1, 10], ids=["20 Hz", "2 Hz"])
def test_a_noisy_camera_that_the_hand_half_blinds_fails_no_grasp(frames):
    table = Table()
    table.pair.run()
    table.noise = np.array([0.001, 0.001, 0.003])
    for frame in range(120):
        is_near = np.linalg.norm(table.arm.tip - CUP) < 0.01
        table.places["cup"] = CUP + np.array([0, 0, 0.012 * is_near])
        table.out_of_view = {"tray", "cup"} if frame % frames else {"tray"}
        table.wait(0.05)
        if table.grips:
            break
    assert table.grips
    assert table.finish() is Result.SUCCEEDED


def test_an_object_that_a_skill_with_no_gripper_pushes_changes_nothing():
    takes = carrying_skill().demonstrations
    space = Space.pose("base_link")
    table = Table(skill=Skill.learn(replace(o, points=o.points[:, :7], space=space) for o in takes))
    reaching(table)
    for _ in range(40):
        table.places["cup"] = table.arm.tip
        table.wait(0.05)
    assert table.finish() is Result.SUCCEEDED
    assert len(table.stamps) == 1


@pytest.mark.parametrize("is_carried", [True, False])
def test_a_followed_hand_must_close_on_its_object(is_carried):
    table = Table("follow")
    for point in carrying_skill().demonstrations_for(table.places)[0].points:
        if is_carried and point[-1] < 0.002:
            table.places["cup"] = point[:3]
        elif not is_carried and point[-1] < 0.9 * OPEN:
            table.places["cup"] = CUP + ASIDE
        table.shown = point
        table.wait(0.05)
        if table.execution.report.result is Result.FAILED:
            break
    if is_carried:
        assert table.finish() is Result.SUCCEEDED
    else:
        assert_missed(table, "cup")


def test_the_default_workspace_goes_with_an_object():
    table, moved = Table(margin=0.02), TRAY + np.array([0, -0.08, 0])
    table.pair.run()
    table.wait(1)
    table.places["tray"] = moved
    table.assert_carried(CUP, moved)


def test_a_missing_stale_far_or_unknown_object_is_refused_by_name():
    table = Table()
    for change, words in (
        (lambda: table.places.pop("tray"), "'tray' is stale"),
        (table.scene.seen.clear, "'tray' has not been seen"),
        (lambda: table.places.update(tray=TRAY + 3), "'tray'"),
        (lambda: table.scene.configure(SceneSettings(("try=0,0,0",))), "no skill has .* 'try'"),
    ):
        change()
        table.wait(2.1)
        with pytest.raises(EsgpError, match=words):
            table.pair.run()
    assert np.linalg.norm(table.tips - HOME, axis=1).max() < 1e-9


def test_an_object_that_plays_no_part_need_not_be_seen():
    takes = carrying_skill().demonstrations[:1]
    skill = Skill.learn(replace(one, objects={**one.objects, "lamp": [5, 5, 0]}) for one in takes)
    table = Table(skill=skill)
    table.pair.run()
    table.assert_carried(CUP, TRAY)


def test_an_object_that_is_taken_away_stops_the_run_until_it_is_back():
    table = Table()
    table.pair.run()
    table.wait(0.8)
    table.places["cup"] = CUP + 3
    assert table.finish() is Result.FAILED
    assert "'cup'" in table.execution.report.reason
    with pytest.raises(EsgpError, match="'cup'"):
        table.pair.run()
    table.places["cup"] = CUP + ASIDE
    table.assert_still(1.5)
    table.pair.run()
    table.assert_carried(CUP + ASIDE, TRAY)


def stopped_while_carrying():
    table = Table()
    table.pair.run()
    table.until(lambda: table.grips and table.arm.tip[2] > CUP[2] + 0.05)
    table.execution.disable("it was stopped")
    table.finish()
    table.execution.enable(table.arm.now)
    table.wait(0.5)
    return table


def test_a_run_starts_afresh_once_its_object_has_been_taken_from_the_gripper():
    table = stopped_while_carrying()
    table.arm.obey(GripperCommand((GRIPPER,), np.array([OPEN]), 0.0))
    table.wait(1)
    table.places["cup"] = CUP + ASIDE
    table.grips.clear()
    table.wait(1)
    table.pair.run()
    table.assert_carried(CUP + ASIDE, TRAY)


def test_a_new_place_for_an_object_that_is_being_carried_is_refused():
    table = stopped_while_carrying()
    table.scene.given = {"cup": CUP + ASIDE}
    with pytest.raises(EsgpError, match="already reached 'cup'"):
        table.pair.run()
    table.assert_still(1)
    table.scene.given = {}
    table.pair.run()
    table.assert_carried(CUP, TRAY)


def test_a_place_that_is_given_holds_for_its_run_whatever_is_seen():
    table = Table()
    table.scene.given = {"tray": TRAY + ASIDE}
    table.pair.run()
    table.scene.given = {"tray": TRAY - ASIDE}
    table.wait(1)
    table.scene.given = {}
    table.assert_carried(CUP, TRAY + ASIDE)


@pytest.mark.parametrize("delay", [0, 1.0], ids=["before the run", "during it"])
def test_the_tool_goes_round_an_obstacle(delay):
    table, ball = Table(), Sphere(ON_THE_WAY, 0.02)
    if not delay:
        table.scene.set_obstacles([ball])
    table.pair.run()
    table.wait(delay)
    table.scene.set_obstacles([ball])
    table.assert_carried(CUP, TRAY)
    assert 0.048 < ball.distance(table.tips).min() < 0.08


def test_a_detour_does_not_widen_the_default_workspace():
    table = Table(margin=0.02)
    table.scene.set_obstacles([Box(ON_THE_WAY - UP, [0.6, 0.01, 0.26])])
    with pytest.raises(EsgpError, match="outside the taught region"):
        table.pair.run()


def test_an_obstacle_with_no_way_round_stops_the_arm():
    table, lid = Table(), Sphere(TRAY, 0.03, "lid")
    table.pair.run()
    table.wait(2)
    table.scene.set_obstacles([lid])
    assert table.finish() is Result.FAILED
    assert "the sphere 'lid'" in table.execution.report.reason
    table.scene.set_obstacles([])
    table.assert_still(1)
    table.pair.run()
    table.assert_carried(CUP, TRAY)


def test_the_way_back_to_a_start_is_checked_too():
    table = Table()
    table.pair.run()
    table.until(lambda: table.grips and not table.grips[-1][0])
    table.execution.disable("it was stopped")
    table.finish()
    table.follower.reset()
    table.execution.enable(table.arm.now)
    table.wait(0.5)
    table.scene.set_obstacles([Sphere(ON_THE_WAY, 0.02, "vase")])
    with pytest.raises(EsgpError, match="'vase' is in the arm's way"):
        table.pair.run()


def test_a_joint_skill_is_not_played_among_obstacles():
    bench = Bench({"pick": guided_skill("pick")})
    bench.follower.scene.set_obstacles([Sphere(GRASP + 1, 0.02)])
    with pytest.raises(EsgpError, match="obstacles need a skill of one position or pose"):
        bench.pair.run()


def test_a_forecast_follows_an_object_and_an_obstacle_holds_the_arm():
    table = Table("follow")
    motion = carrying_skill().demonstrations_for(table.places)[0].points

    def show(points):
        for table.shown in points:
            table.wait(0.05)
        return table.follower.output and table.follower.output.points[:, :3]

    assert np.linalg.norm(show(motion[:20]) - TRAY, axis=1).min() < 0.02
    table.places["tray"] = TRAY + ASIDE
    assert np.linalg.norm(show(motion[20:30]) - TRAY - ASIDE, axis=1).min() < 0.02
    table.scene.set_obstacles([Sphere(ON_THE_WAY, 0.03, "vase")])
    show(motion[30:])
    assert table.finish() is Result.FAILED
    assert table.execution.report.reason == "the sphere 'vase' is in the way"
    assert not table.grips


def test_an_arm_that_lags_stops_for_an_obstacle_that_the_hand_has_passed():
    table, vase = Table("follow", max_speed=0.03), Sphere(ON_THE_WAY, 0.02, "vase")
    for point in carrying_skill().demonstrations_for(table.places)[0].points:
        table.shown = point
        table.wait(0.05)
    table.scene.set_obstacles([vase])
    assert table.finish() is Result.FAILED
    assert "'vase' is in the arm's way" in table.execution.report.reason
    assert vase.distance(table.tips).min() > 0.045
