import numpy as np
import pytest

from esgp_ros import Demonstration, EsgpError, Skill, Space
from esgp_ros.errors import EsgpWarning
from esgp_ros.imitation.cleaning import cleaned
from esgp_ros.imitation.preparation import prepared
from esgp_ros.live.outliers import OutlierFilter, OutlierSettings
from esgp_ros.live.rest import RestDetector, RestSettings

pytestmark = pytest.mark.filterwarnings("error::esgp_ros.errors.EsgpWarning")
TIMES = np.arange(51) / 20
PHASE = (1 - np.cos(np.pi * TIMES / TIMES[-1])) / 2
REACH = np.c_[0.3 + 0.3 * PHASE, 0.1 + 0.2 * PHASE, 0.2 + 0.1 * np.sin(np.pi * PHASE)]
JOINTS = Space.joints(["lift", "wrist"])
SPACES = {"array": None, "position": Space.position(), "joints": Space.joints(["a", "b", "c"])}


def as_learned(points, space=None, times=None):
    times = np.arange(len(points)) / 20 if times is None else times
    return prepared([Demonstration(times, points, space)], 20.0)[0].points


def wrapped(angles):
    return (angles + np.pi) % (2 * np.pi) - np.pi


@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
@pytest.mark.parametrize(
    ("rows", "value", "notice"),
    [
        ([20], REACH[20] + [0, 0.4, 0], "1 of 51 samples are spikes, first at 1 s: 1 bridged"),
        ([20, 21, 30], [1, 1, 1], "3 of 51 samples are spikes"),
        (range(22, 28), 0, "6 of 51 samples are zeros.*6 bridged"),
        (range(22, 28), REACH[21], "6 of 51 samples are frozen"),
    ],
)
def test_a_sensors_faults_are_bridged_with_a_warning(space, rows, value, notice):
    faulty = REACH.copy()
    faulty[rows] = value
    with pytest.warns(EsgpWarning, match=notice):
        np.testing.assert_allclose(as_learned(faulty, space), REACH, atol=0.007)


@pytest.mark.parametrize("kind", ["position", "joints"])
@pytest.mark.parametrize("first", [np.zeros((10, 3)), [[1, 1, 1]]])
def test_samples_from_before_a_marker_is_found_are_cut_off(first, kind):
    with pytest.warns(EsgpWarning, match=f"{len(first)} cut off the ends"):
        np.testing.assert_allclose(as_learned(np.r_[first, REACH], SPACES[kind]), REACH)


@pytest.mark.parametrize("kind", ["array", "position", "joints"])
@pytest.mark.parametrize("shut", [1.0, 0.8])
def test_a_scripted_path_with_dwells_corners_and_a_grippers_steps_is_untouched(kind, shut):
    corners = np.array(
        [[0, 0, 0], [0, 0, 0], [3, 0, 0], [3, 0, 0], [3, 3, 1], [0, 0, 0], [0, 0, 0]]
    )
    rows = np.arange(61)
    path = np.column_stack([np.interp(rows, np.arange(7) * 10, axis / 10) for axis in corners.T])
    points = np.c_[path, shut * (((rows > 4) & (rows < 30)) | (rows == 60))]
    spaces = {"position": Space.position(extras=["grip"]), "joints": Space.joints(list("abcd"))}
    np.testing.assert_array_equal(as_learned(points, spaces.get(kind)), points)


def test_a_brisk_stroke_from_a_sensor_that_is_slower_than_its_log_is_untouched():
    times = np.arange(240) / 240
    readings = np.floor(times * 30) / 30
    stroke = np.c_[0.5 + 0.1 * np.sin(15 * readings), np.ones((240, 2))]
    np.testing.assert_array_equal(
        cleaned(Demonstration(times, stroke, Space.position()), "").points, stroke
    )


def test_noise_is_no_fault_and_plain_values_keep_any_scale():
    rng = np.random.default_rng(0)
    for scale in (1e-4, 1, 1e4):
        for noise in (0.001, 0.02, 1.0):
            points = scale * (REACH + rng.normal(0, noise, REACH.shape))
            np.testing.assert_array_equal(as_learned(points), points)


def test_what_cannot_be_right_is_refused_with_its_cure():
    with pytest.raises(EsgpError, match=r"span 300 m.*--columns 'x=\[mm\],y=\[mm\],z=\[mm\]'"):
        as_learned(1000 * REACH, Space.position())
    with pytest.raises(EsgpError, match=r"lift reaches 34.38 rad.*'lift=\[deg\],wrist=\[deg\]'"):
        as_learned(np.degrees(REACH[:, :2]), JOINTS)
    seen = (TIMES < 0.61) | (TIMES > 1.84)
    there_and_back = np.c_[0 * REACH[:, :2] + 0.4, 3 * REACH[:, 2]]
    for points in (REACH, there_and_back):
        with pytest.raises(EsgpError, match=r"gap of 1\.25 s, from 0\.6 s.*--max-gap 1\.3"):
            as_learned(points[seen], Space.position(), TIMES[seen])
    hidden_at_rest = np.r_[TIMES, TIMES + 4]
    assert len(as_learned(np.r_[REACH, REACH[::-1]], Space.position(), hidden_at_rest)) == 131


@pytest.mark.parametrize("travel", [0.0, 0.5, 9.0])
def test_a_joint_that_wraps_is_learned_watched_and_planned_as_one_that_does_not(travel):
    paths = [np.c_[PHASE, np.pi + offset + travel * PHASE] for offset in (-0.02, -0.01, 0.01, 0.02)]
    plain, skill = (
        Skill.learn([Demonstration(TIMES, form(path), JOINTS) for path in paths])
        for form in (np.array, wrapped)
    )
    for path in paths[1:3]:
        seen, wanted = wrapped(path[:20]), plain.forecast(path[:20]).mean
        session = skill.session()
        watched = session.observe_all(
            (t, point, None) for t, point in zip(TIMES, seen, strict=False)
        )
        for forecast in (skill.forecast(seen), watched):
            assert forecast.status.value == "ok"
            np.testing.assert_allclose(wrapped(forecast.mean - wanted), 0, atol=1e-3)
        plan = skill.plan(seen[:1], goal=wrapped(path[-1])).points
        np.testing.assert_allclose(plan[0], seen[0], atol=0.03)
        np.testing.assert_allclose(plan[-1] - seen[0], [1, travel], atol=0.01)


def test_a_live_stream_is_unwrapped_and_loses_its_zeros():
    outliers, rest = OutlierFilter(JOINTS, OutlierSettings()), RestDetector(JOINTS, RestSettings())
    for row, time in enumerate(TIMES):
        point = np.array([0, (np.pi - 1e-4) * (-1) ** row])
        filtered = outliers.push(time, point)
        assert (filtered.rejected, filtered.broken) == ((), None)
        rest.push(time, point)
    assert rest.is_at_rest
    assert not rest.has_moved

    outliers, lost = OutlierFilter(Space.position(), OutlierSettings()), REACH.copy()
    lost[20:26] = 0
    verdicts = [outliers.push(*sample) for sample in zip(TIMES, lost, strict=True)]
    assert not any(verdict.broken for verdict in verdicts)
    assert sum(len(verdict.accepted) for verdict in verdicts) == 45
