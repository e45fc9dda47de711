import pytest

from esgp_ros.bench import reading
from esgp_ros.bench.results import BenchSettings


def test_every_file_is_read_to_its_end():
    rows = reading.run(BenchSettings(quick=True))
    lasts = {row.method: row.value for row in rows if row.metric == "motion_s"}
    assert list(lasts.values()) == pytest.approx([0.1, 0.1, 0.15, 1.95, 0.15, 1.95], abs=0.051)
    assert [row.method for row in rows if row.metric == "time_ratio"] == ["long table", "long bag"]
