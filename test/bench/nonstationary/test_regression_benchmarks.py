import json
from itertools import product

import numpy as np
import pytest
from support.needs import need_modules

need_modules("sklearn", "joblib")

from esgp_ros.bench.nonstationary import cart_pole, jumps, pendulum  # noqa: E402
from esgp_ros.bench.nonstationary.comparison import METHODS, Fold, score  # noqa: E402
from esgp_ros.bench.results import BenchSettings  # noqa: E402
from esgp_ros.cli.main import main  # noqa: E402


def test_the_quick_pendulum_gives_every_figure_and_the_plot(tmp_path):
    results = tmp_path / "rows.json"
    main(["bench", "pendulum", "--quick", "--json", str(results), "--plots", str(tmp_path / "new")])
    rows = {(r["task"], r["method"], r["metric"]): r for r in json.loads(results.read_text())}
    methods, metrics = ("latent", "moe", "stationary", "svr"), ("mse", "nlpd", "seconds")
    for key in product(cart_pole.TASKS, methods, metrics):
        assert np.isfinite(rows[key]["value"])
    assert 0 < rows["loss-2d", "moe", "mse"]["hmc_acceptance"] <= 1
    assert (tmp_path / "new" / "pendulum.png").read_bytes().startswith(b"\x89PNG")


def test_the_jumps_benchmark_gives_ratios_to_the_stationary_gp():
    rows = jumps.run(BenchSettings(quick=True, methods=("latent", "stationary")))
    line = {(row.method, row.metric): row.value for row in rows if row.task == "line"}
    assert line["latent", "mse_ratio"] == line["latent", "mse"] / line["stationary", "mse"] < 1


def test_each_point_is_tested_once_and_never_by_a_fold_that_learned_it():
    numbers = np.arange(20)
    folds = pendulum.folds(numbers[:, None], numbers, 10)
    assert sorted(np.concatenate([fold.test[1] for fold in folds])) == list(numbers)
    assert all(sorted([*fold.train[1], *fold.test[1]]) == list(numbers) for fold in folds)


@pytest.mark.parametrize("name", ["stationary", "svr"])
def test_the_baselines_reach_the_noise_on_a_smooth_function(name):
    rng = np.random.default_rng(0)
    inputs = rng.uniform(-1, 1, (2150, 2)) * [1, 100]
    targets = 5 * np.sin(3 * inputs[:, 0]) + rng.normal(0, 0.5, len(inputs))
    fold = Fold((inputs[:150], targets[:150]), (inputs[150:], targets[150:]))
    scores = score(METHODS[name], fold)
    assert scores["mse"] == pytest.approx(0.25, rel=0.2)
    assert scores["nlpd"] == pytest.approx(np.log(2 * np.pi * np.e * 0.25) / 2, abs=0.1)
