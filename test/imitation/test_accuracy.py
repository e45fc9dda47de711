"""Accuracy on real motions, by the benchmarks' protocol. A loss of 10% breaks each bound."""

import numpy as np
import pytest
from support.motions import rmse
from support.needs import need_modules

need_modules("pooch", "joblib")

from esgp_ros import Skill  # noqa: E402
from esgp_ros.bench.imitation import datasets  # noqa: E402

# RMSE in cm, for a prefix of 3 points, 25% and 50%: about 5% above what is measured.
BOUNDS = {
    "rail": [6.2, 2.95, 1.62],
    "robotasks": [5.08, 3.06, 1.98],
    "characters": [0.277, 0.28, 0.262],
}


@pytest.mark.parametrize("name", BOUNDS)
def test_real_motions_are_forecast_as_well_as_the_benchmarks_say(data_dir, name):
    errors = {prefix: [] for prefix in datasets.PREFIXES}
    for split in getattr(datasets, name)():
        skill = Skill.learn(split.train)
        for prefix, own in errors.items():
            own += [rmse(skill.forecast(seen).mean, rest) for seen, rest in split.trials(prefix)]
    np.testing.assert_array_less([100 * np.mean(own) for own in errors.values()], BOUNDS[name])
