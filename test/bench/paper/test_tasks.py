import json

import numpy as np
import pytest
from support.needs import need_modules

need_modules("hmmlearn", "joblib", "pooch", "sklearn")

from joblib import parallel_backend  # noqa: E402
from matplotlib.image import imread  # noqa: E402

from esgp_ros.bench.paper import henon, mackey_glass, vowels  # noqa: E402
from esgp_ros.bench.paper.every_task import TASKS  # noqa: E402
from esgp_ros.bench.paper.figure8 import Figure8  # noqa: E402
from esgp_ros.bench.paper.forecasters import Constant  # noqa: E402
from esgp_ros.bench.paper.mocap import Mocap  # noqa: E402
from esgp_ros.bench.paper.runner import learn_and_test, run_tasks  # noqa: E402
from esgp_ros.bench.paper.screening import Screening, frames  # noqa: E402
from esgp_ros.bench.paper.task import Case, ScoredAnswers, Task, TunedMethod  # noqa: E402
from esgp_ros.bench.results import BenchSettings  # noqa: E402
from esgp_ros.cli.main import main  # noqa: E402


@pytest.fixture(scope="module")
def quick(data_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("all")
    outputs = ["--json", str(folder / "rows.json"), "--plots", str(folder / "plots")]
    assert main(["bench", "all", "--quick", *outputs]) == 0
    rows = json.loads((folder / "rows.json").read_text())
    return folder, {(row["task"], row["method"], row["metric"]): row for row in rows}


@pytest.mark.parametrize("name", TASKS)
def test_every_task_has_our_rows_the_published_one_and_a_figure(quick, name):
    folder, rows = quick
    criterion = TASKS[name].criterion
    assert rows[name, "esgp", criterion]["value"] < rows[name, "mean", criterion]["value"]
    assert rows[name, "esgp-paper", "seconds"]["value"] > 0
    assert rows[name, "published esgp", criterion]["published"] is True
    assert "published" not in rows[name, "esgp", criterion]
    assert imread(folder / "plots" / f"{name}.png").std() > 0.05


def test_the_targets_that_a_quick_run_can_show(quick):
    value = {key[::2]: row["value"] for key, row in quick[1].items() if key[1] == "esgp"}
    assert value["figure8", "nrmse"] < 0.1
    assert value["henon", "valid_steps"] >= 20
    assert value["henon", "attractor_kept"] > 0.9
    assert value["mocap", "rmse"] < 0.7 * quick[1]["mocap", "hold", "rmse"]["value"]
    assert value["mocap", "walking"] == 1


def test_the_speakers_are_told_apart_as_well_as_in_the_paper(data_dir):
    task = vowels.Vowels(quick=False)
    assert (len(task.tests[0].train.utterances), len(task.tests[0].shown)) == (270, 370)
    learn = task.methods["esgp"].candidates["5 moments, duration weight 4"]
    assert learn_and_test(task, learn, 0)[1].scores["error_rate"].mean() <= 0.0099


def test_the_walks_are_prepared_as_the_papers(data_dir):
    task = Mocap(quick=True)
    (case,) = task.tests
    assert [walk.shape for walk in case.train] == [(71, 54), (70, 54), (77, 54), (71, 54)]
    # The true poses give back the file's own skeleton, up to the hands and feet that they omit.
    motion = task.walks.motions["07_01"]
    limbs = task.walks.limbs("07_01", case.truths[case.names.index("07_01")])
    hips = motion.values[10:, [2, 0, 1]] * 0.0254 / 0.45
    np.testing.assert_allclose(limbs[:, 0, 0], hips, atol=1e-9)
    assert not task.measure(Constant(None), case).scores["walking"].any()


def test_the_series_have_their_known_constants():
    raw = 1 + np.arctanh(mackey_glass.series(3000, 1.2))
    assert (raw.min(), raw.mean(), raw.max()) == pytest.approx((0.42, 0.93, 1.32), abs=0.02)
    direction, growth = np.ones(2), []
    for x, _ in henon.orbit(5000):
        direction = [[-2.8 * x, 1], [0.3, 0]] @ direction
        growth.append(np.linalg.norm(direction))
        direction /= growth[-1]
    lyapunov_exponent = np.log(growth).mean()
    assert lyapunov_exponent == pytest.approx(0.419, abs=0.02)


def test_an_orbit_that_collapses_has_not_kept_the_attractor():
    first, second = np.split(henon.orbit(4000)[100:] / [0.72, 0.22], 2)
    assert henon.overlap(first, second) > 0.99
    assert henon.overlap(first[:7], second) < 0.2


class Guess(Task):
    """A model is a number. Validation wants 1, and the test wants 5."""

    name, criterion, differences = "guess", "error", ""
    published = {}  # noqa: RUF012

    def __init__(self):
        self.validation, self.tests = [Case(None, [], [1.0])], [Case(None, [], [5.0])]
        guesses = {f"near {n}": lambda train, seed, n=n: n + seed for n in (5, np.nan, 1)}
        self.methods = {"tuned": TunedMethod(guesses), "slow": TunedMethod(guesses, 1, "one seed")}

    def measure(self, model, case):
        return ScoredAnswers({"error": np.abs(model - np.array(case.truths))}, [])

    def draw(self, axes, case, answers): ...


def test_settings_are_chosen_blind_to_the_test_then_averaged_over_seeds():
    tuned, _, slow, _ = run_tasks([Guess()], BenchSettings(seeds=3))
    assert (tuned.value, tuned.notes) == (3, {"settings": "near 1", "seeds": 3, "spread": 1})
    assert (slow.value, slow.notes["seeds"], slow.notes["handicap"]) == (4, 1, "one seed")


def test_workers_and_other_back_ends_give_the_same_figures():
    def figures(jobs):
        settings = BenchSettings(quick=True, jobs=jobs, seeds=2, methods=("svesm",))
        return run_tasks([Figure8(quick=True)], settings)[0].value

    with parallel_backend("threading"):
        threaded = figures(2)
    assert figures(2) == pytest.approx(figures(1)) == threaded


@pytest.mark.parametrize(
    ("flags", "message"), [(["--methods", "lstm"], "no method 'lstm'"), (["--jobs", "0"], "jobs")]
)
def test_a_wrong_flag_is_one_line(capsys, flags, message):
    assert main(["bench", "figure8", "--quick", *flags]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize("name", ["henon", "figure8", "grasp", "vowels"])
def test_a_screening_has_the_tables_scores_and_a_chart(quick, name):
    screening = Screening(name, "esgp", 0, quick=True)
    scores, traces = screening.run()
    criterion = screening.task.criterion
    assert scores[criterion] == pytest.approx(quick[1][name, "esgp", criterion]["value"])
    *_, (values, lines) = frames(next(traces))
    assert len(values["truth"]) == len(screening.task.channels)
    assert np.all(values["lower"] <= values["upper"])
    assert all(np.abs(each).max() <= 2 for each in lines.values())
