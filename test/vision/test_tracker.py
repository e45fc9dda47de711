import numpy as np
import pytest
from scipy.io import loadmat

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.live.outliers import OutlierFilter, OutlierSettings, Reason
from esgp_ros.sim.stereo_rig import Ball, SyntheticRig
from esgp_ros.vision.tracker import LEFT, RIGHT, StereoTracker, TrackerSettings
from esgp_ros.vision.tracking.advice import advice
from esgp_ros.vision.tracking.pairing import MAX_WAITING

RIG = SyntheticRig()
START, STEP = 1_780_000_000_123_456_789, 50_000_000


def path_at(seconds):
    seconds = np.asarray(seconds)[:, None]
    return [-0.12, 0.05, 0.5] + seconds * [0.25, -0.05, 0.05] + seconds**2 * [0.03, 0.0, 0.0]


PATH = path_at(np.arange(20) / 20)


def feed(tracker, points, frames=None, rig=RIG):
    """What comes out with each pair of pixels."""
    frames = range(len(points)) if frames is None else frames
    return [
        tracker.add_pixel(LEFT, START + frame * STEP, left)
        + tracker.add_pixel(RIGHT, START + frame * STEP, right)
        for frame, left, right in zip(frames, *rig.project(points), strict=True)
    ]


def points_by_frame(outputs):
    return {(o.stamp - START) // STEP: o.markers[0].point for output in outputs for o in output}


def film(scenes, **settings):
    tracker, rng = StereoTracker(RIG.cameras, TrackerSettings(**settings)), np.random.default_rng(0)
    return [
        tracker.track(START + frame * STEP, *RIG.render(balls, rng))
        for frame, balls in enumerate(scenes)
    ]


def assert_follows(found, frames, tolerance=1e-6, path=PATH):
    assert list(found) == list(frames)
    np.testing.assert_allclose(list(found.values()), path[list(frames)], atol=tolerance)


def test_real_reaches_pass_with_no_point_lost_or_delayed(data_dir):
    reaches = []
    for person in (1, 6):
        file = data_dir / "rail_lfd" / "REACHING" / f"{person}.mat"
        for demo in loadmat(file, simplify_cells=True)["dataset"]:
            ticks = np.arange(demo["time"][0], demo["time"][-1], 0.05)
            reaches.append(np.array([np.interp(ticks, demo["time"], x) for x in demo["pos"].T]).T)
    rig = SyntheticRig.watching(np.vstack(reaches))
    tracker, rng, stamp = StereoTracker(rig.cameras), np.random.default_rng(0), START
    for reach in reaches:
        stamp += 10 * STEP
        pixels = np.stack(rig.project(reach), axis=1) + 0.3 * rng.normal(size=(len(reach), 2, 2))
        expected = rig.cameras.triangulate(pixels[:, 0], pixels[:, 1]).points
        for (left, right), point in zip(pixels, expected, strict=True):
            stamp += STEP
            assert tracker.add_pixel(LEFT, stamp, left) == []
            (observation,) = tracker.add_pixel(RIGHT, stamp, right)
            assert observation.stamp == stamp
            np.testing.assert_allclose(observation.markers[0].point, point, atol=1e-7)


@pytest.mark.parametrize("spike", [(0.3, 0, 0), (0, 0, 0.3), (0, -0.21, 0.21)])
@pytest.mark.parametrize("frame", [1, 2, 10])
def test_a_spike_is_rejected_and_costs_no_other_point(frame, spike):
    points = PATH.copy()
    points[frame] += spike
    outputs = feed(StereoTracker(RIG.cameras), points)
    assert [len(output) for output in outputs] == [own != frame for own in range(20)]
    assert_follows(points_by_frame(outputs), [own for own in range(20) if own != frame])


def test_a_spike_on_the_first_frame_does_not_lock_the_marker_out():
    points = PATH.copy()
    points[0, 0] += 0.3
    found = points_by_frame(feed(StereoTracker(RIG.cameras), points)[1:])
    assert_follows(found, range(1, 20))


def test_a_jump_that_lasts_loses_no_point():
    points = PATH.copy()
    points[8:, 2] += 0.4
    assert_follows(
        points_by_frame(feed(StereoTracker(RIG.cameras), points)), range(20), path=points
    )


def test_tracking_resumes_at_once_after_missing_frames():
    frames = [0, 1, 2, 5, 6, 18, 19]
    outputs = feed(StereoTracker(RIG.cameras), PATH[frames], frames)
    assert [len(output) for output in outputs] == [1] * len(frames)


def through_the_gate(outputs):
    """The points that reach a learner or a generator, and the reasons that end a motion."""
    gate = OutlierFilter(Space.position(), OutlierSettings())
    verdicts = [gate.push(frame / 20, point) for frame, point in points_by_frame(outputs).items()]
    accepted = {round(20 * own.time): own.point for each in verdicts for own in each.accepted}
    return accepted, [verdict.broken for verdict in verdicts if verdict.broken]


@pytest.mark.parametrize(("missing", "reasons"), [(2, []), (12, [Reason.GAP])])
def test_two_missing_frames_are_bridged_but_a_long_gap_ends_the_motion(missing, reasons):
    frames = [0, 1, 2, 3, *range(4 + missing, 20)]
    accepted, ends = through_the_gate(feed(StereoTracker(RIG.cameras), PATH[frames], frames))
    assert_follows(accepted, frames)
    assert ends == reasons


@pytest.mark.parametrize("frame", [0, 1, 2, 10])
def test_no_spike_reaches_a_skill_even_among_the_first_three_points(frame):
    points = PATH.copy()
    points[frame, 0] += 0.3
    accepted, ends = through_the_gate(feed(StereoTracker(RIG.cameras), points))
    assert_follows(accepted, [own for own in range(20) if own != frame])
    assert ends == []


def test_a_looped_recording_gives_the_same_again():
    tracker = StereoTracker(RIG.cameras)
    first, second = feed(tracker, PATH), feed(tracker, PATH)
    for (one,), (other,) in zip(first, second, strict=True):
        assert one.stamp == other.stamp
        np.testing.assert_array_equal(one.markers[0].covariance, other.markers[0].covariance)


@pytest.mark.parametrize("skew", [0.004, 0.02, -0.012])
def test_unsynchronised_cameras_are_brought_to_one_instant(skew):
    times = np.arange(20) / 20
    frames = [(time, LEFT, RIG.project(path_at([time]))[LEFT][0]) for time in times]
    frames += [(time, RIGHT, RIG.project(path_at([time]))[RIGHT][0]) for time in times + skew]
    tracker, observations = StereoTracker(RIG.cameras), []
    for time, side, pixel in sorted(frames, key=lambda frame: frame[0]):
        observations += tracker.add_pixel(side, START + round(time * 1e9), pixel)
    assert len(observations) == 20
    truth = path_at([(own.stamp - START) / 1e9 for own in observations])
    errors = np.array([own.markers[0].point for own in observations]) - truth
    assert np.abs(errors[1:]).max() < 0.001
    # The first pair has no earlier frame to go by, and says so.
    assert errors[0] @ np.linalg.solve(observations[0].markers[0].covariance, errors[0]) < 7.8


def test_a_lost_frame_does_not_put_fast_cameras_out_of_step():
    tracker, stamps = StereoTracker(RIG.cameras), []
    for frame, (left, right) in enumerate(zip(*RIG.project(PATH), strict=True)):
        found = tracker.add_pixel(LEFT, frame * 10_000_000, left)
        if frame != 5:
            found += tracker.add_pixel(RIGHT, frame * 10_000_000, right)
        stamps.append([own.stamp // 10_000_000 for own in found])
    assert stamps == [[] if frame == 5 else [frame] for frame in range(20)]


def test_one_camera_may_lag_but_its_queue_is_bounded():
    tracker, count = StereoTracker(RIG.cameras), MAX_WAITING + 5
    left, right = (pixels[0] for pixels in RIG.project(PATH[:1]))
    for frame in range(count):
        tracker.add_pixel(LEFT, frame * STEP, left)
    assert [len(tracker.add_pixel(RIGHT, frame * STEP, right)) for frame in (4, 5, 6)] == [0, 1, 1]


def test_the_epipolar_gate_rejects_a_false_match_and_the_advice_names_it():
    tracker = StereoTracker(RIG.cameras)
    for frame, (left, right) in enumerate(zip(*RIG.project(PATH), strict=True)):
        tracker.add_pixel(LEFT, frame * STEP, left)
        assert tracker.add_pixel(RIGHT, frame * STEP, right + np.array([0, 5])) == []
    assert "max_epipolar_error" in advice(tracker)


@pytest.mark.parametrize(("swap", "delay", "hint"), [(1, 0, "swapped"), (0, 10**10, "clock")])
def test_the_advice_names_a_wrong_set_up(swap, delay, hint):
    tracker = StereoTracker(RIG.cameras)
    for frame, pixels in enumerate(zip(*RIG.project(PATH), strict=True)):
        tracker.add_pixel(LEFT, frame * STEP, pixels[swap])
        tracker.add_pixel(RIGHT, frame * STEP + delay, pixels[1 - swap])
    assert hint in advice(tracker)


@pytest.mark.parametrize("noise", [0.1, 0.6])
def test_the_covariance_follows_the_pixel_noise_without_being_told(noise):
    tracker, rng, distances = StereoTracker(RIG.cameras), np.random.default_rng(1), []
    exact = np.vstack(RIG.project(PATH[:1]))
    for frame in range(400):
        for side, pixel in enumerate(exact + noise * rng.normal(size=(2, 2))):
            for observation in tracker.add_pixel(side, frame * STEP, pixel):
                miss = observation.markers[0].point - PATH[0]
                distances.append(miss @ np.linalg.solve(observation.markers[0].covariance, miss))
    assert len(distances) > 395
    assert 0.9 < np.mean(np.array(distances) < 7.815) < 0.99


def test_a_distractor_does_not_stand_in_for_a_hidden_marker():
    # On the marker's own image row, where left and right blobs could be mismatched.
    distractor, hidden = Ball(np.array([0.22, 0.03, 0.62]), radius=0.018), range(6, 13)
    scenes = [[distractor] + [Ball(p)] * (f not in hidden) for f, p in enumerate(PATH)]
    found = points_by_frame(film(scenes))
    assert_follows(found, [frame for frame in range(20) if frame not in hidden], 0.004)


def test_the_marker_takes_over_from_a_larger_distractor_by_moving():
    scenes = [[Ball(np.array([0.1, -0.15, 0.6]), radius=0.05), Ball(point)] for point in PATH[:10]]
    found = points_by_frame(film(scenes)[5:])
    assert_follows(found, range(5, 10), 0.004)
    assert_follows(points_by_frame(film(scenes[:3], marker_diameter=0.04)), range(3), 0.004)


def test_a_half_hidden_marker_is_reported_as_less_certain():
    # A grey ball in front hides part of the marker from the left camera only.
    marker, screen = Ball(PATH[0]), Ball(PATH[0] / 2 - [0.012, 0, 0], (120, 120, 120), 0.01)
    outputs = film([[marker]] * 12 + [[marker, screen]])
    clear, hidden = outputs[-2][0].markers[0], outputs[-1][0].markers[0]
    miss = hidden.point - PATH[0]
    assert miss @ np.linalg.solve(clear.covariance, miss) > 7.815
    assert miss @ np.linalg.solve(hidden.covariance, miss) < 7.815


def test_several_markers_keep_their_order():
    red, blue = Ball(PATH[0], (30, 30, 200)), Ball(PATH[10], (200, 70, 20))
    scenes = [[red, blue, Ball(PATH[19])], [red]]
    (both,), (one,) = film(scenes, markers=("blue", "#d02020"))
    np.testing.assert_allclose([own.point for own in both.markers], PATH[[10, 0]], atol=0.004)
    assert [own is None for own in one.markers] == [True, False]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(3))
def test_wild_input_is_refused_or_dropped_and_tracking_goes_on(seed):
    tracker, rng = StereoTracker(RIG.cameras), np.random.default_rng(seed)
    values = [np.nan, np.inf, -1e300, 1e300, 1e9, 0.0, -5.0, 100.0, 120.0, 121.0, 160.0, 319.0]
    for _ in range(400):
        stamp = int(rng.choice([0, 1, STEP, 2 * STEP, 2 * STEP + 9_000_000, -STEP, 2**62]))
        try:
            observations = tracker.add_pixel(int(rng.integers(2)), stamp, rng.choice(values, 2))
        except EsgpError:
            continue
        assert all(np.isfinite(own.markers[0].covariance).all() for own in observations)
    assert_follows(points_by_frame(feed(tracker, PATH)), range(20))


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.zeros((480, 640, 3), np.uint8), "640x480, but its calibration is for 320x240"),
        (np.zeros((240, 320), np.uint8), "must be bgr8"),
    ],
)
def test_a_wrong_image_is_named(image, message):
    with pytest.raises(EsgpError, match=message):
        StereoTracker(RIG.cameras).add_image(LEFT, 0, image)


@pytest.mark.parametrize(
    ("markers", "message"),
    [
        (("grean",), "not 'grean'"),
        (("#808080",), "grey"),
        (("green", "#10f010"), "too alike"),
        (("aruco:50",), "0 to 49"),
        (("red", "red"), "must differ"),
        ((), "1 to 16"),
    ],
)
def test_a_wrong_marker_is_named(markers, message):
    with pytest.raises(EsgpError, match=message):
        StereoTracker(RIG.cameras, TrackerSettings(markers=markers))
