"""Seeded properties of every reader: what is written comes back, and damage gives one line."""

import io
from itertools import product

import numpy as np
import pytest
from support.bags import Messages, point_entries, stamps, write_bag
from support.exports import EXPORTS

from esgp_ros import EsgpError, read_demonstrations

pytestmark = pytest.mark.filterwarnings("error", "ignore::esgp_ros.errors.EsgpWarning")
TRIALS = 150
POINTS = np.linspace([0.5, -0.1, 0.2], [0.55, 0.1, 0.3], 6) ** 3
BODY = "".join(f"{step / 20},{x:.3f},{y:.3f},{z:.3f}\n" for step, (x, y, z) in enumerate(POINTS))
TEXTS = {
    **EXPORTS,
    "plain.csv": ("", "time [s],x,y,z\n" + BODY),
    "bare.csv": ("", BODY),
    "labelled.csv": ("", "demo,t,a,b\nA,10:00:00.1,1,2\nA,10:00:00.2,2,3\nB,10:00:01.0,1,1\n"),
}
SCRAPS = [*',;\t\n\r"#% -.e0()[]:/', "", "nan", "inf", "1e308", "-1e308", "9" * 30, "é", "time"]


def outcome(path, **options):
    try:
        motions = read_demonstrations(path, None, **options)
    except EsgpError as error:
        assert path.name in str(error)  # noqa: PT017
        return "refused"
    for motion in motions:
        assert np.isfinite(motion.points).all()
        assert (np.diff(motion.times) > 0).all()
    return "read"


def damaged(content, rng, scrap):
    for _ in range(rng.integers(1, 4)):
        start = rng.integers(len(content) + 1)
        end = start + rng.choice([0, 1, 1, 4, 20, len(content)])
        content = content[:start] + scrap(end - start) + content[end:]
    return content


def test_a_table_comes_back_in_any_dialect(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "motion.csv"
    marks = [(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), (" ", ".")]
    units = [("", 1), (" [mm]", 1e3), ("_cm", 100)]
    for (separator, mark), (unit, scale), title, start in product(
        marks, units, ["", "Take 3\n\n"], [0, 132, 1.78e9]
    ):
        count, order = rng.integers(2, 30), rng.permutation(4)
        times = np.cumsum(rng.integers(5, 60, count)) / 1000
        points = rng.normal(size=(count, 3)).round(5)
        names = np.array(["time", *(axis + unit for axis in rng.choice([[*"xyz"], [*"XYZ"]]))])
        rows = np.c_[start + times, points * scale][:, order]
        lines = [names[order], *([f"{v:.5f}".replace(".", mark) for v in row] for row in rows)]
        path.write_text(title + "\n".join(map(separator.join, lines)))
        (motion,) = read_demonstrations(path, None)
        np.testing.assert_allclose(motion.times, times - times[0], atol=1e-9)
        np.testing.assert_allclose(motion.points, points, atol=1e-9)


@pytest.mark.parametrize("name", TEXTS)
def test_damaged_text_is_read_or_refused(tmp_path, name):
    rng, (select, text), outcomes = np.random.default_rng(1), TEXTS[name], set()
    for _ in range(TRIALS):
        (tmp_path / name).write_bytes(damaged(text, rng, lambda _: rng.choice(SCRAPS)).encode())
        outcomes.add(outcome(tmp_path / name, select=select))
    assert outcomes == {"read", "refused"}


def binary_sample(folder, suffix):
    if suffix == ".npy":
        np.save(content := io.BytesIO(), np.c_[np.arange(6) / 20, POINTS])
        return content.getvalue()
    storage = {".mcap": "mcap", ".db3": "sqlite3", ".bag": "ros1"}[suffix.removesuffix(".zstd")]
    make = Messages(storage == "ros1")
    entries = point_entries(POINTS, ros1=storage == "ros1")
    for stamp, point in zip(stamps(6), POINTS, strict=True):
        entries.append(("/tf", stamp, make.tf(stamp, "map", "base", point)))
        entries.append(("/joints", stamp, make.joints(stamp, {"elbow": point[0]})))
    write_bag(folder / "whole", entries, storage, "file" if suffix.endswith(".zstd") else None)
    return next(folder.rglob(f"*{suffix}")).read_bytes()


@pytest.mark.parametrize("suffix", [".npy", ".mcap", ".mcap.zstd", ".db3", ".bag"])
def test_damaged_bytes_are_read_or_refused(tmp_path, suffix):
    rng, content = np.random.default_rng(2), binary_sample(tmp_path, suffix)
    path, options = tmp_path / f"take{suffix}", {"select": "marker,joints", "frame": "map"}
    options = {} if suffix == ".npy" else options
    path.write_bytes(content)
    assert outcome(path, **options) == "read"
    outcomes = set()
    for _ in range(TRIALS):
        path.write_bytes(damaged(content, rng, lambda size: rng.bytes(size * (size <= 20))))
        outcomes.add(outcome(path, **options))
    assert "refused" in outcomes
